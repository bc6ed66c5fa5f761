import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { jsonLines } from './cli.js';

const folder = process.env.STREAMS_DIR;

export const lacksStreams = !folder;
if (lacksStreams) console.warn('STREAMS_DIR is not set: skipping the tests on real model outputs.');

export const streamPath = (name: string) => join(folder ?? '', `${name}.jsonl.gz`);

export const readStream = (name: string) => jsonLines(gunzipSync(readFileSync(streamPath(name))).toString());

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { z } from 'zod';
import { createDecoder } from '../../src/formats/decoder.js';
import { fileShape, formatShape, timeShape } from '../../src/formats/options.js';
import { readRecordFile } from '../../src/formats/read-file.js';
import type { RawMessage, RecordBatch, SourceRole } from '../../src/formats/types.js';
import { RollingConformalClassifier } from '../../src/index.js';
import { pipelineShape } from '../../src/records/options.js';

const schema = z.strictObject({
  ...formatShape,
  ...fileShape,
  ...timeShape,
  task: pipelineShape.task,
  classes: pipelineShape.classes,
});

export type Options = z.input<typeof schema>;

export const optionsOf = (options: Options = {}) => schema.parse(options);

export const fixture = (name: string) =>
  JSON.parse(readFileSync(new URL(`fixtures/${name}.json`, import.meta.url), 'utf8'));

/** Text and bytes go as they are, and anything else as JSON. */
export function message(
  value: unknown,
  key?: string | Buffer,
  headers: Record<string, string> = {},
): RawMessage {
  const isRaw = Buffer.isBuffer(value) || typeof value === 'string';
  return {
    value: value === null ? null : Buffer.from(isRaw ? value : JSON.stringify(value)),
    key: key === undefined ? null : Buffer.from(key),
    headers: Object.fromEntries(Object.entries(headers).map(([name, text]) => [name, Buffer.from(text)])),
  };
}

export const decode = (options: Options, raw: RawMessage, role: SourceRole = 'predictions') =>
  createDecoder(optionsOf(options)).decode(raw, role);

/**
 * Runs messages through a classifier whose threshold is known: a set holds the classes with a probability of
 * 0.2 or more. Gives each set as `id: classes`, and the summary.
 */
export function throughClassifier(
  options: Options,
  messages: RawMessage[],
  decoder = createDecoder(optionsOf(options)),
) {
  const records = messages.flatMap((raw) => decoder.decode(raw, 'mixed'));
  const classifier = new RollingConformalClassifier({ score: 'lac', guard: false, classes: options.classes });
  for (const model of new Set(records.map((record) => record.model))) {
    classifier.calibrate(Array.from({ length: 100 }, () => ({ probs: { a: 0.2 }, label: 'a', model })));
  }
  const sets = records.flatMap((record) =>
    'probs' in record ? [classifier.predict(record)] : (classifier.observe(record) ?? []),
  );
  const { labelled, coverage } = classifier.summary();
  return {
    sets: sets.map(({ id, set }) => `${id}: ${set}`),
    models: [...new Set(sets.map(({ model }) => model))],
    labelled,
    coverage,
  };
}

const folder = mkdtempSync(join(tmpdir(), 'coverset-formats-'));
afterAll(() => rmSync(folder, { recursive: true }));

export function saved(name: string, content: string | Buffer) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

export async function readSaved(
  name: string,
  content: string | Buffer,
  options: Options = {},
  role?: SourceRole,
): Promise<RecordBatch> {
  const batches: RecordBatch[] = [];
  for await (const batch of readRecordFile(saved(name, content), optionsOf(options), { role }))
    batches.push(batch);
  return {
    records: batches.flatMap(({ records }) => records),
    lines: batches.flatMap(({ lines }) => lines),
    refusals: batches.flatMap(({ refusals }) => refusals),
  };
}

import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import seedrandom from 'seedrandom';
import type { Run } from './run.js';

const STREAMS_DIR = process.env.STREAMS_DIR ?? '../shared/streams';
const STREAM_SUFFIX = '.jsonl.gz';
const MOST_ROWS = 20_000;
const MOST_VALUES = 5_000_000;

export type Shape = 'peaked' | 'flat';

/** Labelled rows. A longer stream goes round them again, under new ids. */
export interface Pool {
  rows: Float64Array[];
  labels: Int32Array;
}

export interface Input {
  name: string;
  load(): Pool;
}

/** The softmax of normal logits, with each label drawn from its own row. Peaked rows are right about 3 times in 4. */
export function generated({ seed }: Run, classes: number, shape: Shape): Input {
  const logitSpread = shape === 'flat' ? 1 : 2.5 * Math.sqrt(2 * Math.log(classes));
  function load(): Pool {
    const random = seedrandom.alea(`${seed} ${classes} ${shape}`);
    const normal = (): number => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    const rows = Array.from({ length: Math.min(MOST_ROWS, MOST_VALUES / classes) }, () => {
      const weights = new Float64Array(classes).map(() => Math.exp(logitSpread * normal()));
      const total = weights.reduce((a, b) => a + b);
      return weights.map((weight) => Math.fround(weight / total));
    });
    return { rows, labels: Int32Array.from(rows, (row) => drawClass(row, random())) };
  }
  return { name: `${classes.toLocaleString('en')} classes, ${shape}`, load };
}

function drawClass(row: Float64Array, draw: number): number {
  let column = 0;
  for (let mass = row[0]; mass < draw && column < row.length - 1; ) mass += row[++column];
  return column;
}

/** None, unless their folder exists. */
export function realStreams(): Input[] {
  const files = existsSync(STREAMS_DIR) ? readdirSync(STREAMS_DIR) : [];
  return files
    .filter((file) => file.endsWith(STREAM_SUFFIX))
    .map((file) => ({
      name: file.slice(0, -STREAM_SUFFIX.length),
      load(): Pool {
        const lines = gunzipSync(readFileSync(join(STREAMS_DIR, file)))
          .toString()
          .trim()
          .split('\n');
        const records: { probs: number[]; label: number }[] = lines.map((line) => JSON.parse(line));
        return {
          rows: records.map(({ probs }) => Float64Array.from(probs)),
          labels: Int32Array.from(records, ({ label }) => label),
        };
      },
    }));
}

export const idOf = (event: number): string => `event-${event}`;
export const eventOf = (id: string): number => Number(id.slice(idOf(0).length - 1));

/** Seven digits, as is usual for float32 in text. */
export function rounded(row: Float64Array): number[] {
  return Array.from(row, (value) => Number(value.toPrecision(7)));
}

export interface PoolFile {
  path: string;
  classes: number;
}

/** Float64 rows, then int32 labels, so that every side reads the same bits. */
export function writePool(path: string, { rows, labels }: Pool): PoolFile {
  const bytes = [...rows, labels].map((part) => Buffer.from(part.buffer, part.byteOffset, part.byteLength));
  writeFileSync(path, Buffer.concat(bytes));
  return { path, classes: rows[0].length };
}

export function readPool({ path, classes }: PoolFile): Pool {
  const { buffer } = new Uint8Array(readFileSync(path));
  const rowBytes = 8 * classes;
  const length = buffer.byteLength / (rowBytes + 4);
  return {
    rows: Array.from({ length }, (_, row) => new Float64Array(buffer, row * rowBytes, classes)),
    labels: new Int32Array(buffer, length * rowBytes),
  };
}

import * as z from 'zod';
import { ConfigError } from '../../errors.js';
import { hasPrediction } from '../../records/record-reader.js';
import type { FileLine } from '../../records/records.js';
import { nothingFound } from '../mapping/nothing-found.js';
import type { FileOptions } from '../options.js';
import { type ReadFileSettings, readRecordFile } from '../read-file.js';
import type { RecordBatch, SourceRole } from '../types.js';
import { isOfLabelsFile } from './file-line.js';
import { FirstRows } from './first-rows.js';
import { canReadAgain, LabelsFile } from './labels-file.js';

export const labelsShape = {
  labels: z
    .string()
    .min(1)
    .optional()
    .describe('A second file, of labels. Any beside the predictions are then left unread.'),
};

export type InputOptions = FileOptions & { labels?: string };

export interface InputSettings extends Omit<ReadFileSettings, 'role'> {
  warn(message: string): void;
  /** Whether the run adds to earlier ones, so that it may bring predictions alone, or labels alone. */
  isPart?: boolean;
  /** Whether the run has other work, such as a state to report on, so that an empty input is worth only a warning. */
  mayBeEmpty?: boolean;
}

/**
 * The records of a command's input: one file, or predictions and a second file of labels.
 * Every command reads through this, so that all refuse the same mistakes, with a ConfigError.
 */
export async function* readInputs(
  path: string,
  typed: InputOptions,
  { warn, onProgress, stored, isPart = false, mayBeEmpty = false }: InputSettings,
): AsyncGenerator<RecordBatch<FileLine>> {
  if (path === '-' && typed.labels === '-') throw new ConfigError('Only one file can be stdin (-).');
  const given = { ...typed, idColumn: typed.idColumn ?? (await sharedIdColumn(path, typed)) };
  const labels = given.labels === undefined ? undefined : new LabelsFile(given.labels, given, warn);
  if (labels) yield* labels.read();
  if (labels?.count === 0 && !isPart)
    throw new ConfigError(`${given.labels} holds no label that can be read.`);

  const options = labels ? { ...given, knownLabels: [...new Set(labels.first.values())] } : given;
  const role = labels ? 'predictions' : 'mixed';
  const name = path === '-' ? 'stdin' : path;
  const isFile = canReadAgain(path);
  const sample = new FirstRows(name, options, labels?.first);
  const batches = checked(readRecordFile(path, options, { role, onProgress, stored }), sample, isFile, warn);
  const again = isFile
    ? (): AsyncIterable<RecordBatch> => readRecordFile(path, options, { role })
    : undefined;

  let [isAnswered, hasRefusal] = [false, false];
  let example: unknown;
  for await (const batch of labels?.join(batches, again) ?? batches) {
    isAnswered ||= batch.records.some(hasPrediction);
    hasRefusal ||= batch.refusals.length > 0;
    example ??= batch.records.find((_, index) => isPart || !isOfLabelsFile(batch.lines[index]));
    yield batch;
  }
  // Refusals have already said what is wrong.
  if (isAnswered || hasRefusal || (isPart && (example || labels?.count))) return;
  if (example) {
    const { message } = nothingFound(options, 'predictions', example);
    throw new ConfigError(`${name} holds labels but no prediction: ${message}`);
  }
  const message = `${name} holds no prediction: it is empty, or all of it was skipped.`;
  if (!mayBeEmpty) throw new ConfigError(message);
  warn(message);
}

/** The one column that may hold the labels' ids, such as `image_id`, if the predictions have it too. */
async function sharedIdColumn(path: string, options: InputOptions): Promise<string | undefined> {
  if (!options.labels || !canReadAgain(path) || !canReadAgain(options.labels)) return undefined;
  const startOf = async (file: string, role: SourceRole): Promise<RecordBatch | undefined> => {
    for await (const batch of readRecordFile(file, options, { role })) return batch;
    return undefined;
  };
  const heading = await startOf(options.labels, 'labels').then(
    () => undefined,
    (error) => error.likelyIds,
  );
  const batch = heading && (await startOf(path, 'predictions').catch(() => undefined));
  return batch?.numbering && heading in (batch.unread?.[0] ?? {}) ? heading : undefined;
}

/** A file's first rows are held back until they have been judged. A pipe's are not, as it may stay silent for long. */
async function* checked(
  batches: AsyncIterable<RecordBatch>,
  sample: FirstRows,
  holds: boolean,
  warn: InputSettings['warn'],
): AsyncGenerator<RecordBatch> {
  const held: RecordBatch[] = [];
  let isJudged = false;
  for await (const batch of batches) {
    held.push(batch);
    if (!isJudged) sample.add(batch);
    if (!isJudged && sample.isFull) {
      sample.judge(warn);
      isJudged = true;
    }
    if (isJudged || !holds) yield* held.splice(0);
  }
  if (!isJudged) sample.judge(warn);
  yield* held;
}

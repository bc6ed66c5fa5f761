import * as z from 'zod';
import { ConfigError } from '../../errors.js';
import { hasPrediction } from '../../records/record-reader.js';
import type { FileLine } from '../../records/records.js';
import { resolveSettings, type Settings } from '../../records/settings.js';
import { nothingFound } from '../mapping/nothing-found.js';
import type { FileOptions } from '../options.js';
import { type ReadFileSettings, readRecordFile } from '../read-file.js';
import { cellText } from '../tables/table.js';
import type { RecordBatch, SourceRole } from '../types.js';
import { isOfLabelsFile } from './file-line.js';
import { FirstRows, JUDGED_RECORDS } from './first-rows.js';
import { checkTimeUnit } from './label-schedule.js';
import { canReadAgain, LabelsFile } from './labels-file.js';

/** Enough names to tell how the classes are spelt. */
const MOST_NAMES = 2000;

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
  /** Is told at the end of each model whose labels do not fit. By default that is a warning. */
  onMisfit?(message: string): void;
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
  { warn, onMisfit = warn, onProgress, stored, isPart = false, mayBeEmpty = false }: InputSettings,
): AsyncGenerator<RecordBatch<FileLine>> {
  if (path === '-' && typed.labels === '-') throw new ConfigError('Only one file can be stdin (-).');
  const given = { ...typed, idColumn: typed.idColumn ?? (await sharedIdColumn(path, typed)) };
  const labels = given.labels === undefined ? undefined : new LabelsFile(given.labels, given, warn);
  const sample = new FirstRows(taskSettingsOf(given));
  if (labels) yield* labels.read(sample);
  if (labels?.count === 0 && !isPart)
    throw new ConfigError(`${given.labels} holds no label that can be read.`);

  const known = new Set([...sample.labels.values()].flat().map(cellText));
  const options = labels ? { ...given, knownLabels: [...known].slice(0, MOST_NAMES) } : given;
  const role = labels ? 'predictions' : 'mixed';
  const name = path === '-' ? 'stdin' : path;
  const isFile = canReadAgain(path);
  const read = readRecordFile(path, options, { role, onProgress, stored });
  const batches = checked(read, sample, { ...options, name, warn }, isFile);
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
  for (const misfit of sample.misfits()) onMisfit(`${name}: ${misfit}`);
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

/** Some commands have only these of a model's options. */
function taskSettingsOf({ task, classes, models = {} }: InputOptions): Settings {
  const own = Object.entries(models).map(([model, { task, classes }]) => [model, { task, classes }]);
  return resolveSettings({ task, classes, models: Object.fromEntries(own) });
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
  { name, warn, ...options }: FileOptions & { name: string; warn: InputSettings['warn'] },
  holds: boolean,
): AsyncGenerator<RecordBatch> {
  const held: RecordBatch[] = [];
  const times: unknown[] = [];
  let first: RecordBatch | undefined;
  let isJudged = false;
  const judge = (): void => {
    isJudged = true;
    checkTimeUnit(name, times, options);
    const found = { isTable: first?.unread !== undefined, labelHeading: first?.labelHeading };
    const mistake = sample.mistake({ ...options, ...found, warn: (doubt) => warn(`${name}: ${doubt}.`) });
    if (mistake) throw new ConfigError(`${name}: ${mistake}`);
  };
  for await (const batch of batches) {
    first ??= batch;
    held.push(batch);
    for (const [index, record] of batch.records.entries()) {
      sample.add(record, batch.unread?.[index]);
      if (!isJudged) times.push(record.time);
    }
    if (!isJudged && (sample.isFull || times.length >= 2 * JUDGED_RECORDS)) judge();
    if (isJudged || !holds) yield* held.splice(0);
  }
  if (!isJudged) judge();
  yield* held;
}

import { RecordError } from '../../errors.js';
import { passedFields } from '../../records/passed-fields.js';
import { DEFAULT_MODEL } from '../../records/record-reader.js';
import type { InputRecord } from '../../records/records.js';
import { taskOf, tasksIn } from '../../records/task-options.js';
import { applyConnectSchema, isDeletion } from '../connect.js';
import { decimalWithoutScale } from '../decimals.js';
import { isObject } from '../json.js';
import { NUMBER_FIELDS } from '../native-record.js';
import type { MappingOptions } from '../options.js';
import { toProbabilities } from '../probabilities.js';
import { isListOfPairs } from '../row-shapes.js';
import { type Fields, tidyRecord } from '../tidy-record.js';
import { DELETION, type SourceRole } from '../types.js';
import { compileMapping, type Mapping } from './mapping.js';
import { nothingFound } from './nothing-found.js';
import type { Path, PathScope } from './path.js';

/** Finds the records in a parsed message by the mapping. `spareId` serves a prediction that has no id. */
export type MappedReader = (scope: PathScope, role: SourceRole, spareId?: string) => InputRecord[];

export function createMappedReader(given: MappingOptions): MappedReader {
  const options = {
    ...given,
    scale: given.scale ?? (given.preset === 'logprobs' ? 'log-probabilities' : undefined),
  };
  const { predictions, labels } = compileMapping(options);
  // A server's own "label" is its guess. Only the user can say that a response holds the truth.
  const predictionsHoldLabels = !options.preset || options.labelFrom !== undefined;

  return (scope, role, spareId) => {
    if (isDeletion(scope.value)) return DELETION;
    applyConnectSchema(scope.value);
    const holds = (test: Path): boolean => (test(scope) ?? false) !== false;
    const skipsPrediction = role !== 'labels' && (holds(predictions.skip) || !holds(predictions.wants));
    const rows = role === 'labels' || skipsPrediction ? [] : readPredictions(predictions, scope, options);
    const seeksLabel = rows.length > 0 ? predictionsHoldLabels : role !== 'predictions' || !skipsPrediction;
    const isWanted = seeksLabel && holds(labels.wants);
    // Where predictions come too, failing the labels' filter does not excuse an unreadable prediction.
    const isLabel = (): boolean =>
      role === 'labels' || labels.label(scope) !== undefined || labels.retract(scope) === true;
    const skipsLabel = seeksLabel && (holds(labels.skip) || (!isWanted && isLabel()));
    const truths = isWanted && !skipsLabel ? readLabels(labels, scope, options) : [];

    if (rows.length > 0) {
      const id = predictions.id(scope) ?? (options.preset || truths.length > 0 ? spareId : undefined);
      if (truths.length > 0) addTruths(rows, truths);
      return withIds(rows, id, '--id-from');
    }
    if (truths.length > 0) {
      const id = labels.id(scope);
      if (options.labelPreset === 'debezium' && isBareDecimal(id, scope.value))
        throw decimalWithoutScale('id');
      return withIds(truths, id, '--label-id-from');
    }
    if (skipsLabel || (skipsPrediction && !(seeksLabel && holds(labels.claims)))) return [];
    throw nothingFound(options, role, scope.value);
  };
}

/** A few bytes of padded base64, with no schema to say that they are text. As an id, they would meet no prediction. */
function isBareDecimal(id: unknown, value: unknown): boolean {
  const hasSchema = isObject(value) && isObject(value.schema);
  return !hasSchema && typeof id === 'string' && id.length % 4 === 0 && /^[A-Za-z\d+/]{2,11}==?$/.test(id);
}

function readPredictions(paths: Mapping['predictions'], scope: PathScope, options: MappingOptions): Fields[] {
  const { models, scale, passFields } = options;
  const model = paths.model(scope);
  scope.classes = models?.[String(model ?? DEFAULT_MODEL)]?.classes ?? scope.classes;
  scope.scale = scale;
  const task = taskOf(options, Array.isArray(model) ? model[0] : model);
  const numbers = task === 'regression' ? readNumbers(paths, scope) : [];
  const rows = numbers.length > 0 ? numbers : readRows(paths, scope, options, model);
  if (rows.length === 0) return rows;
  spread(rows, 'model', model);
  for (const field of ['group', 'sampleRate', 'time'] as const) spread(rows, field, paths[field](scope));
  spread(rows, 'passed', passedFields(scope.value, passFields));
  return rows;
}

function readNumbers(paths: Mapping['predictions'], scope: PathScope): Fields[] {
  const found = NUMBER_FIELDS.map((field) => paths[field](scope));
  const first = found.find((each) => each !== undefined);
  const rows = (first === undefined ? [] : [first].flat()).map((): Fields => ({}));
  // A server gives a batch of one output as a column: [[1.5], [2.5]].
  for (const [at, field] of NUMBER_FIELDS.entries())
    spread(rows, field, Array.isArray(found[at]) ? found[at].flat() : found[at]);
  return rows;
}

function readRows(
  paths: Mapping['predictions'],
  scope: PathScope,
  options: MappingOptions,
  model: unknown,
): Fields[] {
  const { preset, probsFrom, scale } = options;
  const found = paths.probs(scope);
  if (found === undefined) return [];
  // Coverset's own records hold one row, never a batch.
  const isList = Boolean(preset || probsFrom) && Array.isArray(found) && !isListOfPairs(found);
  let batch: unknown[] = isList && (typeof found[0] === 'object' || scale === 'binary') ? found : [found];
  // A binary model's batch may come as one line of numbers.
  if (scale === 'binary' && preset === 'sagemaker' && batch.length === 1) batch = batch.flat();
  const rows = batch.map(
    (row): Fields => ({ probs: toProbabilities(row, options, Array.isArray(model) ? model[0] : model) }),
  );
  const classes = paths.classes(scope);
  const classesByRow = Array.isArray(classes) && Array.isArray(classes[0]);
  spread(rows, 'classes', classes === undefined || classesByRow ? classes : rows.map(() => classes));
  return rows;
}

function readLabels(paths: Mapping['labels'], scope: PathScope, options: MappingOptions): Fields[] {
  const found = paths.label(scope);
  const retract = paths.retract(scope);
  if (found === undefined && retract === undefined) return [];
  const isList = Array.isArray(found) && (options.labelPreset || options.labelFrom);
  // Where a model has tags, a list of them is one label, unless there is a list of ids too.
  const areTags = isList && !Array.isArray(found[0]) && tasksIn(options).includes('multi-label');
  const batch = isList && (!areTags || Array.isArray(paths.id(scope))) ? found : [found];
  const rows = batch.map((label): Fields => (label === undefined ? {} : { label }));
  spread(rows, 'retract', retract);
  for (const field of ['sampleRate', 'time'] as const) spread(rows, field, paths[field](scope));
  rows.forEach(tidyRecord);
  return rows.some((row) => 'label' in row || 'retract' in row) ? rows : [];
}

function addTruths(rows: Fields[], truths: Fields[]): void {
  if (truths.length !== rows.length) throw mismatch('label', truths.length, rows.length);
  for (const [index, row] of rows.entries()) Object.assign(row, truths[index]);
}

/** A list gives each row its own value. Anything else is shared by all rows. */
function spread(rows: Fields[], field: string, found: unknown): void {
  if (found === undefined) return;
  if (Array.isArray(found) && found.length !== rows.length) throw mismatch(field, found.length, rows.length);
  for (const [index, row] of rows.entries()) {
    const value: unknown = Array.isArray(found) ? found[index] : found;
    row[field] = field === 'model' && Number.isFinite(value) ? String(value) : value;
  }
}

/** Rows that share one id are told apart as `id:0`, `id:1` and so on. A single row keeps the id itself. */
function withIds(rows: Fields[], id: unknown, flag: string): InputRecord[] {
  if (id === undefined) throw new RecordError(`found no id: say where it is with ${flag}`);
  const isShared = rows.length > 1 && (typeof id === 'string' || Number.isSafeInteger(id));
  spread(rows, 'id', isShared ? rows.map((_, row) => `${id}:${row}`) : id);
  return rows.map(tidyRecord) as unknown as InputRecord[];
}

function mismatch(field: string, count: number, rowCount: number): RecordError {
  return new RecordError(`found ${count} values of ${field} for ${rowCount} rows`);
}

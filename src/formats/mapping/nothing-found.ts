import { RecordError } from '../../errors.js';
import { taskOf } from '../../records/task-options.js';
import { rankedFields } from '../class-lists.js';
import { isObject } from '../json.js';
import type { MappingOptions } from '../options.js';
import { describePandasLayout } from '../pandas-layout.js';
import { holdsProbabilities } from '../probabilities.js';
import { listIn } from '../row-shapes.js';
import { cellText } from '../tables/table.js';
import type { Fields } from '../tidy-record.js';
import type { SourceRole } from '../types.js';

const FIELDS_SHOWN = 8;
const FIELDS_TRIED = 50;

/** Says what was looked for and where, what is there instead, and which options would find it. */
export function nothingFound(options: MappingOptions, role: SourceRole, value: unknown): RecordError {
  if (typeof value === 'string' && /^\s*\{/.test(value)) return encodedTwice(value, role);
  const isNumber = taskOf(options, isObject(value) ? value.model : undefined) === 'regression';
  const probs = isNumber
    ? `prediction ${placeOf(options.predictionFrom, undefined, 'prediction')}`
    : `probabilities ${placeOf(options.probsFrom, options.preset, 'probs')}`;
  const label = `label ${placeOf(options.labelFrom, options.labelPreset, 'label')}`;
  const sought = { predictions: probs, labels: label, mixed: `${probs} and no ${label}` }[role];
  const ownFlags = isNumber ? '--prediction-from' : '--preset or --probs-from';
  const flags = role === 'labels' ? '--label-preset or --label-from' : ownFlags;
  const fields = isObject(value) ? Object.keys(value).slice(0, FIELDS_SHOWN).join(', ').slice(0, 200) : '';
  const hint =
    isObject(value) &&
    ((role !== 'labels' && !isNumber && (likelyPaths(value) || likelyNumber(value))) ||
      describePandasLayout(value));
  const advice = hint || `see ${flags}`;
  return new RecordError(`found no ${sought}${fields && ` (the fields are ${fields})`}: ${advice}`);
}

function likelyNumber({ prediction, yhat }: Fields): string | undefined {
  return typeof (prediction ?? yhat) === 'number'
    ? 'if the model predicts a number, use --task regression'
    : undefined;
}

/** The flags that read the first field with a row of probabilities, or with a pair for each choice. */
export function likelyPaths(value: Fields): string | undefined {
  const names = Object.keys(value)
    .slice(0, FIELDS_TRIED)
    .filter((name) => /^[a-z_]\w{0,60}$/i.test(name));
  const probs = names.find((name) => holdsProbabilities(value[name]));
  if (probs) {
    const [classes, values] = rankedFields([value]) ?? [];
    const ownOrder =
      values === probs && names.includes(classes ?? '') ? ` --classes-from value.${classes}` : '';
    return `if they are in value.${probs}, use --probs-from value.${probs}${ownOrder}`;
  }
  const isLogLikelihood = (pair: unknown): boolean =>
    Array.isArray(pair) && cellText(pair[0]).startsWith('-');
  const pairs = names.find((name) => listIn(value[name])?.filter(isLogLikelihood)[1]);
  return (
    pairs &&
    `if value.${pairs} has each choice's log-likelihood, use --probs-from 'value.${pairs}[*][0]' --scale logits`
  );
}

/** The option that finds each field, of those that a record may leave out. */
const OPTIONAL_FLAGS = { model: 'model', group: 'group', classes: 'classes', sampleRate: 'sample-rate' };

function encodedTwice(text: string, role: SourceRole): RecordError {
  const flags = [
    ...(role === 'labels' ? [] : [['probs', 'probs']]),
    ['id', role === 'labels' ? 'label-id' : 'id'],
    ['label', 'label'],
    ...Object.entries(OPTIONAL_FLAGS).filter(([field]) => text.includes(`"${field}"`)),
  ].map(([field, flag]) => `--${flag}-from 'from_json(value).${field}'`);
  return new RecordError(
    `the record is JSON encoded twice, as text inside JSON: read it with ${flags.join(' ')}`,
  );
}

function placeOf(path: string | undefined, preset: string | undefined, field: string): string {
  if (path) return `at ${path}`;
  return preset ? `by the ${preset} preset` : `in "${field}"`;
}

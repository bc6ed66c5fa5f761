import { RecordError } from '../../errors.js';
import { isObject } from '../json.js';
import type { FormatOptions } from '../options.js';
import type { SourceRole } from '../types.js';

const FIELDS_SHOWN = 8;

/** Says what was looked for and where, what is there instead, and which options would find it. */
export function nothingFound(options: FormatOptions, role: SourceRole, value: unknown): RecordError {
  if (value === null) return new RecordError('the value is null');
  const probs = `probabilities ${placeOf(options.probsFrom, options.preset, 'probs')}`;
  const label = `label ${placeOf(options.labelFrom, options.labelPreset, 'label')}`;
  const sought = { predictions: probs, labels: label, mixed: `${probs} and no ${label}` }[role];
  const flags = role === 'labels' ? '--label-preset or --label-from' : '--preset or --probs-from';
  const fields = isObject(value) ? Object.keys(value).slice(0, FIELDS_SHOWN).join(', ').slice(0, 200) : '';
  return new RecordError(`found no ${sought}${fields && ` (the fields are ${fields})`}: see ${flags}`);
}

function placeOf(path: string | undefined, preset: string | undefined, field: string): string {
  if (path) return `at ${path}`;
  return preset ? `by the ${preset} preset` : `in "${field}"`;
}

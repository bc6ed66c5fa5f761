import { parseNumber } from '../records/spelling.js';
import { decimalWithoutScale, unwrapDecimal } from './decimals.js';

export type Fields = Record<string, unknown>;

const OPTIONAL = ['label', 'model', 'group', 'sampleRate', 'time', 'retract'];

const BASE64 = /^(?:[A-Za-z\d+/]{4})*[A-Za-z\d+/]{2}[A-Za-z\d+/=]{2}$/;

/** Gives a record's fields the types that the pipeline reads, however their writer spelt them. */
export function tidyRecord(record: Fields): Fields {
  if (isPlain(record)) return record;
  if (record.id !== undefined) record.id = unwrapDecimal(record.id);
  for (const field of OPTIONAL) {
    const value = unwrapDecimal(record[field]);
    if (isAbsent(value)) delete record[field];
    else record[field] = value;
  }
  const { sampleRate, time, retract } = record;
  if (typeof time === 'string') record.time = parseNumber(time) ?? time;
  if (typeof sampleRate === 'string') record.sampleRate = parseNumber(sampleRate) ?? sampleRate;
  const rate = record.sampleRate;
  if (rate instanceof Uint8Array || (typeof rate === 'string' && rate.length < 100 && BASE64.test(rate)))
    throw decimalWithoutScale('sample rate');
  const flag = typeof retract === 'object' ? '' : String(retract).trim();
  if (/^(true|t|yes|1|1\.0)$/i.test(flag)) record.retract = true;
  else if (/^(false|f|no|0|0\.0)$/i.test(flag)) delete record.retract;
  return record;
}

/** The usual record, which needs nothing done. Named fields are read far faster than those of a list. */
function isPlain({ id, label, model, group, sampleRate, time, retract }: Fields): boolean {
  return (
    typeof id !== 'object' &&
    isName(label) &&
    isName(model) &&
    isName(group) &&
    (sampleRate === undefined || Number.isFinite(sampleRate)) &&
    (time === undefined || Number.isFinite(time)) &&
    retract === undefined
  );
}

function isName(value: unknown): boolean {
  return value === undefined || (typeof value === 'string' ? value !== '' : Number.isFinite(value));
}

/** pandas writes NaN for a value that is missing. */
function isAbsent(value: unknown): boolean {
  return value == null || value === '' || Number.isNaN(value);
}

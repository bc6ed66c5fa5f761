import { RecordError } from '../errors.js';
import { LIMITS } from '../limits.js';
import { parseNumber } from '../records/spelling.js';
import { unwrapDecimal } from './decimals.js';
import { isObject, parseJson } from './json.js';

/** One row of numbers as a list or by class name, from any of the shapes in which tools write it. */
export function toPlainRow(found: unknown): unknown {
  if (typeof found === 'string') return fromText(found);
  if (found instanceof Uint8Array) return unpackFloat32(found);
  if (Array.isArray(found)) {
    if (areNumbers(found)) return found;
    return isListOfPairs(found) ? fromPairs(found) : found.map(toNumber);
  }
  if (!isObject(found)) return found;
  if (Array.isArray(found.values)) return fromSparkVector(found, found.values.map(toNumber));
  for (const name in found) {
    if (typeof found[name] === 'number') continue;
    const decimal = unwrapDecimal(found);
    if (decimal !== found) return decimal;
    return Object.fromEntries(Object.entries(found).map(([each, value]) => [each, toNumber(value)]));
  }
  return found;
}

function areNumbers(values: readonly unknown[]): boolean {
  for (let at = 0; at < values.length; at++) if (typeof values[at] !== 'number') return false;
  return true;
}

function toNumber(value: unknown): unknown {
  if (typeof value !== 'string') return unwrapDecimal(value);
  return /^-inf(inity)?$/i.test(value) ? -Infinity : (parseNumber(value) ?? value);
}

const PAIR_KEYS = [/label|class|name|key/i, /prob|score|confidence|value/i];

/** `[{"label": "cat", "prob": 0.7}, ...]`, as from BigQuery ML. It is one row, though it looks like a batch. */
export function isListOfPairs(list: readonly unknown[]): list is Record<string, unknown>[] {
  return pairKeysOf(list[0]) !== undefined;
}

function pairKeysOf(item: unknown): [name: string, value: string] | undefined {
  const keys = isObject(item) ? Object.keys(item) : [];
  if (keys.length !== 2) return undefined;
  const [name, value] = PAIR_KEYS.map((pattern) => keys.filter((key) => pattern.test(key)));
  if (value.length !== 1) return undefined;
  const other = name.find((key) => key !== value[0]);
  return other === undefined ? undefined : [other, value[0]];
}

function fromPairs(pairs: Record<string, unknown>[]): Record<string, unknown> {
  const [name, value] = pairKeysOf(pairs[0]) as [string, string];
  if (!pairs.every((pair) => isObject(pair) && typeof (pair[name] ?? {}) !== 'object'))
    throw new RecordError(`an item of the probabilities has no class name in "${name}"`);
  const row = Object.fromEntries(pairs.map((pair) => [pair[name], toNumber(pair[value])]));
  if (Object.keys(row).length < pairs.length) throw new RecordError('the record names one class twice');
  return row;
}

/** A sparse vector has type 0, and lists only the places that are not zero. */
function fromSparkVector({ type, size, indices }: Record<string, unknown>, values: unknown[]): unknown[] {
  if (type !== 0) return values;
  const width = Number.isInteger(size) && (size as number) <= LIMITS.classes ? (size as number) : 0;
  if (!Array.isArray(indices) || !indices.every((index) => index >= 0 && index < width) || width < 1)
    throw new RecordError('the sparse vector of probabilities has indices that do not fit its size');
  const row: unknown[] = new Array(width).fill(0);
  for (const [at, index] of indices.entries()) row[index] = values[at];
  return row;
}

/** How Python prints a list, a NumPy array or a tensor, and PostgreSQL an array. */
const PRINTED_LIST = /^(?:(?:array|tensor)\()?[[{]+([^[\]{}:]*)[\]}]+(?:[,)][^[\]{}]*)?$/;
const NUMPY_SCALAR = /np\.\w+\(([^()]*)\)/g;

/** A list, or the text that JSON, Python or NumPy prints for one. */
export function listIn(cell: unknown): unknown[] | undefined {
  if (typeof cell !== 'string') return Array.isArray(cell) ? cell : undefined;
  const inside = /^\s*\[(.*)\]\s*$/s.exec(cell.replace(NUMPY_SCALAR, '$1'))?.[1];
  const items = inside?.matchAll(/("(?:[^"\\]|\\.)*")|'([^']*)'|[^\s,]+/g);
  return items && Array.from(items, ([bare, json, quoted]) => (json ? parseJson(json) : (quoted ?? bare)));
}

function fromText(written: string): unknown {
  const text = written.includes('np.') ? written.replace(NUMPY_SCALAR, '$1').trim() : written.trim();
  const list = PRINTED_LIST.exec(text)?.[1];
  if (list?.includes('...'))
    throw new RecordError(
      'the probabilities were cut short with "..." when printed: save them with tolist()',
    );
  if (list !== undefined) return (list.match(/[^\s,"']+/g) ?? []).map(toNumber);
  // Python prints a dict with single quotes, and bare keys where they are numbers.
  if (text[0] === '{' && !text.includes('"'))
    return toPlainRow(parseJson(text.replace(/'([^']*)'|(?<=[{,] ?)([\w.-]+)(?=:)/g, '"$1$2"')));
  if (text[0] === '{' || text[0] === '[') return toPlainRow(parseJson(text));
  return (text.length < 32 ? parseNumber(text) : undefined) ?? unpackBase64(text);
}

function unpackBase64(text: string): Float32Array {
  const bytes = Buffer.from(text, 'base64');
  // Node skips characters that are not base64, which shows in the length.
  if (bytes.length !== Buffer.byteLength(text, 'base64') || text.includes('.')) {
    throw new RecordError('the probabilities are text, but not base64 of packed float32');
  }
  return unpackFloat32(bytes);
}

/** Writes over `spare` if that has the right length. */
export function unpackFloat32(bytes: Uint8Array, spare?: Float32Array): Float32Array {
  if (bytes.length % 4 !== 0) {
    throw new RecordError(`packed float32 takes 4 bytes a class, but there are ${bytes.length} bytes`);
  }
  // The copy aligns the bytes, and lets go of the fetch that they came in.
  if (spare?.byteLength === bytes.length) {
    new Uint8Array(spare.buffer, spare.byteOffset, bytes.length).set(bytes);
    return spare;
  }
  const copy = Buffer.from(bytes);
  return new Float32Array(copy.buffer, copy.byteOffset, copy.length / 4);
}

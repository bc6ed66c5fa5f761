import { foldName } from './fold-name.js';
import { isObject } from './json.js';

const ROW_NUMBER = /^\d+$/;
const FIELD = /^(id|label|probs)$/;
const AS_RECORDS = 'to_json(orient="records", lines=True)';

/** If the value is a whole table as pandas' `to_json` writes it, names its layout and says what to use instead. */
export function describePandasLayout(value: unknown): string | undefined {
  const orients = orientsOf(value).map((orient) => `orient="${orient}"`);
  if (orients.length === 0) return undefined;
  return (
    `the JSON is one whole table, as from pandas' to_json(${orients.join(' or ')}): save it with ${AS_RECORDS}, ` +
    'after reset_index(names="id") if the index holds the ids'
  );
}

/** The same for a Series. Only where labels are sought, since a row of probabilities by number looks the same. */
export function describePandasSeries(value: unknown): string | undefined {
  if (!isObject(value) || !areRowNumbers(Object.keys(value))) return undefined;
  return `the JSON is a pandas Series (orient="index"): save it with to_frame("label").${AS_RECORDS}`;
}

function orientsOf(value: unknown): string[] {
  if (Array.isArray(value)) return isListOfLists(value) ? ['values'] : [];
  if (!isObject(value)) return [];
  const { schema, data } = value;
  const names = Object.keys(value);
  const hasOnly = (...known: string[]): boolean => names.every((name) => known.includes(name));
  if (Array.isArray(data)) {
    if (hasOnly('columns', 'name', 'index', 'data') && Array.isArray(value.columns ?? value.index))
      return ['split'];
    if (hasOnly('schema', 'data') && isObject(schema) && Array.isArray(schema.fields)) return ['table'];
  }
  const parts = Object.values(value);
  if (parts.length === 0 || !parts.every(isObject)) return [];
  const inner = Object.keys(parts[0]);
  const isAlike = (part: object): boolean =>
    Object.keys(part).length === inner.length && inner.every((key) => Object.hasOwn(part, key));
  if (inner.length === 0 || !parts.every(isAlike)) return [];
  // One object alone is a table only as a column of labels. Else it is a record that lacks its other fields.
  if (parts.length === 1) return foldName(names[0]) === 'label' && areRowNumbers(inner) ? ['columns'] : [];
  const byColumns = likenessToHeadings(names) - likenessToHeadings(inner);
  if (byColumns === 0) return ['columns', 'index'];
  return [byColumns > 0 ? 'columns' : 'index'];
}

function likenessToHeadings(names: readonly string[]): number {
  return areRowNumbers(names) ? -1 : Number(names.some((name) => FIELD.test(foldName(name))));
}

function areRowNumbers(names: readonly string[]): boolean {
  return names.length > 0 && names.every((name) => ROW_NUMBER.test(name));
}

function isListOfLists(items: readonly unknown[]): boolean {
  return items.length > 0 && items.every((row) => Array.isArray(row) && !row.some(isObject));
}

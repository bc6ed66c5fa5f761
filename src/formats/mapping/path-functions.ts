import { type JSONValue, register, TYPE_ANY } from '@jmespath-community/jmespath';
import { RecordError } from '../../errors.js';
import { ClassList } from '../../records/class-list.js';
import { quote } from '../../records/read-fields.js';
import type { ClassName, ClassNames } from '../../records/records.js';
import { looseSpelling, parseNumber } from '../../records/spelling.js';
import { byName, hotPlace } from '../class-lists.js';
import { isObject, parseJsonExactly, textOf } from '../json.js';
import type { Fields } from '../tidy-record.js';

/** What JMESPath lacks for model outputs. docs/records.md lists these for users. */
const FUNCTIONS: Record<string, (...args: never[]) => unknown> = {
  by_name: (names: unknown[], values: unknown[] | null) => (values?.length ? byName(names, values) : null),
  by_token: byToken,
  reshape,
  only,
  from_json: (text: unknown): unknown => (typeof text === 'string' ? parseJsonExactly(text) : text),
  from_capture: fromCapture,
  from_outputs: fromOutputs,
  from_one_hot: fromOneHot,
};

export function registerPathFunctions(): void {
  for (const [name, implementation] of Object.entries(FUNCTIONS)) {
    const signature = Array.from({ length: implementation.length }, () => ({ types: [TYPE_ANY] }));
    // As with a field that is missing, nothing in gives nothing out.
    const call = (args: unknown[]): JSONValue =>
      args[0] === null ? null : (implementation(...(args as never[])) as JSONValue);
    register(name, call, signature, { override: true });
  }
}

/** The rows among a model's outputs, which are a list with an item for each input, or tensors by name. */
function fromOutputs(outputs: unknown, classes: ClassNames | null, scale: string | null): unknown {
  const rowOf = (output: unknown): unknown => {
    if (!isObject(output)) return output;
    const values = output.probabilities ?? output.scores ?? output.score ?? output;
    // Beside a predicted class, one score is the chance of the second of two.
    if (typeof values === 'number')
      return 'predicted_label' in output && !scale ? [1 - values, values] : [values];
    const names = output.all_classes ?? output.classes ?? output.labels;
    const areNames = Array.isArray(names) && Array.isArray(values) && names.length === values.length;
    return areNames && values.length > 1 && names[0] !== '' ? byName(names, values, classes) : values;
  };
  if (!isObject(outputs)) return Array.isArray(outputs) ? outputs.map(rowOf) : outputs;
  if (outputs.predictions)
    return fromOutputs(
      [outputs.predictions].flat().map((each) => (typeof each === 'number' ? [each] : each)),
      classes,
      scale,
    );
  const rows = outputs.probabilities ?? outputs.scores;
  if (!Array.isArray(rows) || !Array.isArray(rows[0])) return [rowOf(outputs)];
  const names = (outputs.all_classes ?? outputs.classes) as unknown[] | undefined;
  return rows.map((scores, row) => rowOf({ scores, classes: names?.[row] }));
}

/** OpenAI's log-probability for a token that is too unlikely to report. */
const ABSENT_LOGPROB = -9999;

/** Spacing, and the marks that open a model's reasoning or end its turn. */
const NO_ANSWER = /^\s*(<.+>)?\s*$/;

/** Log-probabilities by class. Variants of a token add up, and with `classes` all other tokens are left out. */
function byToken(top: { token: string; logprob: unknown }[] | Fields, classes: ClassNames | null): Fields {
  const tokens = Array.isArray(top)
    ? top
    : Object.entries(top).map(([token, logprob]) => ({ token, logprob }));
  const masses = new Map<ClassName, number>();
  const left = { mass: 0, token: '', logprob: -Infinity };
  for (const { token, logprob } of tokens) {
    if (typeof logprob !== 'number') throw new RecordError('a token has no logprob');
    if (logprob <= ABSENT_LOGPROB) continue;
    const name = classes ? classOf(token, classes) : NO_ANSWER.test(token) ? undefined : token.trim();
    if (name !== undefined) masses.set(name, (masses.get(name) ?? 0) + Math.exp(logprob));
    else
      Object.assign(
        left,
        { mass: left.mass + Math.exp(logprob) },
        logprob > left.logprob && { token, logprob },
      );
  }
  if (masses.size > 0 && left.mass <= 0.5)
    return Object.fromEntries([...masses].map(([name, mass]) => [name, Math.log(mass)]));
  throw new RecordError(
    `the first token is no answer: those that name no one class, such as ${quote(left.token)}, have ` +
      `${Number(left.mass.toPrecision(4))} of the probability. Have the model begin with the class`,
  );
}

/** A long name is cut into tokens, and its first may tell it from the others. */
function classOf(token: string, classes: ClassNames): ClassName | undefined {
  const whole = classes[listOf(classes).find(token)];
  const start = looseSpelling(token);
  if (whole !== undefined || !/\p{L}/u.test(start)) return whole;
  const [begun, rival] = classes.filter((name) => String(name).toLowerCase().startsWith(start));
  return rival === undefined ? begun : undefined;
}

const lists = new WeakMap<readonly ClassName[], ClassList>();

function listOf(classes: readonly ClassName[]): ClassList {
  if (!lists.has(classes)) lists.set(classes, new ClassList(classes.map(String)));
  return lists.get(classes) as ClassList;
}

/** A tensor's rows, from flat or nested data. */
function reshape(data: unknown[], shape: number[]): unknown[] {
  const values = Array.isArray(data[0]) ? data.flat(shape.length) : data;
  const size = shape.reduce((a, b) => a * b, 1);
  if (values.length !== size)
    throw new RecordError(`a tensor of shape [${shape}] has ${values.length} values`);
  if (shape.length < 2 || size === 0) return values;
  const width = size / shape[0];
  if (!shape.slice(1).includes(width)) {
    throw new RecordError(`a tensor of shape [${shape}] is not one row of classes for each input`);
  }
  return Array.from({ length: shape[0] }, (_, row) => values.slice(row * width, (row + 1) * width));
}

/** The one item of a list, which may repeat. Taking the first of several would be a guess. */
function only(items: unknown[]): unknown {
  if (new Set(items).size > 1)
    throw new RecordError(`there are ${items.length} candidates where one was expected`);
  return items[0] ?? null;
}

/** The payload of a SageMaker capture. CSV gives rows of cells. */
function fromCapture({ data, encoding }: { data: string; encoding: string }): unknown {
  const text = (encoding === 'BASE64' ? textOf(Buffer.from(data, 'base64')) : data).trim();
  if (/^[[{]/.test(text)) {
    // XGBoost answers a batch with a list for each row, on lines of their own or with commas between.
    const values = parseJsonExactly(`[${text.replace(/(?<=[\]}])\r?\n(?=[[{])/g, ',')}]`) as unknown[];
    return values.length === 1 ? values[0] : values;
  }
  if (encoding === 'JSON') return parseJsonExactly(text);
  const cellOf = (cell: string): unknown => (/^0\d/.test(cell) ? cell : (parseNumber(cell) ?? cell.trim()));
  return text.split(/\r?\n/).map((line) => line.split(',').map(cellOf));
}

/** One label for each row, where a row is a label or one-hot. A flat list is one row unless it has `rowCount` items. */
function fromOneHot(truth: unknown[], names: ClassName[] | null, rowCount: number): unknown[] {
  const rows =
    truth.length !== rowCount && truth.length > 1 && truth.filter((each) => each !== 0).join() === '1'
      ? [truth]
      : truth;
  return rows.map((row) => {
    if (!Array.isArray(row)) return row;
    if (row.length === 1) return row[0];
    const place = hotPlace(row);
    return place !== undefined && names?.length === row.length ? names[place] : place;
  });
}

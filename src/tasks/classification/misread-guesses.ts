import { quote } from '../../records/read-fields.js';
import { parseNumber } from '../../records/spelling.js';
import { shellWord } from '../../shell-word.js';
import type { FileReading } from '../task.js';
import {
  type ClassSample,
  isDeniedBy,
  type LabelledRow,
  MISSES_DUE,
  ROWS_TO_SHOW,
  sumOf,
  topsVary,
} from './class-sample.js';

const RECORD_FIELD = /^(id|probs|label|model|group|classes|sample.?rate|time|passed)$/i;
const GUESS_HEADING = /pred|guess|scored/i;
const TRUTH_HEADING = /target|tru[et]|actual|gold|outcome|class|^y$/i;

/** How many rows have their other fields looked at. */
const ROWS_WITH_FIELDS = 200;

/** A field's text in one row, the column that it would name, and the label's. */
type Cell = { text: string; column: number | undefined; truth: number | undefined };

function otherFields({ rows, columnOf }: ClassSample): [string, Cell[]][] {
  const fields = new Map<string, Cell[]>();
  for (const row of rows.slice(0, ROWS_WITH_FIELDS)) {
    for (const [name, value] of Object.entries(row.others)) {
      if (typeof value === 'object' || (value ?? '') === '' || RECORD_FIELD.test(name)) continue;
      const cell = { text: String(value), column: columnOf(String(value), row), truth: row.column };
      fields.get(name)?.push(cell) ?? fields.set(name, [cell]);
    }
  }
  return [...fields];
}

/** Some tools save the model's own choice under the heading `label`. */
export function guessAsLabel(
  sample: ClassSample,
  { labelColumn, labelFrom, labelHeading }: FileReading,
): string | undefined {
  const rows = sample.labelled.filter(({ record }) => record.label != null);
  if (labelColumn || (labelFrom && !labelHeading) || rows.length === 0) return undefined;
  const isTop = rows.every(({ row, top, column }) => row[column] === top);
  if (!isTop && !(sample.shape?.row.length === 2 && followsCut(rows))) return undefined;
  const heading = labelHeading ?? 'label';
  const missesDue = sumOf(rows, ({ row, column }) => 1 - row[column]);
  const isShown = rows.length >= ROWS_TO_SHOW && missesDue >= MISSES_DUE;
  const rivals = otherFields(sample).flatMap(([name, cells]) => {
    const agreements = cells.filter(({ column, truth }) => truth !== undefined && column === truth).length;
    const differences = cells.filter(({ truth }) => truth !== undefined).length - agreements;
    const columns = new Set(cells.map(({ column }) => column));
    // A column of numbers may be any flag, unless its heading says otherwise or the model mostly foretells it.
    const isForetold = missesDue >= MISSES_DUE / 3 && columns.size > 1 && agreements > 1.5 * differences;
    const mayBeTruth =
      isForetold || TRUTH_HEADING.test(name) || cells.some(({ text }) => parseNumber(text) === undefined);
    return mayBeTruth && differences > 0 && !columns.has(-1) && !GUESS_HEADING.test(name)
      ? [{ name, agreements }]
      : [];
  });
  const rival = rivals.sort((a, b) => b.agreements - a.agreements)[0]?.name;
  if (rival && (isShown || (isTop && /^labels?$/i.test(heading)))) {
    return (
      `the labels are ambiguous: ${quote(rival)} names classes too, and ${quote(heading)} always agrees with the ` +
      `model, as its own guess would. If the truth is in ${quote(rival)}, use --label-column ${shellWord(rival)}, ` +
      `or else --label-column ${shellWord(heading)}`
    );
  }
  if (!isShown) return undefined;
  return (
    `${quote(heading)} agrees with the model in all of ${rows.length} rows, where about ${Math.round(missesDue)} misses ` +
    `were due, so it looks like the model's own guess. If it is the truth, confirm it with --label-column ` +
    `${shellWord(heading)}. If not, name the true column, or give the truth with --labels`
  );
}

/** Whether one cut of a binary model's probability gives every label, as where a tool tunes its threshold. */
function followsCut(rows: readonly LabelledRow[]): boolean {
  const [first, second] = [0, 1].map((each) =>
    rows.flatMap(({ row, column }) => (column === each ? row[1] : [])),
  );
  const isWhole = first.length > 0 && second.length > 0 && first.length + second.length === rows.length;
  return isWhole && Math.max(...first) < Math.min(...second);
}

/** Some tools give only their guess and its probability, which for two classes is never under one half. */
export function scoreOfGuess(sample: ClassSample, { scale, probsColumn }: FileReading): string | undefined {
  const { shape, rows, labelled } = sample;
  const isOneColumn = (scale === 'binary' || probsColumn) && shape?.row.length === 2;
  if (!isOneColumn || rows.some(({ row }) => row[1] < 0.5)) return undefined;
  const guessesFirst = otherFields(sample).some(([name, cells]) => {
    const isFlag = new Set(cells.map(({ text }) => text)).size === 2 && !/prob|score$|id|time/i.test(name);
    return GUESS_HEADING.test(name) && (isFlag || cells.some(({ column }) => column === 0));
  });
  const isUnlikely = labelled.length > 0 ? isDeniedBy(labelled, 1) : topsVary(rows);
  if (!guessesFirst && (probsColumn || !isUnlikely)) return undefined;
  return (
    'no score is under 0.5, so it is the probability of whichever class was guessed, not the chance of one fixed ' +
    'class. Save a column for each class instead, as raw_score=True does in PyCaret' +
    (guessesFirst ? '' : '. If it is the chance of the second class, confirm its column with --probs-column')
  );
}

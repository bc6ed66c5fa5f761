import { SUM_TOLERANCE } from '../../../conformal/scores/probabilities.js';
import { ConfigError } from '../../../errors.js';
import { ClassList } from '../../../records/class-list.js';
import type { Scale } from '../../probabilities.js';
import type { Sample } from '../fields.js';
import { type Cells, type Column, cellText, listHeadings, parseQuantity } from '../table.js';
import { namesOf } from './class-names.js';

/** The most that one row counts for, so that the next can outweigh a damaged one. */
const MOST_WEIGHT = 2 * SUM_TOLERANCE;

/** In fewer rows than this, any class may have nothing but zeros. */
const HANDFUL_OF_ROWS = 10;

/**
 * Zeros change no sum, so a flag or a count that is mostly zero passes for a class, and a tree model's rare class
 * looks just the same. Reads on until they tell the two apart, and gives the columns that are classes.
 */
export async function settleSparseColumns(
  summed: Column[],
  sample: Sample,
  labels: readonly string[],
  scale: Scale,
): Promise<Column[]> {
  if (scale === 'log-probabilities' || areAlike(summed, labels)) return summed;
  const { model, group, time } = sample.fields;
  // A rare class may be called "time", and then passes for that field.
  const zeroFields = [model, group, time].flatMap((column) =>
    column?.numbers.every((each) => each === 0) ? column : [],
  );
  const columns = [...new Set([...summed, ...zeroFields])].sort((a, b) => a.index - b.index);
  const doubts = await weighSparseColumns(columns, sample, labels, scale);
  const proven = columns.filter((column) => (doubts.get(column) ?? 1) > 0);
  const areProvenAlike = proven.length > 1 && areAlike(proven, labels);
  const writesZeros = proven.some(({ numbers }) => numbers.includes(0));

  const verdicts = columns.map((column) => {
    const weight = doubts.get(column) ?? 1;
    if (weight > 0 || weight < -SUM_TOLERANCE || zeroFields.includes(column)) return weight > 0;
    if (areProvenAlike) return areAlike([proven[0], proven[1], column], labels);
    const isAmongClasses = proven[0].index < column.index && column.index < proven[proven.length - 1].index;
    return (writesZeros && isAmongClasses) || column.texts.length < HANDFUL_OF_ROWS || undefined;
  });
  const unsettled = columns.filter((_, index) => verdicts[index] === undefined);
  if (unsettled.length > 0) {
    throw new ConfigError(
      `cannot tell whether the column ${listHeadings(unsettled.slice(0, 1))} is a class, as it holds next to ` +
        'nothing but zeros and no label names it. Name the classes with --classes, or leave out ' +
        `${listHeadings(unsettled)} with --ignore-columns`,
    );
  }
  return columns.filter((_, index) => verdicts[index]);
}

/** For each column still in doubt, the mass that rows needed to sum to 1, less the mass that spoilt their sum. */
async function weighSparseColumns(
  columns: readonly Column[],
  { fields: { label }, ahead }: Sample,
  labels: readonly string[],
  scale: Scale,
): Promise<Map<Column, number>> {
  const doubts = new Map(columns.filter(isSparse).map((column) => [column, 0]));
  if (doubts.size === 0) return doubts;
  const names = new ClassList(columns.map(({ heading }) => heading));
  for (const name of labels) doubts.delete(columns[names.find(name)]);
  const unit = scale === 'percentages' ? 100 : 1;

  function weigh(cells: Cells): void {
    if (label) doubts.delete(columns[names.find(cellText(cells[label.index]))]);
    const valueIn = ({ index }: Column): number => (parseQuantity(cells[index], scale) ?? Number.NaN) / unit;
    let excess: number | undefined;
    for (const [column, weight] of doubts) {
      const value = valueIn(column);
      if (!value) continue;
      excess ??= columns.reduce((sum, each) => sum + (valueIn(each) || 0), -1);
      const [missWith, missWithout] = [Math.abs(excess), Math.abs(excess - value)];
      if (!(Math.min(missWith, missWithout) <= SUM_TOLERANCE)) continue;
      const next = weight + Math.sign(missWithout - missWith) * Math.min(Math.abs(value), MOST_WEIGHT);
      if (next > SUM_TOLERANCE) doubts.delete(column);
      else doubts.set(column, next);
    }
  }

  for await (const batch of ahead) {
    for (const row of batch) if ('cells' in row) weigh(row.cells);
    if (doubts.size === 0) break;
  }
  return doubts;
}

/** Whether the headings are a numbered series, such as `0,1,2` or `class_0,class_1`, or share a prefix or suffix. */
function areAlike(columns: readonly Column[], labels: readonly string[]): boolean {
  const isSeries = new Set(columns.map(({ heading }) => heading.replace(/\d+/, '0'))).size === 1;
  return isSeries || namesOf(columns, labels)[0] !== columns[0].heading;
}

function isSparse({ numbers }: Column): boolean {
  return 2 * numbers.filter(Boolean).length < numbers.length;
}

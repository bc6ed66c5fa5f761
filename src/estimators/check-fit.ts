import { FitTest } from '../calibrate/alerts/fit-watch.js';
import { RecordError } from '../errors.js';
import { warn } from '../platform.js';
import { fitOf } from '../tasks/classification/fit.js';
import type { LabelMatch } from '../tasks/classification/match-label.js';
import type { ProbabilityTable } from './probability-table.js';

/** The columns before the labels' own fit far better once they hold this many times the probability, and this much more. */
const FAR_BETTER = { times: 2, more: 3 };

/**
 * Warns if rows and labels do not belong together. Where no option names the classes, labels that count from 1 pass
 * for columns as long as the last class is absent, so those are refused.
 */
export function checkFit(table: ProbabilityTable, matches: readonly LabelMatch[], areNamed: boolean): void {
  const test = new FitTest();
  let [own, before] = [0, 0];
  table.forEachRow(1, (row, at) => {
    const { column } = matches[at];
    test.add(fitOf({ row, classes: undefined, named: false }, matches[at]));
    if (column < 1) return;
    own += row[column];
    before += row[column - 1];
  });
  const mayCountFromOne = !areNamed && matches.every(({ column }) => column > 0);
  if (mayCountFromOne && before > FAR_BETTER.times * own + FAR_BETTER.more)
    throw new RecordError(
      'the labels seem to count from 1, and the columns count from 0: name each column with the classes option',
    );
  if (test.isUnrelated) warn(test.describe());
}

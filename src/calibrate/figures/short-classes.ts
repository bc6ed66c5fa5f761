import { surpriseAbove } from '../../conformal/metrics.js';
import { countsOf } from '../../records/evidence.js';
import type { ShortClass } from '../../records/summary.js';
import type { Breakdown } from '../statistics/breakdown.js';
import type { Basis } from './describe-detail.js';

/** At one look, chance names some class of a model less often than this. */
const FALSE_ALARM_RATE = 0.001;
/** "Far short" is below the target to this power: about half as many misses again as were promised. */
const FAR_SHORT_POWER = 1.5;
const MOST_NAMED = 3;
/** The brief summary of many models must fit one Kafka message. */
const LONGEST_NAME = 100;

/** The classes whose recent coverage is far below their target beyond doubt, the clearest first. */
export function shortClassesOf(
  { rows }: Breakdown,
  alphaOf: (name: string) => number,
  { auditsOnly, evenFrom }: Basis,
): ShortClass[] {
  // Each class that is compared gets an equal part of the false alarms.
  const enough = Math.log(rows.size / FALSE_ALARM_RATE);
  const found: (ShortClass & { surprise: number })[] = [];
  for (const [name, { previous, current, previousFrom }] of rows) {
    if (name === null || previousFrom < evenFrom) continue;
    const { coverage, effectiveCount, count } = countsOf([previous, current], auditsOnly);
    const floor = (1 - alphaOf(name)) ** FAR_SHORT_POWER;
    const surprise = surpriseAbove(1 - floor, 1 - coverage, effectiveCount);
    if (surprise >= enough) found.push({ name, coverage, labelled: count, surprise });
  }
  return found
    .sort((a, b) => b.surprise - a.surprise)
    .slice(0, MOST_NAMED)
    .map(({ name, coverage, labelled }) => ({ name: name.slice(0, LONGEST_NAME), coverage, labelled }));
}

import type { CoverageCounts } from '../../conformal/metrics.js';
import type { ShortClass } from '../../records/summary.js';
import type { Breakdown } from './breakdown.js';

/** At one look, chance names some class of a model less often than this. */
const FALSE_ALARM_RATE = 0.001;
/** "Far short" is below the target to this power: about half as many misses again as were promised. */
const FAR_SHORT_POWER = 1.5;
const MOST_NAMED = 3;
/** The brief summary of many models must fit one Kafka message. */
const LONGEST_NAME = 100;

/** The classes whose recent coverage is far below the target beyond doubt, the clearest first. */
export function shortClassesOf({ rows }: Breakdown, alpha: number): ShortClass[] {
  const floor = (1 - alpha) ** FAR_SHORT_POWER;
  // Each class that is compared gets an equal part of the false alarms.
  const enough = Math.log(rows.size / FALSE_ALARM_RATE);
  const found: (ShortClass & { surprise: number })[] = [];
  for (const [name, { recent }] of rows) {
    const surprise = surpriseBelow(floor, recent);
    if (name !== null && surprise >= enough)
      found.push({ name, coverage: recent.coverage, labelled: recent.count, surprise });
  }
  return found
    .sort((a, b) => b.surprise - a.surprise)
    .slice(0, MOST_NAMED)
    .map(({ name, coverage, labelled }) => ({ name: name.slice(0, LONGEST_NAME), coverage, labelled }));
}

/** Minus the log of Chernoff's bound on so low a coverage. A normal tail would cry wolf at classes with few labels. */
function surpriseBelow(floor: number, { coverage, effectiveCount }: CoverageCounts): number {
  if (!(coverage < floor)) return 0;
  const ofCovered = coverage > 0 ? coverage * Math.log(coverage / floor) : 0;
  return effectiveCount * (ofCovered + (1 - coverage) * Math.log((1 - coverage) / (1 - floor)));
}

import { Subject } from 'rxjs';
import type { PredictionRecord } from '../../../src/records/records.js';
import { importBuilt } from '../harness/built.js';
import { idOf, readPool } from '../harness/inputs.js';
import { QualityTally } from '../harness/quality.js';
import type { Job, Work } from './job.js';

const STEP_EVENTS = 2000;

type Labelled = PredictionRecord & { label: number };

/** A set, a score and a fresh threshold for each labelled row, with no join: the work of the NumPy loops. */
export async function smallOperators({ pool, window, checked }: Job): Promise<Work> {
  const { applyThreshold, conformityScores, rollingQuantile } = await importBuilt('index');
  const { rows, labels } = readPool(pool);
  let nextEvent = 0;
  const take = (length: number): Labelled[] =>
    Array.from({ length }, () => {
      const row = nextEvent % rows.length;
      // As a parser gives it: a flat string, not a rope.
      return { id: JSON.parse(`"${idOf(nextEvent++)}"`), probs: rows[row], label: labels[row] };
    });

  const predictions$ = new Subject<Labelled>();
  const labelled$ = new Subject<Labelled>();
  let latest: (string | number)[] = [];
  let sets = 0;
  const thresholds$ = labelled$.pipe(conformityScores(), rollingQuantile({ window }));
  predictions$.pipe(applyThreshold(thresholds$)).subscribe(({ set }) => {
    latest = set;
    sets++;
  });
  function answer(record: Labelled): void {
    predictions$.next(record);
    labelled$.next(record);
  }

  take(window).forEach(answer);
  const tally = new QualityTally();
  for (const record of take(checked)) {
    answer(record);
    tally.add(latest.length, latest.includes(record.label));
  }
  return {
    quality: tally.quality,
    nextStep() {
      const records = take(STEP_EVENTS);
      return () => {
        sets = 0;
        for (const record of records) answer(record);
        return sets;
      };
    },
  };
}

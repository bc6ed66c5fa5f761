import type { LabelRecord, PredictionRecord } from '../../../src/records/records.js';
import { importBuilt } from '../harness/built.js';
import { readPool } from '../harness/inputs.js';
import { Scatter } from '../harness/scatter.js';
import type { Job, Work } from './job.js';

const STEP_EVENTS = 2000;

type Step = [PredictionRecord, LabelRecord | undefined];

/** It has the shape of a UUID, and is a new flat string at each call, as a parser would give it. */
function uuidOf(event: number): string {
  const scrambled = (Math.imul(event, 0x9e3779b1) >>> 0).toString(16).padStart(8, '0');
  return JSON.parse(`"${scrambled}-5b1e-4c7a-9d20-${event.toString(16).padStart(12, '0')}"`);
}

/** The class with its defaults, while this many predictions wait for their labels. With none, labels come at once. */
export async function lateLabels({ pool, waiting = 0 }: Job): Promise<Work> {
  const { RollingConformalClassifier } = await importBuilt('index');
  const { rows, labels } = readPool(pool);
  const classifier = new RollingConformalClassifier();
  classifier.calibrate(rows.slice(0, 2000).map((probs, row) => ({ probs, label: labels[row] })));
  const scatter = new Scatter(waiting);
  let events = 0;

  function nextStep(): () => number {
    const steps = Array.from({ length: STEP_EVENTS }, (): Step => {
      const event = events++;
      const late = scatter.labelAfter(event);
      const label = late === undefined ? undefined : { id: uuidOf(late), label: labels[late % rows.length] };
      return [{ id: uuidOf(event), probs: rows[event % rows.length] }, label];
    });
    return () => {
      for (const [prediction, label] of steps) {
        classifier.predict(prediction);
        if (label) classifier.observe(label);
      }
      return steps.length;
    };
  }

  // Every side first outgrows what memory holds, as it would in its first hours.
  while (events < Math.max(waiting, 200_000)) nextStep()();
  return {
    nextStep,
    async close(): Promise<void> {
      const { labelled } = classifier.summary();
      await classifier.close();
      if (labelled !== events - waiting) throw new Error(`${labelled} of ${events - waiting} labels joined`);
    },
  };
}

import { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { from } from 'rxjs';
import seedrandom from 'seedrandom';
import type { LabelRecord, PredictionRecord, PredictionSet } from '../../../src/records/records.js';
import { importBuilt } from '../harness/built.js';
import { idOf, readPool } from '../harness/inputs.js';
import { QualityTally } from '../harness/quality.js';
import { fastPaths } from './fast-paths.js';
import type { Job, Work } from './job.js';
import { lateLabels } from './late-labels.js';
import { smallOperators } from './small-operators.js';

type Records = (PredictionRecord | LabelRecord)[];
type Driver = (records: Records, onSet: (set: PredictionSet) => void) => unknown;

const STEP_EVENTS = 2000;
const CORRECTION_DELAY = 1000;

export function prepareWork(job: Job): Promise<Work> {
  return {
    'per-event': perEvent,
    'late-labels': lateLabels,
    batch,
    window: windowUpdates,
    'fast-paths': fastPaths,
    'small-operators': smallOperators,
  }[job.work](job);
}

async function perEvent({ side, pool, window, checked, rule, options, correctsEvery }: Job): Promise<Work> {
  const { RollingConformalClassifier, predictionSets, createConformalStream } = await importBuilt('index');
  const { rows, labels } = readPool(pool);
  const classifier = new RollingConformalClassifier({
    window,
    ...options,
    ...(rule && { ...rule, guard: false }),
  });
  classifier.calibrate(
    Array.from({ length: window }, (_, event) => ({
      probs: rows[event % rows.length],
      label: labels[event % rows.length],
    })),
  );
  const drivers: Record<string, Driver> = {
    class(records, onSet): void {
      for (const record of records) {
        if ('probs' in record) onSet(classifier.predict(record));
        else classifier.observe(record);
      }
    },
    operator: (records, onSet) => from(records).pipe(predictionSets({ classifier })).forEach(onSet),
    stream: (records, onSet) =>
      pipeline(sourceOf(records), createConformalStream({ classifier }), sinkOf(onSet)),
  };
  const drive = drivers[side];

  let nextEvent = window;
  function takeRecords(count: number): Records {
    const records: Records = [];
    for (const end = nextEvent + count; nextEvent < end; nextEvent++) {
      // As a parser gives them: two flat strings, not one shared rope.
      const [id, labelId] = JSON.parse(`["${idOf(nextEvent)}","${idOf(nextEvent)}"]`);
      const row = nextEvent % rows.length;
      records.push({ id, probs: rows[row] }, { id: labelId, label: labels[row] });
      const corrected = nextEvent - CORRECTION_DELAY;
      if (correctsEvery && corrected >= window && corrected % correctsEvery === 0)
        records.push({ id: idOf(corrected), label: (labels[corrected % rows.length] + 1) % pool.classes });
    }
    return records;
  }

  const tally = new QualityTally();
  let judged = window;
  await drive(takeRecords(checked), ({ set }) =>
    tally.add(set.length, set.includes(labels[judged++ % rows.length])),
  );
  return {
    quality: tally.quality,
    nextStep() {
      const records = takeRecords(STEP_EVENTS);
      return async () => {
        let sets = 0;
        await drive(records, () => sets++);
        return sets;
      };
    },
    async close(): Promise<void> {
      const { labelled } = classifier.summary();
      await classifier.close();
      if (labelled !== nextEvent - window)
        throw new Error(`${labelled} of ${nextEvent - window} labels joined`);
    },
  };
}

function sourceOf(records: Records): Readable {
  let next = 0;
  return new Readable({
    objectMode: true,
    read(): void {
      this.push(records[next++] ?? null);
    },
  });
}

function sinkOf(onSet: (set: PredictionSet) => void): Writable {
  return new Writable({
    objectMode: true,
    write(set, _encoding, done): void {
      onSet(set);
      done();
    },
  });
}

async function batch({ pool, window, checked, rule }: Job): Promise<Work> {
  const { APSConformalClassifier, RAPSConformalClassifier, precomputed } =
    await importBuilt('estimators/index');
  const { rows, labels } = readPool(pool);
  const { classes } = pool;
  function take(first: number, length: number): [Float64Array, number[]] {
    const places = Array.from({ length }, (_, at) => (first + at) % rows.length);
    const probs = new Float64Array(length * classes);
    for (const [at, row] of places.entries()) probs.set(rows[row], at * classes);
    return [probs, places.map((row) => labels[row])];
  }
  const Classifier = rule?.score === 'aps' ? APSConformalClassifier : RAPSConformalClassifier;
  const classifier = new Classifier(precomputed, { setRule: rule?.setRule, classes: [...rows[0].keys()] });
  classifier.calibrateFlat(...take(0, window));

  const [probs, truth] = take(window, checked);
  const mask = classifier.predictSetFlat(probs);
  const tally = new QualityTally();
  for (const [row, label] of truth.entries()) {
    const set = mask.subarray(row * classes, (row + 1) * classes);
    tally.add(set.filter(Boolean).length, set[label] === 1);
  }
  return { quality: tally.quality, nextStep: () => () => classifier.predictSetFlat(probs).length / classes };
}

/** Every score is new, so that no two share a slot. */
async function windowUpdates({ window: capacity, pool }: Job): Promise<Work> {
  const { RollingWindow } = await importBuilt('conformal/window/window');
  const { MissRate } = await importBuilt('conformal/window/threshold');
  const random = seedrandom.alea(String(readPool(pool).rows[0]));
  const missRate = new MissRate(0.1);
  const window = new RollingWindow(capacity);
  // Twice over, so that it is timed in the shape that rolling leaves it in.
  for (let added = 0; added < 2 * capacity; added++) window.add(random.double());
  return {
    nextStep() {
      const scores = Float64Array.from({ length: 10 * STEP_EVENTS }, random.double);
      return () => {
        let finiteThresholds = 0;
        for (const score of scores) {
          window.add(score);
          if (window.threshold(missRate) < Infinity) finiteThresholds++;
        }
        return finiteThresholds;
      };
    },
  };
}

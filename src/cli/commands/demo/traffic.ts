import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import seedrandom from 'seedrandom';
import { packageFile } from '../../../package-file.js';
import type { TaskName } from '../../../records/options.js';
import type { ForecastRecord, LabelRecord, PredictionRecord } from '../../../records/records.js';

const DIGITS = ['zero', 'one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine'];
const BATCH_INTERVAL_MS = 50;
const MOST_IN_BATCH = 2000;
const STREAKED_SHARE = 0.75;

export const DRIFT_AT_EVENT = 6000;
export const LABEL_DELAY_EVENTS = 600;

interface DigitsFile {
  digits: number[];
  clean: number[][];
  streaked: number[][];
}

export interface Scan {
  /** Counts from 1. */
  number: number;
  prediction: (PredictionRecord | ForecastRecord) & { id: string };
  truth: LabelRecord & { id: string; label: string | number };
}

/** What is sent at one moment: a scan, the late label of an earlier one, or both. */
export interface Step {
  scan?: Scan;
  labelled?: Scan;
}

export interface TrafficOptions {
  task?: TaskName;
  events?: number;
  rate: number;
  idPrefix: string;
}

/** Digits drawn at random, from two scanners. The busier one gets a streak on its sensor, which stays. */
function* scans({ events = Infinity, idPrefix }: TrafficOptions): Generator<Scan> {
  const path = packageFile('data/digits.json');
  const { digits, clean, streaked }: DigitsFile = JSON.parse(readFileSync(path, 'utf8'));
  const random = seedrandom('demo');
  for (let number = 1; number <= events; number++) {
    const image = Math.floor(random() * digits.length);
    const group = random() < STREAKED_SHARE ? 'mail room' : 'front desk';
    const row = (group === 'mail room' && number > DRIFT_AT_EVENT ? streaked : clean)[image];
    const probs = Object.fromEntries(DIGITS.map((digit, column) => [digit, row[column] / 10_000]));
    const id = `${idPrefix}-${number}`;
    yield {
      number,
      prediction: { id, model: 'digits', group, probs },
      truth: { id, label: DIGITS[digits[image]] },
    };
  }
}

/** Made-up minutes to deliver, in two areas. Roadworks come to the busier one, and make its deliveries late and uneven. */
function* deliveries({ events = Infinity, idPrefix }: TrafficOptions): Generator<Scan> {
  const random = seedrandom('demo');
  for (let number = 1; number <= events; number++) {
    const group = random() < STREAKED_SHARE ? 'centre' : 'suburbs';
    const prediction = Math.round(30 + 10 * Math.sin(number / 15) + 4 * random());
    const delay = -2 * Math.log((1 - random()) * (1 - random())) - 4;
    const label =
      Math.round(
        10 * (prediction + (group === 'centre' && number > DRIFT_AT_EVENT ? 5 + 2 * delay : delay)),
      ) / 10;
    const id = `${idPrefix}-${number}`;
    yield { number, prediction: { id, model: 'deliveries', group, prediction }, truth: { id, label } };
  }
}

export function* steps(options: TrafficOptions): Generator<Step> {
  const waiting: Scan[] = [];
  for (const scan of (options.task === 'regression' ? deliveries : scans)(options)) {
    yield { scan, labelled: waiting.push(scan) > LABEL_DELAY_EVENTS ? waiting.shift() : undefined };
  }
  for (const labelled of waiting) yield { labelled };
}

/** The steps in small batches, at the asked rate. Time lost to a slow reader is not made up in a rush. */
export async function* pacedSteps(options: TrafficOptions, signal: AbortSignal): AsyncGenerator<Step[]> {
  const batchSize = Math.min(MOST_IN_BATCH, Math.ceil((options.rate * BATCH_INTERVAL_MS) / 1000));
  const batch: Step[] = [];
  let dueMs = performance.now();
  for (const step of steps(options)) {
    if (batch.push(step) < batchSize || !step.scan) continue;
    yield batch.splice(0);
    const nowMs = performance.now();
    dueMs = Math.max(dueMs + (1000 * batchSize) / options.rate, nowMs);
    await sleep(dueMs - nowMs);
    if (signal.aborted) return;
  }
  if (batch.length > 0) yield batch;
}

import type { Counters, Tally, Traffic, WidthRun } from '../../records/tally.js';
import { list, mapOf, number, numbers, optional, type Schema, struct, text } from '../schema.js';

export const counters: Schema<Counters> = struct({
  refused: ['refused', number],
  labels: ['labels', number],
  earlyLabels: ['earlyLabels', number],
  repeatedPredictions: ['repeatedPredictions', number],
  repeatedLabels: ['repeatedLabels', number],
  correctedLabels: ['correctedLabels', number, () => 0],
  retractedLabels: ['retractedLabels', number, () => 0],
  skippedDeletions: ['skippedDeletions', number, () => 0],
  conflicts: ['conflicts', number],
  expiredPredictions: ['expiredPredictions', number],
  expiredLabels: ['expiredLabels', number],
  waitingPredictions: ['waitingPredictions', number],
  waitingLabels: ['waitingLabels', number],
});

export const widthRun: Schema<WidthRun> = struct({ width: ['width', number], rows: ['rows', number] });

const sightings = struct({ pairs: ['pairs', numbers], groups: ['groups', list(text)] });

const traffic: Schema<Traffic> = struct({
  predictions: ['predictions', number],
  warming: ['warming', number],
  decided: ['decided', number, () => 0],
  audited: ['audited', number, () => 0],
  conflicts: ['conflicts', number],
  repeats: ['repeats', number, () => 0],
  setSizeSum: ['setSizeSum', number],
  setSizes: ['setSizes', numbers],
  sightings: ['sightings', sightings, () => ({ pairs: [], groups: [] })],
  widthRun: ['widthRun', optional(widthRun)],
});

export const refusalCauses = mapOf(text, struct({ example: ['example', text], count: ['count', number] }));

const side = struct({
  model: ['model', text],
  covered: ['covered', number],
  setSizeSum: ['setSizeSum', number],
  decided: ['decided', number],
  wrongDecisions: ['wrongDecisions', number],
});

export const comparisons = mapOf(
  text,
  struct({ labelled: ['labelled', number], sides: ['sides', list(side)] }),
);

export const tally: Schema<Tally> = struct({
  counters: ['counters', counters],
  models: ['models', mapOf(text, traffic)],
  refusals: ['refusals', refusalCauses, () => new Map()],
  comparisons: ['comparisons', comparisons, () => new Map()],
});

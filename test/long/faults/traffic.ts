import { setTimeout as sleep } from 'node:timers/promises';
import seedrandom from 'seedrandom';
import { generateEvents } from '../../support/traffic.js';
import type { Deployment } from '../support/rig.js';

const CLASSES = 10;
const MODELS = 4;
/** The models that are no classifiers. */
export const MODEL_OPTIONS = {
  'model-2': { task: 'multi-label' },
  'model-3': { task: 'regression' },
} as const;
const TICK_MS = 50;
const MALFORMED_EVERY = 100;
const UNREADABLE_LABEL_EVERY = 1000;
const CORRECTED_SHARE = 0.05;
const RETRACTED_SHARE = 0.02;
const MOST_LABELS_HELD = 20_000;
const MALFORMED = ['{"id": "cut', '{"id":"logits","probs":[3.5,-1]}', '{"id":"empty"}', 'plain text'];

/**
 * Each step is one event's lines. Labels come early, late and out of order, and in spells are plain wrong. Some are
 * corrected or retracted later.
 */
function* steps(count: number, seed: string) {
  const random = seedrandom.alea(`${seed}/labels`);
  const held: string[] = [];
  let index = 0;
  for (const { id, probs, label } of generateEvents(count, { classes: CLASSES, seed })) {
    const model = `model-${index % MODELS}`;
    const predictions = [
      JSON.stringify(
        model === 'model-3' ? { id, prediction: label + probs[0], model } : { id, probs, model },
      ),
    ];
    // A third of the tagger's classes stand for no tag, a third for one, and a third for two.
    const labelOf = (column: number) =>
      model === 'model-2' ? [column, column + 1].slice(0, (column + 1) % 3) : column;
    const labels: string[] = [];
    const isDrifting = Math.floor((index / count) * 20) % 4 === 2;
    const final = isDrifting ? Math.floor(random() * CLASSES) : label;
    let line = JSON.stringify({ id, label: labelOf(final) });
    const fate = random();
    if (fate < CORRECTED_SHARE + RETRACTED_SHARE) {
      // The key keeps the two in one partition, and so in order.
      labels.push(`${id}\t${JSON.stringify({ id, label: labelOf((final + 1) % CLASSES) })}`);
      line = `${id}\t${fate < CORRECTED_SHARE ? line : JSON.stringify({ id, retract: true })}`;
    }
    if (random() < 0.5) {
      labels.push(line);
    } else {
      const place = Math.floor(random() * Math.min(MOST_LABELS_HELD, count / 50));
      if (held[place]) labels.push(held[place]);
      held[place] = line;
    }
    if (++index % MALFORMED_EVERY === 0)
      (random() < 0.5 ? predictions : labels).push(MALFORMED[Math.floor(random() * MALFORMED.length)]);
    if (index % UNREADABLE_LABEL_EVERY === 0) {
      // Only the join can refuse this label: it is a name, and its prediction has none.
      predictions.push(JSON.stringify({ id: `${id}-named`, probs, model: 'model-0' }));
      labels.push(JSON.stringify({ id: `${id}-named`, label: 'cat' }));
    }
    if (index === count) labels.push(...held.filter(Boolean));
    yield { predictions, labels };
  }
}

/** Spreads the events over the time that is thought to be left, so that the last fault meets traffic too. */
export async function produceTraffic(
  deployment: Deployment,
  { count, seed }: { count: number; seed: string },
  msLeft: () => number,
  signal: AbortSignal,
) {
  const producers = { predictions: deployment.produce('predictions'), labels: deployment.produce('labels') };
  const source = steps(count, seed);
  let lastMs = performance.now();
  for (let left = count; left > 0; ) {
    await sleep(TICK_MS, undefined, { signal });
    const elapsedMs = performance.now() - lastMs;
    lastMs += elapsedMs;
    const length = Math.min(left, Math.ceil((left * elapsedMs) / msLeft()));
    const taken = Array.from({ length }, () => source.next().value);
    left -= length;
    for (const [name, producer] of Object.entries(producers))
      await producer.send(taken.flatMap((step) => step[name]));
  }
  await Promise.all(Object.values(producers).map((producer) => producer.end()));
}

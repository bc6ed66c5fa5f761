import { RollingConformalClassifier } from '../../../src/embedded/rolling-conformal-classifier.js';
import type { PredictionSet } from '../../../src/records/records.js';
import type { Summary } from '../../../src/records/summary.js';
import { confidenceOf, type Row, randomFor } from '../rows.js';
import { DELAYS, isTopClass, LABELLINGS, type Scenario } from './scenario.js';

/** One model's answer to one event, beside the truth. */
export interface Answered extends Row {
  answer: PredictionSet;
}

export interface Played {
  summary: Summary;
  answers: Map<string, Answered[]>;
}

/** Runs the scenario through the library, as its users would. */
export function play({ seed, labelling, delay, corrects, isCutShort, options, rows }: Scenario): Played {
  const classifier = new RollingConformalClassifier(options);
  const random = randomFor(`labels ${seed}`);
  const { chance, givesRates } = LABELLINGS[labelling];
  const answers = new Map(Array.from(rows.keys(), (model): [string, Answered[]] => [model, []]));
  const [live] = rows.values();
  const due: { id: number; label: number; sampleRate?: number }[][] = [];
  const send = (at: number, label: (typeof due)[0][0]): void => {
    due[at] = [...(due[at] ?? []), label];
  };
  for (const [id, row] of live.entries()) {
    const [set] = Array.from(rows, ([model, { [id]: own }]) => {
      const answer = classifier.predict({ id, model, probs: own.probs, group: own.group });
      answers.get(model)?.push({ ...own, answer });
      return answer;
    });
    const progress = id / live.length;
    const rate = chance({
      progress,
      set,
      confidence: confidenceOf(row),
      group: row.group as string,
      isWrong: !isTopClass(row),
    });
    if (random() < rate) {
      const at = id + DELAYS[delay](id, random);
      const label = { id, label: row.label, sampleRate: givesRates && rate };
      const correctedAt = at + Math.floor(2000 * random());
      const isWrongAtFirst = corrects && random() < 0.05 && !(isCutShort && correctedAt >= live.length);
      if (isWrongAtFirst) send(at, { ...label, label: (row.label + 1) % row.probs.length });
      send(isWrongAtFirst ? correctedAt : at, label);
    }
    for (const label of due[id] ?? []) classifier.observe(label);
  }
  if (!isCutShort) for (const label of due.slice(live.length).flat()) classifier.observe(label);
  const summary = classifier.summary();
  void classifier.close();
  return { summary, answers };
}

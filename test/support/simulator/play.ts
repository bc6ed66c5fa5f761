import { RollingConformalClassifier } from '../../../src/embedded/rolling-conformal-classifier.js';
import type { PredictionInterval, PredictionSet } from '../../../src/records/records.js';
import type { Summary } from '../../../src/records/summary.js';
import type { ForecastRow } from '../forecasts.js';
import { confidenceOf, type Row, randomFor } from '../rows.js';
import { doubtedIn } from './reviewers.js';
import { DELAYS, isTopClass, labellingOf, type Scenario, type Tagged } from './scenario.js';

/** One model's answer to one event, beside the truth. */
export interface Answered extends Row {
  answer: PredictionSet;
}

export interface TaggedAnswer extends Tagged {
  answer: PredictionSet;
}

export interface NumberAnswer extends ForecastRow {
  answer: PredictionInterval;
}

export interface Played {
  /** Whether the live model's labels were found to depend on its sets. */
  wereLabelsDoubted: boolean;
  /** Whether an event of a model is in no figure, because its label could not be trusted. */
  isDoubted(model: string, event: number): boolean;
  numbers: NumberAnswer[];
  summary: Summary;
  answers: Map<string, Answered[]>;
  tagged: TaggedAnswer[];
}

/** Runs the scenario through the library, as its users would. */
export function play(scenario: Scenario): Played {
  const { seed, labelling, delay, corrects, isCutShort, options, rows, topK } = scenario;
  const classifier = new RollingConformalClassifier(options);
  const random = randomFor(`labels ${seed}`);
  const { chance, givesRates, needsDecisions } = labellingOf(labelling);
  const answers = new Map(Array.from(rows.keys(), (model): [string, Answered[]] => [model, []]));
  const [live] = rows.values();
  const due: { id: number | string; label: number | number[]; sampleRate?: number }[][] = [];
  const send = (at: number, label: (typeof due)[0][0]): void => {
    due[at] = [...(due[at] ?? []), label];
  };
  /** Its first label may be a wrong one. */
  const labelBy = (
    rate: number,
    at: number,
    { wrong, ...given }: (typeof due)[0][0] & { wrong: number | number[] },
  ): void => {
    if (random() >= rate) return;
    const labelledAt = at + DELAYS[delay](at, random);
    const label = { ...given, sampleRate: givesRates && rate };
    const correctedAt = labelledAt + Math.floor(2000 * random());
    const isWrongAtFirst = corrects && random() < 0.05 && !(isCutShort && correctedAt >= live.length);
    if (isWrongAtFirst) send(labelledAt, { ...label, label: wrong });
    send(isWrongAtFirst ? correctedAt : labelledAt, label);
  };
  const tagged: TaggedAnswer[] = [];
  const numbers: NumberAnswer[] = [];
  for (const [id, row] of live.entries()) {
    const [set] = Array.from(rows, ([model, { [id]: own }]) => {
      const probs = topK && model === 'live' ? likeliest(own.probs, topK) : own.probs;
      const answer = withColumns(classifier.predict({ id, model, probs, group: own.group }));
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
      isCovered: set.set.includes(row.label),
    });
    labelBy(rate, id, { id, label: row.label, wrong: (row.label + 1) % row.probs.length });
    if (id < scenario.tagged.length) {
      const { probs, group, label } = scenario.tagged[id];
      const answer = classifier.predict({ id: `tags ${id}`, model: 'tagger', probs, group });
      tagged.push({ probs, group, label, answer });
      const event = {
        progress,
        set: answer,
        confidence: Math.max(...probs),
        group,
        isWrong: false,
        isCovered: true,
      };
      const wrong = label.length > 0 && id % 2 === 0 ? [] : [0, 5];
      labelBy(needsDecisions ? 0.2 : chance(event), id, { id: `tags ${id}`, label, wrong });
    }
    if (id < scenario.numbers.length) {
      const { label, ...forecast } = scenario.numbers[id];
      const answer = classifier.pipeline.process({
        ...forecast,
        id: `eta ${id}`,
        model: 'eta',
      }) as PredictionInterval;
      numbers.push({ ...forecast, label, answer });
      // Its chance goes by the group, the time and the live model's event, which says nothing more of its error.
      labelBy(needsDecisions ? 0.2 : rate, id, { id: `eta ${id}`, label, wrong: 60 * label });
    }
    for (const label of due[id] ?? []) classifier.observe(label);
  }
  if (!isCutShort) for (const label of due.slice(live.length).flat()) classifier.observe(label);
  const summary = classifier.summary();
  void classifier.close();
  const isDoubted = (model: string, event: number): boolean => doubtedIn(classifier, model)(event);
  const wereLabelsDoubted = live.some((_, event) => isDoubted('live', event));
  return { summary, answers, tagged, numbers, isDoubted, wereLabelsDoubted };
}

function likeliest(probs: number[], count: number): Record<string, number> {
  return Object.fromEntries([...probs.entries()].sort((a, b) => b[1] - a[1]).slice(0, count));
}

/** A class that has a name is named after its column. */
function withColumns(answer: PredictionSet): PredictionSet {
  for (const each of [answer, ...(answer.more ?? [])]) each.set = each.set.map(Number);
  return answer;
}

import { hashId } from '../../src/conformal/draw.js';
import { SetSelector } from '../../src/conformal/sets/sets.js';
import { RollingWindow } from '../../src/conformal/window/window.js';
import type { PipelineOptions } from '../../src/records/options.js';
import { resolveSettings, type Settings } from '../../src/records/settings.js';
import { EventScorer } from '../../src/tasks/classification/event-scorer.js';
import { confidenceOf, type Row } from '../../test/support/rows.js';
import { type Method, sum, WARM_UP } from '../../test/support/simulate.js';

/** The step that Gibbs and Candès use. */
const ACI_STEP = 0.005;
/** Their steps for DtACI, and the length of the stretch that it is tuned for. */
const DTACI_STEPS = [0.001, 0.002, 0.004, 0.008, 0.016, 0.032, 0.064, 0.128];
const DTACI_STRETCH = 500;

/** What the baselines share with Coverset: its scores, draws and set rule. */
export class Kernel {
  readonly settings: Settings;
  readonly window: RollingWindow;
  private readonly events: EventScorer;
  private readonly selector: SetSelector;

  constructor(options: PipelineOptions) {
    this.settings = resolveSettings(options);
    this.window = new RollingWindow(this.settings.window);
    this.events = new EventScorer(this.settings);
    this.selector = new SetSelector(this.settings);
  }

  score(event: number, { probs, label }: Row): number {
    return this.events.score(Float64Array.from(probs), label, this.u(event));
  }

  set(event: number, { probs }: Row, threshold: number): number[] {
    this.selector.start(Float64Array.from(probs));
    return this.selector.leadingColumns(this.selector.sizeAt(threshold, this.u(event)));
  }

  thresholdAt(level: number): number {
    if (level * (this.window.size + 1) < 1) return Infinity;
    return level >= 1 ? -1 : this.window.cappedThreshold(level);
  }

  private u(event: number): number {
    return this.events.uForId(hashId(String(event)));
  }
}

/** Split conformal prediction, calibrated once on the first events. */
export function fixedSplit(options: PipelineOptions): Method {
  const kernel = new Kernel(options);
  const { window, settings } = kernel;
  return {
    predict: (event, row) => kernel.set(event, row, window.threshold(settings.missRates[0])),
    observe: (event, row) => {
      if (event < WARM_UP) window.add(kernel.score(event, row));
    },
  };
}

/** Adaptive conformal inference (Gibbs and Candès 2021) over the same rolling window. */
export function textbookAci(options: PipelineOptions): Method {
  const kernel = new Kernel(options);
  const { window } = kernel;
  const [missRate] = kernel.settings.missRates;
  const missed = new Map<number, boolean>();
  let level = missRate.alpha;
  return {
    predict: (event, row) => {
      const set = kernel.set(event, row, kernel.thresholdAt(level));
      // Sets made before there is a threshold would only wind it up.
      if (!window.isWarming(missRate)) missed.set(event, !set.includes(row.label));
      return set;
    },
    observe: (event, row) => {
      window.add(kernel.score(event, row));
      if (missed.has(event)) level += ACI_STEP * (missRate.alpha - Number(missed.get(event)));
    },
  };
}

/**
 * Dynamically tuned ACI (Gibbs and Candès 2024): one ACI for each step, averaged by how well each has lately
 * tracked the level at which a set would just have covered.
 */
export function dtAci(options: PipelineOptions): Method {
  const kernel = new Kernel(options);
  const { window } = kernel;
  const [missRate] = kernel.settings.missRates;
  const { alpha } = missRate;
  const experts = DTACI_STEPS.map((step) => ({ step, level: alpha, weight: 1 / DTACI_STEPS.length }));
  const mixing = 1 / (2 * DTACI_STRETCH);
  const learningRate =
    Math.sqrt((3 * (Math.log(experts.length * DTACI_STRETCH) + 2)) / DTACI_STRETCH) / (alpha * (1 - alpha));
  const coveringLevels = new Map<number, number>();
  return {
    predict: (event, row) => {
      // Kept for when the label comes. The set rule holds the top class at any level.
      const isTopClass = row.probs[row.label] === confidenceOf(row);
      if (!window.isWarming(missRate))
        coveringLevels.set(event, isTopClass ? 1 : window.pValue(kernel.score(event, row)));
      return kernel.set(
        event,
        row,
        kernel.thresholdAt(sum(experts.map(({ level, weight }) => level * weight))),
      );
    },
    observe: (event, row) => {
      window.add(kernel.score(event, row));
      const covering = coveringLevels.get(event);
      if (covering === undefined) return;
      for (const expert of experts) {
        const gap = covering - expert.level;
        expert.weight *= Math.exp(-learningRate * (alpha * gap - Math.min(0, gap)));
        expert.level += expert.step * (alpha - Number(gap < 0));
      }
      const total = sum(experts.map(({ weight }) => weight));
      for (const expert of experts)
        expert.weight = ((1 - mixing) * expert.weight) / total + mixing / experts.length;
    },
  };
}

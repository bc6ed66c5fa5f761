import type { KeptTicket } from '../../codec/tickets.js';
import type { AnyTruth, Fit, HeldOutScore, Judgement, Ticket } from '../../records/events.js';
import { profileOf } from '../../records/profile.js';
import type { UncheckedRecord } from '../../records/record-reader.js';
import type { IntervalAtAlpha, PredictionInterval } from '../../records/records.js';
import type { Settings } from '../../records/settings.js';
import type { RecentForecast } from '../../records/summary.js';
import type { ModelView, Thresholds } from '../../records/thresholds.js';
import { stratumFor } from '../stratum-for.js';
import type { Task } from '../task.js';
import { ERROR, EXCESSES, HALF_WIDTH, HIGH, LABEL, LOW, NOTES, PREDICTION } from './details.js';
import { Forecast, readNumber } from './forecast.js';
import { LEVELS, type Reach } from './interval-learner.js';

/** Errors are cut to this, so that no sum or product of them overflows. */
const LARGEST_ERROR = 1e150;
/** A forecast does not say how sure it is in any way that is free of its unit. */
const CONFIDENCE = 0.5;
/** The ledger tells apart ranges that are this many times narrower or wider than the model's usual one. */
const UNUSUAL = 1.25;

/** The half of its intervals that a label fell in, so that a miss is below or above. */
const BELOW = ['below'];
const ABOVE = ['above'];
const NO_NOTES: readonly number[] = [];

const finiteOrNull = (bound: number): number | null => (Number.isFinite(bound) ? bound : null);

/** A number for each event, and an interval as the answer. */
export class Regression implements Task<Forecast, PredictionInterval> {
  private readonly hasLower: boolean;
  private readonly hasUpper: boolean;
  /** The places of the alphas, from the narrowest interval to the widest. */
  private readonly loosestFirst: number[];

  constructor(private readonly settings: Settings) {
    const { sides, missRates } = settings;
    this.hasLower = sides !== 'upper';
    this.hasUpper = sides !== 'lower';
    this.loosestFirst = [...missRates.keys()].sort((a, b) => missRates[b].alpha - missRates[a].alpha);
  }

  readPrediction(record: UncheckedRecord): Forecast {
    return Forecast.read(record);
  }

  /** Text stays as it is, in case it is another model's class. */
  readLabel(label: unknown): AnyTruth {
    const number = readNumber(label, 'label');
    return typeof label === 'number' ? number : String(label);
  }

  assess(): number {
    return CONFIDENCE;
  }

  answer(ticket: Ticket<Forecast>, calibration: ModelView): PredictionInterval {
    const { id, model, body } = ticket;
    const { missRates, record } = this.settings;
    const stratum = stratumFor(ticket, calibration);
    const current = calibration.thresholdsOf(stratum, ticket.sequence - 1);
    const reach = current.learnt as Reach | undefined;
    const bounds = this.boundsOf(body, current);
    const answer: PredictionInterval = {
      id,
      model,
      interval: [finiteOrNull(bounds[0]), finiteOrNull(bounds[1])],
      alpha: missRates[0].alpha,
      calibrationCount: stratum.window.size,
      status: current.statuses[0],
      settings: record.id,
    };
    if (missRates.length > 1) answer.more = this.more(bounds, current);
    body.bounds = bounds;
    body.notes = reach?.notes ?? NO_NOTES;
    ticket.size = bounds[1] - bounds[0];
    ticket.profile = profileOf(sizeKindOf(body.halfWidth, reach?.usualHalfWidth), 0, current.relativeLevel);
    ticket.effectiveCount = Math.floor(stratum.window.effectiveCount);
    return answer;
  }

  judge(ticket: KeptTicket, truth: AnyTruth): Judgement {
    const forecast = Forecast.from(ticket.body);
    const { prediction, halfWidth, bounds, notes } = forecast;
    const label = readNumber(truth, 'label');
    const details = new Array<number>(NOTES + notes.length);
    details[ERROR] = errorOf(forecast, label);
    details[HALF_WIDTH] = halfWidth;
    details[LABEL] = label;
    details[PREDICTION] = prediction;
    details[LOW] = bounds[0];
    details[HIGH] = bounds[1];
    for (let i = 0; i < notes.length; i++) details[NOTES + i] = notes[i];
    const losses = new Array<number>(bounds.length / 2);
    const sizes = new Array<number>(losses.length);
    let [low, high] = [-Infinity, Infinity];
    for (let at = 0; at < losses.length; at++) {
      const below = Number(label < bounds[2 * at]);
      const above = Number(label > bounds[2 * at + 1]);
      losses[at] = below + above;
      sizes[at] = bounds[2 * at + 1] - bounds[2 * at];
      low = Math.max(low, bounds[2 * at]);
      high = Math.min(high, bounds[2 * at + 1]);
      if (notes.length === 0) continue;
      details[EXCESSES + 2 * at] = below - notes[LEVELS + 2 * at];
      details[EXCESSES + 2 * at + 1] = above - notes[LEVELS + 2 * at + 1];
    }
    return {
      scores: [this.scoreOf(forecast, label)],
      truths: label < low / 2 + high / 2 ? BELOW : ABOVE,
      losses,
      sizes,
      levels: ticket.recipe.alphas,
      isGuessRight: false,
      isAlwaysCovered: false,
      fit: [prediction, 0, label, 0],
      details,
    };
  }

  fitOf({ prediction }: Forecast, truth: AnyTruth): Fit {
    return [prediction, 0, readNumber(truth, 'label'), 0];
  }

  holdOut({ model, group, sampleRate = 1, body }: Ticket<Forecast>, truth: AnyTruth): HeldOutScore {
    const label = readNumber(truth, 'label');
    const details = [errorOf(body, label), body.halfWidth];
    return { model, group, scores: [this.scoreOf(body, label)], truths: [], weight: 1 / sampleRate, details };
  }

  /** How far the label lies outside the model's own range: the absolute error, or the score of Romano et al. 2019. */
  private scoreOf({ lower, upper }: Forecast, label: number): number {
    const score = Math.max(
      this.hasLower ? lower - label : -Infinity,
      this.hasUpper ? label - upper : -Infinity,
    );
    return limited(score);
  }

  private boundsOf(forecast: Forecast, current: Thresholds): number[] {
    const { floor = -Infinity, ceiling = Infinity } = this.settings;
    const bounds = new Array<number>(2 * this.loosestFirst.length);
    let [lowest, highest] = [Infinity, -Infinity];
    for (const at of this.loosestFirst) {
      let low = this.hasLower ? -beyond(-forecast.lower, marginOf(forecast, current, 2 * at)) : -Infinity;
      let high = this.hasUpper ? beyond(forecast.upper, marginOf(forecast, current, 2 * at + 1)) : Infinity;
      // Margins below 0 can take more from a narrow range than it has.
      if (low > high) low = high = low / 2 + high / 2;
      // A stricter alpha's interval holds a looser one's.
      lowest = Math.min(lowest, low);
      highest = Math.max(highest, high);
      // Adding 0 turns -0 into 0.
      bounds[2 * at] = Math.min(Math.max(lowest, floor), ceiling) + 0;
      bounds[2 * at + 1] = Math.max(Math.min(highest, ceiling), floor) + 0;
    }
    return bounds;
  }

  private more(bounds: readonly number[], { statuses }: Thresholds): IntervalAtAlpha[] {
    return this.settings.missRates.slice(1).map(({ alpha }, i) => ({
      alpha,
      interval: [finiteOrNull(bounds[2 * i + 2]), finiteOrNull(bounds[2 * i + 3])],
      status: statuses[i + 1],
    }));
  }
}

export function describeForecast(details: readonly number[]): Omit<RecentForecast, 'group'> {
  const interval: RecentForecast['interval'] = [finiteOrNull(details[LOW]), finiteOrNull(details[HIGH])];
  return { prediction: details[PREDICTION], interval, label: details[LABEL] };
}

const limited = (error: number): number => Math.min(Math.max(error, -LARGEST_ERROR), LARGEST_ERROR);

function errorOf({ middle }: Forecast, label: number): number {
  return limited(label - middle);
}

/** How far beyond the model's own bound an end lies. `end` counts the lower and upper ends of the alphas in turn. */
function marginOf({ halfWidth }: Forecast, { thresholds, learnt }: Thresholds, end: number): number {
  const reach = learnt as Reach | undefined;
  const plain = thresholds[end >> 1];
  if (!reach || plain === Infinity || Number.isNaN(reach.thresholds[end])) return plain;
  const shift = end % 2 === 0 ? -reach.shift : reach.shift;
  return Math.min(shift + reach.stretch * (halfWidth + reach.thresholds[end]) - halfWidth, reach.furthest);
}

/** A sum that was rounded could leave out the very label whose error is the margin, so it is rounded outwards. */
function beyond(bound: number, margin: number): number {
  if (Math.fround(margin) === margin && Math.fround(bound) === bound) return bound + margin;
  return margin === 0 ? bound : bound + margin + 4 * Number.EPSILON * (Math.abs(bound) + Math.abs(margin));
}

function sizeKindOf(halfWidth: number, usual = 0): number {
  if (usual === 0) return 3;
  return halfWidth * UNUSUAL < usual ? 2 : halfWidth > usual * UNUSUAL ? 4 : 3;
}

import { RecentQuantiles } from '../calibrate/statistics/recent-quantiles.js';
import type { Answer, ClassName, IntervalAtAlpha, SetStatus } from '../records/records.js';
import type { Quantiles } from '../records/summary.js';

const RECENT_SETS = 8;
const RECENT_REFUSALS = 8;
const SHOWN_CLASSES = 8;
const SHOWN_REASON_LENGTH = 400;
const RATE_SECONDS = 5;
const LATENCY_SAMPLES_PER_SECOND = 100;

export interface RecentSet {
  id: string;
  model: string;
  status: SetStatus;
  size: number;
  likeliest: ClassName[];
  interval?: IntervalAtAlpha['interval'];
}

export interface RecentRefusal {
  reason: string;
  /** Where the record lay, such as `labels[2]@17`. */
  source: string;
  atMs: number;
}

export interface InstanceFigures {
  answered: number;
  refused: number;
  setsPerSecond: number;
  latencyMs: Quantiles | null;
  lag: { stage: string; records: number }[];
  /** How old the input is that some stage, on any instance, has yet to take in. It is known to within about 20 s. */
  behindMs: number | null;
  /** Newest first, like the refusals. */
  recentSets: RecentSet[];
  recentRefusals: RecentRefusal[];
}

function describeAnswer(answer: Answer): RecentSet {
  const { id, model, status } = answer;
  if ('interval' in answer) return { id, model, status, size: 0, likeliest: [], interval: answer.interval };
  return { id, model, status, size: answer.set.length, likeliest: answer.set.slice(0, SHOWN_CLASSES) };
}

/** This process's own figures. The stages feed it once per batch. */
export class InstanceStats {
  private answeredCount = 0;
  private refusedCount = 0;
  private readonly answeredBySecond = new Map<number, number>();
  private readonly latenciesMs = new RecentQuantiles();
  private setsUntilSample = 0;
  private readonly lags = new Map<string, number>();
  private completeUntilMs: number | undefined;
  private sets: Answer[] = [];
  private refusals: RecentRefusal[] = [];

  constructor(private readonly now: () => number = Date.now) {}

  answered(sets: readonly Answer[], latenciesMs: readonly number[]): void {
    this.answeredCount += sets.length;
    this.sets = [...this.sets, ...sets.slice(-RECENT_SETS)].slice(-RECENT_SETS);

    const second = Math.floor(this.now() / 1000);
    const thisSecond = (this.answeredBySecond.get(second) ?? 0) + sets.length;
    this.answeredBySecond.set(second, thisSecond);
    for (const past of this.answeredBySecond.keys()) {
      if (past < second - RATE_SECONDS) this.answeredBySecond.delete(past);
    }

    // The stride runs on across batches, so that a large batch weighs more than a small one.
    const rate = Math.max(thisSecond, this.answeredBySecond.get(second - 1) ?? 0);
    const stride = Math.max(1, Math.ceil(rate / LATENCY_SAMPLES_PER_SECOND));
    let next = Math.min(this.setsUntilSample, stride - 1);
    for (; next < latenciesMs.length; next += stride) this.latenciesMs.add(Math.max(0, latenciesMs[next]));
    this.setsUntilSample = next - latenciesMs.length;
  }

  refused({ reason, source }: Omit<RecentRefusal, 'atMs'>): void {
    this.refusedCount++;
    const refusal = { reason: reason.slice(0, SHOWN_REASON_LENGTH), source, atMs: this.now() };
    this.refusals = [refusal, ...this.refusals.slice(0, RECENT_REFUSALS - 1)];
  }

  setLag(stage: string, records: number): void {
    this.lags.set(stage, records);
  }

  setCompleteUntil(timeMs: number | undefined): void {
    this.completeUntilMs = timeMs;
  }

  read(): InstanceFigures {
    const second = Math.floor(this.now() / 1000);
    let lately = 0;
    for (let ago = 1; ago <= RATE_SECONDS; ago++) lately += this.answeredBySecond.get(second - ago) ?? 0;
    return {
      answered: this.answeredCount,
      refused: this.refusedCount,
      setsPerSecond: lately / RATE_SECONDS,
      latencyMs: this.latenciesMs.read(),
      lag: Array.from(this.lags, ([stage, records]) => ({ stage, records })),
      behindMs: this.completeUntilMs === undefined ? null : Math.max(0, this.now() - this.completeUntilMs),
      recentSets: this.sets.toReversed().map(describeAnswer),
      recentRefusals: this.refusals,
    };
  }
}

import type { Alert } from './alert.js';
import type { Stratifier, TaskName } from './options.js';
import { quote } from './read-fields.js';
import type { DecisionStatus, IntervalAtAlpha, SetStatus } from './records.js';
import type { SettingsRecord } from './settings-record.js';
import type { Counters } from './tally.js';

export function isOpen(alert: Alert): boolean {
  return alert.endedAtLabel === undefined;
}

export interface Quantiles {
  p50: number;
  p90: number;
  p99: number;
}

/** Judged sets, each weighted by one over its chance of being labelled. */
export interface Judged {
  labelled: number;
  /** How many predictions they stand for. */
  weight: number;
  coverage: number;
  /** The ends of the 95% interval for the coverage. */
  low: number;
  high: number;
  meanSetSize: number;
  /** On a model's `total` and `recent`: how many predictions the period has, less those that await their labels. */
  predictions?: number;
  /**
   * Only where the labels were skewed, and weighted to match the traffic, or left out some of it. `coverage` is then for
   * the events that labels speak for, and the interval allows the others to be all covered or all missed.
   */
  skew?: {
    /** The share of the predictions that no labels speak for. */
    unverifiedShare: number;
    /** The same labels with only their sample rates, as a count of the topics would give them. */
    labelledWeight: number;
    labelledCoverage: number;
  };
}

/** With more of the traffic unverified than this, coverage is shown only as an interval. */
export const MOST_UNVERIFIED_SHARE = 0.01;

/** Null where the labels support only an interval. */
export function supportedCoverage(judged: Judged | null): number | null {
  return judged && (judged.skew?.unverifiedShare ?? 0) <= MOST_UNVERIFIED_SHARE ? judged.coverage : null;
}

export function isWeighted({ weight, labelled }: Judged): boolean {
  return Math.abs(weight - labelled) > 1e-6 * labelled;
}

export interface LabelSums {
  labelled: number;
  weight: number;
  coveredWeight: number;
}

/** How often it was wrong to act on an answer, as far as the labels show. */
export interface ErrorFigures {
  labelled: number;
  error: number;
  /** The ends of its 95% interval. */
  low: number;
  high: number;
}

export interface ActedOn {
  /** Of all predictions, and of those of the model's recent period. */
  share: number | null;
  recentShare: number | null;
  /** For the same two periods. Null until one has had a label. */
  total: ErrorFigures | null;
  recent: ErrorFigures | null;
  /** One of the two is null because no labels speak for some of those events. */
  withheld?: true;
}

/** Since `maxError` was last changed. */
export interface DecisionFigures extends ActedOn {
  maxError: number;
  auditRate: number;
  status: DecisionStatus;
  /** The lowest confidence that is decided now. Null while none is. */
  confidence: number | null;
  decided: number;
  audited: number;
  /** Whether the error is judged on audits alone, because decided events do not get labels as audits do. */
  auditsOnly: boolean;
  /** Labels of decided events that counted for nothing on that account. */
  ignoredLabels: number;
  /** Up to three true classes of which a large share is decided as another. `maxError` bounds only all classes together. */
  wronglyDecided: (Omit<ShortClass, 'coverage'> & { share: number })[];
}

export const VERDICTS = ['failing', 'watch', 'warming', 'unchecked', 'on-target'] as const;

/** From worst to best. */
export type Verdict = (typeof VERDICTS)[number];

/** No verdict is better than `unchecked` until this many sets, warming ones aside, have met their label. */
export const FEWEST_CHECKED_LABELS = 100;

/** A share, which stands in the place of `coverage`, over each period. Null until it has had a label. */
export type Share = Record<'total' | 'recent', Judged | null>;

/** The sets that were made at one alpha. */
export interface AlphaBrief {
  alpha: number;
  /** Null until a label has joined. */
  total: Judged | null;
  /** The latest predictions whose labels are due, back to about a thousand labels. */
  recent: Judged | null;
  /** How many of the labels were for warming sets. */
  warmingLabels: number;
  /** Only for tags. Each is a mean over events: those that have a true tag, and those whose set is not empty. */
  recall?: Share;
  precision?: Share;
}

/** A class with its last 200 to 400 labels. */
export interface ShortClass {
  /** Its first 100 characters. */
  name: string;
  coverage: number;
  labelled: number;
}

/** Figures are for the first alpha. With `by`, the thresholds are those of a pooled window that makes no sets. */
export interface ModelBrief extends AlphaBrief {
  model: string;
  task: TaskName;
  /** On the `recent` labels and the open alerts. */
  verdict: Verdict;
  /** Why it needs a look, where no alert says so. */
  concern: string | null;
  /** Up to three that are clearly covered far less than the target. Only `by: 'class'` promises otherwise. */
  shortClasses: ShortClass[];
  status: SetStatus;
  /** Only in a replay's report: it was idle for so long that its windows were dropped. */
  forgotten?: true;
  predictions: number;
  warmingSets: number;
  /** Over all predictions, labelled or not. For numbers it is the width, of the intervals that have both ends. */
  meanSetSize: number | null;
  /** Only for numbers: the shares of labels beyond each end since the start. Null unless labels stand for the traffic. */
  misses?: { below: number; above: number } | null;
  /** The second and later alphas. `coverage` is since the start. */
  more: (AlphaBrief & { coverage: number | null })[];
  /** Alphas that are no longer promised, with the sets that were made at them. */
  earlier: AlphaBrief[];
  /** Each event's first label, as it came, and what corrections and retractions have added or taken since. */
  firstLabels: LabelSums;
  amended: LabelSums;
  /** The share of its predictions that have a label, and how many are too young for one, and so in no figure. */
  checkedShare: number | null;
  awaited: number;
  /** What the figures take of the events that have no label. Null where those are few. */
  assumption: string | null;
  /** The share of its recent traffic that no labels speak for, and what to do about that. */
  unverifiedShare: number;
  advice: string | null;
  /** An estimate, for the sets made since the newest that has a label. Null if none wait, or nothing supports one. */
  estimatedCoverage: number | null;
  /** The sets of one class. Alpha does not bound their error. */
  singleClass: ActedOn;
  /** Null without `maxError`. */
  decisions: DecisionFigures | null;
  unlistedLabels: number;
  /** The latest of them. */
  unlistedLabelExample: string | null;
  lastLabelAtMs: number | null;
  /** About when it last had a prediction or a label. */
  activeAtMs: number;
  calibrationCount: number;
  /** Null when infinite. */
  threshold: number | null;
  /** What the threshold would be without the guard and the weights from the traffic. */
  plainThreshold: number | null;
}

/** A run of labels. `atLabel`, the time and the thresholds are as of its last. */
export interface HistoryPoint {
  atLabel: number;
  timeMs: number;
  labelled: number;
  /** How many of them were for warming sets. */
  warmingLabels: number;
  weight: number;
  /** How many unweighted labels would tell as much. */
  effectiveLabels: number;
  alpha: number;
  coverage: number;
  meanSetSize: number;
  threshold: number | null;
  plainThreshold: number | null;
  /** It lies around an alert or a sudden fall, and is spared from merging. */
  closeUp?: true;
}

export interface BreakdownFigures {
  /** Null for the row that pools all names past the limit. */
  name: string | null;
  total: Judged;
  /** Its own last 200 labels or more. Either interval runs from 0 to 1 where labels do not stand for the traffic. */
  recent: Judged;
  /** Only where `classAlpha` gives it a target of its own. */
  alpha?: number;
  /** For a tag, whose coverage is its recall, and by class: how often it was true when it was in the set. */
  precision?: Record<'total' | 'recent', Judged>;
  /** Only where `by` gives it a window of its own. */
  status?: SetStatus;
  threshold?: number | null;
}

export interface AlphaDetail {
  /** Why the history and the rows describe only the labelled events, and not the traffic. */
  withheld: string | null;
  /** Oldest first. Older points span more labels. It leaves out an earlier time of skewed labels. */
  history: HistoryPoint[];
  /** Each breakdown has the lowest total coverage first. */
  byClass: BreakdownFigures[];
  byGroup: BreakdownFigures[];
  bySetSize: BreakdownFigures[];
}

/** A labelled event of a model of numbers, with its interval at the first alpha. */
export interface RecentForecast extends Pick<IntervalAtAlpha, 'interval'> {
  prediction: number;
  label: number;
  group?: string;
}

export interface ModelDetail extends AlphaDetail {
  /** Only for numbers: the latest to get their labels, in the order of their predictions. */
  forecasts?: RecentForecast[];
  /** The options that its sets are made under now. Null where detail was not asked for. */
  settings: SettingsRecord | null;
  /** For each alpha of `more`, and then of `earlier`. */
  otherAlphas: (AlphaDetail & { alpha: number })[];
  /** All predictions. `to` is inclusive, and null for no limit. */
  setSizes: { from: number; to: number | null; count: number }[];
  /** The finite scores in the window. `to` is exclusive, and null for no limit. */
  scores: { from: number; to: number | null; share: number }[];
}

export const NO_DETAIL: ModelDetail = {
  settings: null,
  withheld: null,
  history: [],
  byClass: [],
  byGroup: [],
  bySetSize: [],
  otherAlphas: [],
  setSizes: [],
  scores: [],
};

/** Picks the models whose detail is wanted. The first has the worst verdict. */
export type DetailFilter = (model: ModelBrief, place: number) => boolean;

export type ModelSummary = ModelBrief & ModelDetail;

export interface ComparedModel extends Pick<Judged, 'coverage' | 'low' | 'high' | 'meanSetSize'> {
  model: string;
  /** Would-be decisions that were held back for an audit count as decided. */
  decidedShare: number;
  decisionError: ErrorFigures | null;
}

/** Two models on the ids that both answered, each at its own first alpha. */
export interface Comparison {
  names: string[];
  labelled: number;
  /** Empty where the labels do not stand for those ids, and `withheld` then says so. */
  models: ComparedModel[];
  withheld: string | null;
  /** Null unless the evidence is clear. */
  better: { model: string; reason: string } | null;
}

/** Totals since the start, warming sets included. */
export interface Summary<Model extends ModelBrief = ModelSummary> {
  predictions: number;
  labelled: number;
  refused: number;
  /** Null until a label has joined, and while too much of the traffic is unverified. */
  coverage: number | null;
  meanSetSize: number | null;
  alpha: number;
  by: Stratifier | null;
  counters: Counters & { unlistedLabels: number; withdrawnUnlistedLabels: number };
  /** From prediction to label, for recent labels. */
  labelDelayMs: Quantiles | null;
  /** Oldest first. */
  alerts: Alert[];
  /** The pair with the most shared events comes first. */
  comparisons: Comparison[];
  modelCount: number;
  /** Worst verdict first, then by name. */
  models: Model[];
}

/** Without history and breakdowns, and with at most 50 models and 50 alerts: the worst and the open first. */
export type BriefSummary = Summary<ModelBrief>;

/** To follow a count of labels that name no listed class. */
export function suchUnlistedAs(models: readonly Pick<ModelSummary, 'unlistedLabelExample'>[]): string {
  const example = models.find((model) => model.unlistedLabelExample !== null)?.unlistedLabelExample;
  return example ? ` (such as ${quote(example)})` : '';
}

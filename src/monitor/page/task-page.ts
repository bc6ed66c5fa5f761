import type { AlphaDetail, BreakdownFigures, ComparedModel, ModelSummary } from '../../records/summary.js';
import type { ShownModel } from '../frame.js';
import type { Child, Fact } from './dom.js';
import type { Period } from './least-covered.js';

export type Term = [term: string, meaning: string];

/** All that the page says of one kind of task alone. The rest of the page speaks through it. */
export interface TaskPage {
  words: {
    /** What a prediction is answered with, such as "set". Its plural takes an s. */
    answer: string;
    /** What a covered answer holds. */
    truth: string;
    size: string;
    sizeUnit: string;
    /** What answers are like during the warm-up. */
    warmUp: string;
    /** Why no answer can reach the target. */
    unreachable: string;
  };
  /** The opening of a report. */
  introduction(): Child;
  terms: Term[];
  /** The rows of each table, under the kind of thing that they are. */
  breakdowns(detail: AlphaDetail): Record<string, BreakdownFigures[]>;
  /** Where the model does far worse than its figure as a whole suggests. */
  shortfall(model: ShownModel): { words: string; reason: string; remedy: string } | undefined;
  advice(model: ShownModel): string | undefined;
  /** Lines about one period, which has labels enough for a figure. */
  facts(model: ShownModel, period: Period): Fact[];
  panels(model: ModelSummary): Child;
  /** For a task whose answers come from no one threshold. It takes the place of the charts of that and of the scores. */
  ownChart?(model: ShownModel): Child;
  /** A heading, and then a cell for each model. */
  comparisonRows(models: ComparedModel[]): Child[][];
}

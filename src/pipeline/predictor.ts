import { SetSelector } from '../conformal/sets.js';
import type { Calibrator } from './calibrator.js';
import { EventScorer } from './event-scorer.js';
import type { Prediction, Ticket } from './events.js';
import { ModelRoster } from './model-roster.js';
import type { ClassName, PredictionSet } from './records.js';
import type { Settings } from './settings.js';

export interface Answer {
  set: PredictionSet;
  ticket: Ticket;
}

/** Answers predictions from the Calibrator's current thresholds. */
export class Predictor {
  private readonly events: EventScorer;
  private readonly selector: SetSelector;
  private readonly roster: ModelRoster;

  constructor(
    private readonly settings: Settings,
    private readonly calibrator: Calibrator,
  ) {
    this.events = new EventScorer(settings);
    this.selector = new SetSelector(settings);
    this.roster = new ModelRoster(settings, calibrator);
  }

  /** Throws a RecordError if the prediction does not fit its model. */
  answer(prediction: Prediction, passed?: unknown): Answer {
    this.roster.admit(prediction);
    const { selector, settings } = this;
    const { id, model, group, row, classes } = prediction;
    const calibration = this.calibrator.calibrationOf(model);
    const { cut, window } = calibration.pooled;
    const u = this.events.u(id);
    selector.start(this.events.tempered(row));
    const sets = cut.thresholds.map((threshold) => selector.leadingColumns(selector.sizeAt(threshold, u)));

    const nameAll = (columns: number[]): ClassName[] =>
      classes ? columns.map((column) => classes.names[column]) : columns.slice();
    const set: PredictionSet = {
      id,
      model,
      set: nameAll(sets[0]),
      alpha: settings.missRates[0].alpha,
      threshold: cut.thresholds[0] < Infinity ? cut.thresholds[0] : null,
      calibrationCount: window.size,
      status: cut.statuses[0],
    };
    if (group !== undefined) set.group = group;
    if (passed != null) set.passed = passed as Record<string, unknown>;

    const ticket: Ticket = {
      id,
      model,
      group,
      row,
      classes,
      named: prediction.named,
      sampleRate: prediction.sampleRate,
      timeMs: prediction.timeMs,
      sets,
      levels: cut.levels,
      levelsKey: settings.levelsKey,
      epoch: calibration.labelled,
      confidence: row[selector.ranking.columns[0]],
      warming: set.status === 'warming',
    };
    return { set, ticket };
  }
}

import { doubtOf } from '../conformal/detectors/label-bias.js';
import { Draw } from '../conformal/draw.js';
import { SetSelector } from '../conformal/sets.js';
import { LIMITS } from '../limits.js';
import { ClassSetMaker } from './calibration/class-set-maker.js';
import {
  byClassName,
  type MadeSets,
  type SetMaker,
  SharedThresholdSetMaker,
} from './calibration/set-maker.js';
import type { Calibrator } from './calibrator.js';
import { EventScorer } from './event-scorer.js';
import type { Prediction, Ticket } from './events.js';
import { ModelRoster } from './model-roster.js';
import type { PredictionSet } from './records.js';
import type { Settings } from './settings.js';

export interface Answer {
  set: PredictionSet;
  ticket: Ticket;
}

/** A model's latest prediction on this Predictor. */
interface Latest {
  sequence: number;
  doubt: number;
  setSize: number;
}

/** Answers predictions from the Calibrator's current thresholds. It only reads the Calibrator. */
export class Predictor {
  private readonly events: EventScorer;
  private readonly selector: SetSelector;
  private readonly maker: SetMaker;
  private readonly roster: ModelRoster;
  private readonly auditDraw: Draw;
  private readonly latest = new Map<string, Latest>();
  private scores = new Float64Array(0);

  constructor(
    private readonly settings: Settings,
    private readonly calibrator: Calibrator,
  ) {
    this.events = new EventScorer(settings);
    this.selector = new SetSelector(settings);
    this.maker = new (settings.by === 'class' ? ClassSetMaker : SharedThresholdSetMaker)(
      settings,
      this.selector,
    );
    this.roster = new ModelRoster(settings, calibrator);
    this.auditDraw = new Draw(settings.seed, 'audit');
  }

  /** Throws a RecordError if the prediction does not fit its model. */
  answer(prediction: Prediction, passed?: unknown): Answer {
    this.roster.admit(prediction);
    const { selector, settings } = this;
    const { id, model, group, row, classes } = prediction;
    const calibration = this.calibrator.calibrationOf(model);
    const u = this.events.u(id);
    const tempered = this.events.tempered(row);
    selector.start(tempered);
    const known = this.latest.get(model);
    // A Lamport clock: it catches up with what other Predictors, and earlier runs, are known to have answered.
    const earlier = Math.max(known?.sequence ?? 0, calibration.predictions);
    const made = this.maker.make(prediction, calibration, { u, tempered, earlier });

    const { set, sets } = made;
    if (group !== undefined) set.group = group;
    if (settings.auditRate > 0 && this.auditDraw.forId(id) < settings.auditRate) set.audit = true;
    if (settings.explain) this.explain(prediction, made, u);
    if (passed != null) set.passed = passed as Record<string, unknown>;

    const doubt = doubtOf(row[selector.ranking.columns[0]]);
    const setSize = sets[0].length;
    const latest = known ?? this.remember(model, { sequence: 0, doubt, setSize });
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
      levels: made.levels,
      levelsKey: settings.levelsKey,
      sequence: earlier + 1,
      effectiveCount: Math.floor(made.effectiveCount),
      doubtRatio: doubt / latest.doubt,
      sizeRatio: (setSize + 1) / (latest.setSize + 1),
      warming: set.status === 'warming',
    };
    latest.sequence = ticket.sequence;
    latest.doubt = doubt;
    latest.setSize = setSize;
    return { set, ticket };
  }

  private explain({ row, classes }: Prediction, { set, cells }: MadeSets, u: number): void {
    if (this.scores.length < row.length) this.scores = new Float64Array(row.length);
    this.selector.scoreAll(u, this.scores);
    const pValues = new Array<number>(row.length);
    for (let column = 0; column < row.length; column++) {
      pValues[column] = (Array.isArray(cells) ? cells[column] : cells).window.pValue(this.scores[column]);
    }
    set.u = u;
    set.pValues = classes ? byClassName(pValues.keys(), classes, (column) => pValues[column]) : pValues;
  }

  private remember(model: string, latest: Latest): Latest {
    if (this.latest.size >= 2 * LIMITS.models) {
      for (const name of this.latest.keys()) if (!this.calibrator.models.has(name)) this.latest.delete(name);
    }
    this.latest.set(model, latest);
    return latest;
  }
}

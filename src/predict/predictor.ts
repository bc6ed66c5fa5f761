import { Draw } from '../conformal/draw.js';
import { isWouldBeDecision, type Ticket } from '../records/events.js';
import { withConfidence } from '../records/profile.js';
import { USUAL_AUDIT_RATE } from '../records/settings.js';
import type { CalibratorView } from '../records/thresholds.js';
import { Tasks } from '../tasks/index.js';
import type { Answer, Prediction } from '../tasks/task.js';
import { decide } from './decide.js';
import { ModelRoster } from './model-roster.js';

/** Answers predictions from the Calibrator's current thresholds, and under its settings. It only reads it. */
export class Predictor {
  /** They read the tickets that it answers. */
  readonly tasks: Tasks;
  private readonly roster: ModelRoster;
  private readonly auditDraw: Draw;

  constructor(private readonly calibrator: CalibratorView) {
    this.tasks = new Tasks(calibrator.settings);
    this.roster = new ModelRoster(calibrator);
    this.auditDraw = new Draw(calibrator.settings.seed, 'audit');
  }

  /** Fills in the ticket. Throws a RecordError if the prediction does not fit its model. */
  answer(ticket: Ticket<Prediction>, passed?: unknown): Answer {
    const { model, group } = ticket;
    const task = this.tasks.of(model);
    const calibration = this.calibrator.calibrationOf(model);
    const { settings, decider, needsAudits } = calibration;
    const auditRate = needsAudits ? Math.max(settings.auditRate, USUAL_AUDIT_RATE) : settings.auditRate;
    const latest = this.roster.admit(ticket, calibration);
    ticket.confidence = task.assess(ticket);
    // A Lamport clock: it catches up with what other Predictors, and earlier runs, are known to have answered.
    ticket.sequence = Math.max(latest.sequence, calibration.predictions) + 1;
    const isDrawn = auditRate > 0 && this.auditDraw.forId(ticket.idHash) < auditRate;
    let undecided = decider && decide(ticket, decider, auditRate, isDrawn);
    const answer = task.answer(ticket, calibration);
    if (decider && ticket.handling === 'undecided' && (undecided ?? 'audit') === 'audit')
      undecided = 'unsure';
    if (group !== undefined) answer.group = group;
    if (decider && 'set' in answer) {
      answer.decision = undecided ? null : task.decisionOf?.(answer);
      if (undecided) answer.undecided = undecided;
    }
    const auditsAll = auditRate > 0 && (!decider || needsAudits);
    if (isDrawn && (auditsAll || ticket.handling !== 'undecided')) answer.audit = true;
    if (settings.explain) task.explain?.(ticket, calibration, answer);
    if (passed != null) answer.passed = passed as Record<string, unknown>;

    ticket.profile = withConfidence(ticket.profile, ticket.confidence);
    ticket.epoch = calibration.epoch;
    ticket.recipe = settings.recipe;
    ticket.warming = answer.status === 'warming';
    if (auditsAll && 'set' in answer && !ticket.warming && !isWouldBeDecision(ticket))
      ticket.auditWeight = Number(isDrawn) / auditRate;
    latest.sequence = ticket.sequence;
    return answer;
  }
}

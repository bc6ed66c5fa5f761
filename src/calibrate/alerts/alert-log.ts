import { Subject } from 'rxjs';
import type { Alert, AlertCause, AlertKind } from '../../records/alert.js';
import { isOpen } from '../../records/summary.js';
import { figuresAround, KINDS_WITH_FIGURES } from '../figures/alert-figures.js';
import type { Statistics } from '../statistics/statistics.js';
import type { ModelCalibration } from '../windows/model-calibration.js';
import { adviceFor } from './advice.js';

const ENDED_ALERTS_KEPT = 1000;

/** Where the fold has got to. */
export interface Moment {
  labelled: number;
  nowMs: number;
  statistics: Statistics;
  calibrationOf(model: string): ModelCalibration;
}

export interface AlertLogState {
  alerts: Alert[];
  lastId: number;
}

/** The alerts that are open, and the latest of those that have ended. */
export class AlertLog {
  /** Emits a copy of each alert as it begins and as it ends. */
  readonly changes$ = new Subject<Alert>();
  private alerts: Alert[] = [];
  private lastId = 0;
  private readonly open = new Map<AlertKind, Map<string | undefined, Alert>>();

  constructor(private readonly moment: Moment) {}

  /** Oldest first. */
  list(): Alert[] {
    return this.alerts.map((alert) => ({ ...alert }));
  }

  /** The same, with the figures of open alerts brought up to date. */
  listWithLatestFigures(): Alert[] {
    return this.list().map((alert) => (isOpen(alert) ? this.addFigures(alert) : alert));
  }

  /** Begins or ends an alert, unless it already stands that way. */
  set(kind: AlertKind, model: string | undefined, open: boolean, cause: AlertCause = {}): void {
    const alert = this.open.get(kind)?.get(model);
    if (open && !alert) this.begin(kind, model, cause);
    else if (!open && alert) this.end(alert);
  }

  save(): AlertLogState {
    return { alerts: this.list(), lastId: this.lastId };
  }

  restore({ alerts, lastId }: AlertLogState): void {
    this.lastId = lastId;
    for (const alert of alerts) this.keep(alert);
  }

  private begin(kind: AlertKind, model: string | undefined, { reason, decisions }: AlertCause): void {
    const unlisted = this.moment.statistics.models.get(model as string)?.counts.unlistedLabelExample;
    const { task } = this.moment.statistics.settings.forModel(model as string);
    const alert: Alert = {
      id: ++this.lastId,
      kind,
      ...(model === undefined ? {} : { model }),
      message: adviceFor(kind, model, reason ?? unlisted ?? undefined, task),
      atLabel: this.moment.labelled,
      startedAtMs: this.moment.nowMs,
      ...(decisions ? { decisions } : {}),
    };
    if (model !== undefined && KINDS_WITH_FIGURES.includes(kind)) {
      for (const { history } of this.moment.statistics.statisticsOf(model).current) history.keepCloseUp();
    }
    this.keep(this.addFigures(alert));
    this.changes$.next({ ...alert });
  }

  private addFigures(alert: Alert): Alert {
    const { model, kind } = alert;
    if (model === undefined || !KINDS_WITH_FIGURES.includes(kind)) return alert;
    const { current, earlier } = this.moment.statistics.statisticsOf(model);
    // An alert that outlasts a change of alpha is still about the sets that raised it.
    const alphas = [...current, ...earlier.filter(({ alpha }) => alpha === alert.figures?.alpha)];
    const figures = figuresAround(alert, alphas, this.moment.calibrationOf(model));
    return figures ? Object.assign(alert, { figures }) : alert;
  }

  private keep(alert: Alert): void {
    this.alerts.push(alert);
    if (alert.endedAtLabel !== undefined) return;
    this.open.set(alert.kind, (this.open.get(alert.kind) ?? new Map()).set(alert.model, alert));
  }

  private end(alert: Alert): void {
    this.open.get(alert.kind)?.delete(alert.model);
    this.addFigures(alert);
    alert.endedAtLabel = this.moment.labelled;
    alert.endedAtMs = this.moment.nowMs;
    const ended = this.alerts.filter(({ endedAtLabel }) => endedAtLabel !== undefined);
    if (ended.length > ENDED_ALERTS_KEPT) this.alerts = this.alerts.filter((kept) => kept !== ended[0]);
    this.changes$.next({ ...alert });
  }
}

import { Subject } from 'rxjs';
import type { Alert } from './types.js';

/** The alerts that are open, and the latest of those that have ended. */
export class AlertLog {
  /** Emits a copy of each alert as it begins and as it ends. */
  readonly changes$ = new Subject<Alert>();
  private alerts: Alert[] = [];

  /** Oldest first. */
  list(): Alert[] {
    return this.alerts.map((alert) => ({ ...alert }));
  }

  save(): Alert[] {
    return this.list();
  }

  restore(alerts: Alert[]): void {
    this.alerts = alerts;
  }
}

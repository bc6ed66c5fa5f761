import { Subject } from 'rxjs';
import type { WarmStartPart } from '../../../calibrate/calibration-files.js';
import type { CalibratorState } from '../../../calibrate/calibrator.js';
import { Calibrator } from '../../../calibrate/calibrator.js';
import { Rescoring } from '../../../calibrate/rescoring.js';
import { describeReplacement } from '../../../calibrate/warm-start.js';
import type { Alert } from '../../../records/alert.js';
import type { Correction, Outcome } from '../../../records/events.js';
import { quote } from '../../../records/read-fields.js';
import { changedOptions, parseStoredSettings, type Settings } from '../../../records/settings.js';
import type { Command, JoinReport, OutcomeItems } from '../../topics/messages/outcome-batch.js';
import type { Snapshot } from '../../topics/messages/snapshot.js';
import { keyOf, Roster } from './roster.js';

/** New settings that wait for each join partition to score its labelled rows again. */
export interface PendingChange {
  rescoring: Rescoring;
  /** Of the command that asked for it. */
  offset: number;
  donePartitions: Set<number>;
}

export interface Notice {
  level: 'info' | 'warn';
  message: string;
}

/**
 * What the outcome topic amounts to, up to an offset: the Calibrator, under the settings that the topic holds.
 * Settings and resets are messages of that topic too, so every instance applies them at the same place.
 */
export class Fold implements OutcomeItems {
  /** Replaced when the settings change. */
  calibrator: Calibrator;
  pending: PendingChange | undefined;
  /** Of the message in hand, or else of the next one. */
  offset = 0;
  /** The offset after the last change that a restart should not have to make again. */
  changedAtOffset = 0;
  /** How far each join partition had got, by its latest report. */
  readonly joinOffsets = new Map<number, number>();
  readonly roster = new Roster();
  readonly alerts$ = new Subject<Alert>();
  readonly notices$ = new Subject<Notice>();
  /** False in a new deployment, and in one of format 2, until an instance has put its settings in the topic. */
  hasRecordedSettings = false;

  constructor(
    own: Settings,
    private readonly joinPartitions: number,
  ) {
    this.calibrator = this.watched(new Calibrator(own));
  }

  /** Those that the deployment has, or is changing to. */
  get newestSettings(): Settings {
    return (this.pending?.rescoring ?? this.calibrator).settings;
  }

  /** On a new one. A snapshot of format 2 holds no settings, and is read under this instance's own. */
  restore({ state, outcomeOffset, roster }: Snapshot): void {
    this.offset = outcomeOffset;
    this.hasRecordedSettings = state.options !== undefined;
    const settings =
      state.options === undefined ? this.calibrator.settings : parseStoredSettings(state.options);
    this.adopt(new Rescoring(settings, state), state);
    if (roster) this.roster.state = roster;
    if (this.hasRecordedSettings) this.roster.adopt(keyOf(settings.text));
  }

  outcome(outcome: Outcome): void {
    this.calibrator.record(outcome);
    this.pending?.rescoring.record(outcome, this.calibrator.settings);
  }

  correction(correction: Correction): void {
    const rescoring = this.pending?.rescoring;
    this.calibrator.correct(correction, rescoring?.hasMissed(correction.before));
    rescoring?.correct(correction);
  }

  rescored(outcome: Outcome): void {
    this.pending?.rescoring.add(outcome);
  }

  report({ partition, joinOffset, tally, watermarkMs, rescoredFor }: JoinReport): void {
    const { calibrator, pending, joinPartitions } = this;
    this.joinOffsets.set(partition, joinOffset);
    calibrator.absorb(tally);
    if (watermarkMs > 0) calibrator.tick(watermarkMs, partition, joinPartitions);
    if (!pending || rescoredFor !== pending.offset) return;
    if (pending.donePartitions.add(partition).size === joinPartitions) this.change(pending.rescoring);
  }

  warmStart(part: WarmStartPart): void {
    const replaced = this.calibrator.offer(part);
    if (replaced) this.notices$.next({ level: 'info', message: describeReplacement(replaced) });
  }

  command({ beat, options, reset }: Command): void {
    if (beat) this.roster.hear(beat);
    if (options !== undefined && (!beat || beat.options === this.roster.chosen))
      this.propose(parseStoredSettings(options));
    if (reset === undefined) return;
    this.calibrator.reset(reset);
    this.pending?.rescoring.reset(reset);
    this.notices$.next({ level: 'info', message: `The calibration of model ${quote(reset)} was reset.` });
  }

  private propose(settings: Settings): void {
    // Without a snapshot, the next instance would read all before this under its own settings, and disagree.
    if (!this.hasRecordedSettings) this.changedAtOffset = this.offset + 1;
    this.hasRecordedSettings = true;
    this.roster.adopt(keyOf(settings.text));
    if (settings.text === this.newestSettings.text) return;
    const rescoring = new Rescoring(settings, this.calibrator.save(), this.pending?.rescoring);
    if (rescoring.isNeeded) this.pending = { rescoring, offset: this.offset, donePartitions: new Set() };
    else this.change(rescoring);
  }

  private change(rescoring: Rescoring): void {
    const changed = changedOptions(this.calibrator.settings, rescoring.settings);
    this.pending = undefined;
    this.changedAtOffset = this.offset + 1;
    this.adopt(rescoring, this.calibrator.save());
    if (changed)
      this.notices$.next({ level: 'info', message: `The deployment's settings have changed: ${changed}.` });
  }

  private adopt(rescoring: Rescoring, state: CalibratorState): void {
    this.calibrator = this.watched(new Calibrator(rescoring.settings));
    this.calibrator.restore(state);
    const warning = rescoring.fill(this.calibrator);
    if (warning) this.notices$.next({ level: 'warn', message: warning });
  }

  private watched(calibrator: Calibrator): Calibrator {
    calibrator.alerts.changes$.subscribe((alert) => this.alerts$.next(alert));
    return calibrator;
  }
}

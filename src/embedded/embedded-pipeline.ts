import { Subject } from 'rxjs';
import type { WarmStartPart } from '../calibrate/calibration-files.js';
import type { CalibratorState } from '../calibrate/calibrator.js';
import { Calibrator } from '../calibrate/calibrator.js';
import { Rescoring } from '../calibrate/rescoring.js';
import {
  checkFileWidths,
  checkHeldOutWidths,
  describeReplacement,
  describeUnusedWarmStart,
  hasUnusedWarmStart,
  WarmStart,
} from '../calibrate/warm-start.js';
import { RecordError } from '../errors.js';
import { Judge } from '../join/judge.js';
import type { StorePosition } from '../join/store/join-store.js';
import { Predictor } from '../predict/predictor.js';
import type { Alert } from '../records/alert.js';
import type { HeldOutScore } from '../records/events.js';
import { withPassed } from '../records/passed-fields.js';
import { checkIsRecord, hasLabel, hasPrediction, type UncheckedRecord } from '../records/record-reader.js';
import type { Answer, Origin, Refusal } from '../records/records.js';
import type { Settings } from '../records/settings.js';
import { PREDICTIONS_PER_REVIEW, type Tally } from '../records/tally.js';
import { readStateFile, writeStateFile } from '../storage/state-file.js';
import { type JoinOwner, LocalJoin, type Tuning } from './local-join.js';
import type { ClockState, RecordClock } from './record-clock.js';
import { warn, warnOfRefusal } from './warn.js';

export interface NumberedFile {
  /** How many predictions came before it. */
  idsAfter: number;
  /** The digests of its first bytes, by their count. Format 3 kept none. */
  marks: Map<number, string>;
}

/** What a state file holds ahead of its pages. */
interface SavedState extends StorePosition {
  calibrator: CalibratorState;
  clock: ClockState;
  recordsSinceTick: number;
  heldOutRows: number;
  numberedFiles: Map<string, NumberedFile>;
}

/** The three machines in one process. The arrows are calls, so a label takes effect before the next record. */
export class EmbeddedPipeline {
  readonly calibrator: Calibrator;
  /** Each comes once its record is done with, so that a subscriber may call back in. */
  readonly alerts$ = new Subject<Alert>();
  readonly refusals$ = new Subject<Refusal>();
  warn: (message: string) => void = warn;
  passFields: readonly string[] = [];
  /** Saved for `replay`: each file without ids, by its digest. */
  numberedFiles = new Map<string, NumberedFile>();
  private readonly predictor: Predictor;
  private readonly judge: Judge;
  private readonly join: LocalJoin;
  readonly clock: RecordClock;
  private readonly unannounced: Alert[] = [];
  private heldOutRows = 0;
  private unheardRefusals = 0;
  private warmStartUnchecked = false;

  constructor(
    readonly settings: Settings,
    tuning?: Tuning,
  ) {
    this.calibrator = new Calibrator(settings);
    this.calibrator.alerts.changes$.subscribe((alert) => this.unannounced.push(alert));
    this.predictor = new Predictor(this.calibrator);
    this.judge = new Judge(settings, {
      outcome: (outcome) => this.calibrator.record(outcome),
      correction: (correction) => this.calibrator.correct(correction),
    });
    const owner: JoinOwner = {
      pairs: this.judge,
      refuse: (refusal) => this.refuse(refusal),
      tick: (tally, nowMs) => this.tick(tally, nowMs),
    };
    this.join = new LocalJoin(settings.horizonMs, owner, tuning);
    this.clock = this.join.clock;
  }

  /** Reads a record of either kind, or of both. What cannot be read goes to `refusals$`. */
  process(record: unknown, origin?: Origin, wallMs: number = Date.now()): Answer | undefined {
    let set: Answer | undefined;
    try {
      checkIsRecord(record);
      if (hasPrediction(record)) set = this.predict(record, wallMs);
      if (hasLabel(record)) this.observe(record, wallMs, origin);
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      this.refuse({ reason: error.message, origin, record });
      this.join.skipRecord();
    }
    return set;
  }

  /** Ignores any label on the record. Throws a RecordError. */
  predict(given: UncheckedRecord, wallMs: number): Answer {
    const record = withPassed(given, this.passFields);
    const read = this.predictor.tasks.readTicket(record, this.join.timeOf(record, wallMs));
    const set = this.predictor.answer(read, record.passed);
    // The Calibrator acts on the traffic here, so a look at the summary in between changes no set.
    const review = read.sequence % PREDICTIONS_PER_REVIEW === 0 ? () => this.settleCounts() : undefined;
    this.join.addTicket(read, review);
    this.announce();
    return set;
  }

  /** Ignores any probabilities on the record. Throws a RecordError. */
  observe(record: UncheckedRecord, wallMs: number, origin?: Origin): void {
    this.join.addLabel(record, wallMs, origin, this.predictor.tasks.readTruth);
    this.announce();
  }

  refuse(refusal: Refusal): void {
    this.join.joiner.countRefused(refusal.reason);
    if (this.refusals$.observed) this.refusals$.next(refusal);
    else warnOfRefusal(refusal, ++this.unheardRefusals);
  }

  countDeletions(count: number): void {
    this.join.joiner.countDeletions(count);
  }

  /** Counts an error on its way to the caller, if it refuses a record. */
  counted(error: unknown): unknown {
    if (error instanceof RecordError) this.join.joiner.countRefused(error.message);
    return error;
  }

  /** All of the rows count or, if one cannot be read, none. */
  calibrate(rows: Iterable<unknown>): void {
    const warmStart = new WarmStart(this.settings, this.heldOutRows);
    for (const row of rows) {
      try {
        warmStart.add(row);
      } catch (error) {
        if (!(error instanceof RecordError)) throw error;
        throw new RecordError(`calibration row ${warmStart.scores.length + 1}: ${error.message}`);
      }
    }
    this.heldOutRows += warmStart.scores.length;
    this.addHeldOut(warmStart.scores);
    for (const misfit of warmStart.misfits()) this.warn(misfit);
  }

  addHeldOut(scores: readonly HeldOutScore[]): void {
    this.settleCounts();
    checkHeldOutWidths(scores, this.calibrator);
    this.calibrator.addHeldOut(scores);
    this.warmStartUnchecked = true;
  }

  /** Takes a calibration file, which counts once, and replaces the scores of its models if it is new. */
  offer(parts: readonly WarmStartPart[]): void {
    this.settleCounts();
    checkFileWidths(parts, this.calibrator);
    for (const part of parts) {
      const replaced = this.calibrator.offer(part);
      if (replaced !== undefined) this.warn(describeReplacement(replaced));
    }
    this.warmStartUnchecked = true;
  }

  reset(model: string): void {
    this.settleCounts();
    this.calibrator.reset(model);
    this.announce();
  }

  /** Brings the Calibrator's counts up to date, without changing what any later record gets. */
  settleCounts(): void {
    this.calibrator.absorb(this.join.takeTally());
  }

  /** At the end of the input. If the stream `goesOn` later, what it has left open is not judged yet. */
  finish({ goesOn = false } = {}): void {
    this.join.flush();
    if (!goesOn) this.calibrator.finish();
    this.announce();
  }

  private announce(): void {
    while (this.unannounced.length > 0) this.alerts$.next(this.unannounced.shift() as Alert);
  }

  private tick(tally: Tally, nowMs: number): void {
    this.calibrator.absorb(tally);
    this.calibrator.tick(nowMs);
    this.announce();
    this.warmStartUnchecked &&= hasUnusedWarmStart(this.calibrator);
    const unused = this.warmStartUnchecked && describeUnusedWarmStart(this.calibrator);
    if (!unused) return;
    this.warmStartUnchecked = false;
    this.warn(unused);
  }

  save(path: string): void {
    this.settleCounts();
    const { store, recordsSinceTick } = this.join;
    const calibrator = this.calibrator.save();
    const state: SavedState = {
      calibrator,
      clock: this.clock.state,
      recordsSinceTick,
      heldOutRows: this.heldOutRows,
      numberedFiles: this.numberedFiles,
      ...store.close(),
    };
    writeStateFile(path, state, store.log.closedPages());
  }

  /** On a new pipeline. */
  resume(path: string): void {
    readStateFile<SavedState>(path, (state, pages) => {
      this.join.restore(state, pages);
      this.calibrator.restore(state.calibrator);
      const rescoring = new Rescoring(this.settings, state.calibrator);
      const labelled = rescoring.isNeeded ? this.judge.outcomesOf(this.join.joiner.pairsNewestFirst()) : [];
      for (const outcome of rescoring.select(labelled)) if (outcome) rescoring.add(outcome);
      const warning = rescoring.fill(this.calibrator);
      if (warning) this.warn(warning);
      this.clock.state = state.clock;
      const downtimeMs = state.clock.wallMs > 0 ? Date.now() - state.clock.wallMs : 0;
      // Shorter pauses count as silence, so that a job which runs now and then still forgets models.
      if (downtimeMs > this.settings.forgetModelsAfterMs / 2) this.calibrator.excuseSilence(downtimeMs);
      this.join.recordsSinceTick = state.recordsSinceTick;
      this.join.tickedAtMs = this.calibrator.nowMs;
      this.heldOutRows = state.heldOutRows;
      this.numberedFiles = state.numberedFiles;
    });
  }

  /** No more records will come. What is waiting stays, so that it can still be saved. */
  complete(): void {
    this.refusals$.complete();
    this.announce();
    this.alerts$.complete();
  }

  close(): Promise<void> {
    this.complete();
    return this.join.close();
  }
}

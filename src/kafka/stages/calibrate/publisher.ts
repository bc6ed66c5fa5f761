import { briefSummary } from '../../../calibrate/summarize.js';
import type { Alert } from '../../../records/alert.js';
import type { OutgoingMessage, Position, TransactionalWriter } from '../../client/types.js';
import type { Writes } from '../../rounds/sink.js';
import { Trimmer } from '../../topics/logs.js';
import { sealSnapshot } from '../../topics/messages/snapshot.js';
import { type Context, TIMEOUT_MS } from '../context.js';
import type { Task } from '../ownership.js';
import type { CalibrateStage } from './calibrate-stage.js';
import { readLatestSnapshot } from './read-snapshot.js';

const SUMMARY_INTERVAL_MS = 10_000;
const LONGEST_SNAPSHOT_INTERVAL_MS = 10 * 60_000;
const FEWEST_BYTES_BETWEEN_SNAPSHOTS = 1024 * 1024;

/** Writes what a deployment writes once: alerts, coverage summaries and snapshots. */
export class Publisher implements Task {
  private summaryDueAtMs = 0;
  private snapshotAtMs = performance.now();
  private nextSnapshotAtBytes = FEWEST_BYTES_BETWEEN_SNAPSHOTS;
  /** Outcomes are trimmed one snapshot behind, which spares a slow instance a restore. */
  private trimTo = { outcomes: 0, snapshots: 0 };
  private readonly outcomeTrimmer: Trimmer;
  private readonly snapshotTrimmer: Trimmer;

  private constructor(
    private readonly context: Context,
    private readonly calibration: CalibrateStage,
    private readonly writer: TransactionalWriter,
    /** The alerts of all outcomes before this offset have been published. */
    private publishedOffset: number,
  ) {
    this.outcomeTrimmer = new Trimmer(context, { topic: context.topics.outcomes, partition: 0 });
    this.snapshotTrimmer = new Trimmer(context, { topic: context.topics.snapshots, partition: 0 });
  }

  static async open(context: Context, calibration: CalibrateStage): Promise<Publisher> {
    const writer = await context.client.openTransactionalWriter(`${context.appId}-publish`, TIMEOUT_MS);
    try {
      const snapshot = await readLatestSnapshot(context);
      return new Publisher(context, calibration, writer, snapshot?.outcomeOffset ?? 0);
    } catch (error) {
      await writer.close();
      throw error;
    }
  }

  /** Alerts commit with a snapshot, whose offset is what keeps them from being published twice. */
  takeWrites(): Writes | undefined {
    const { calibration, context, publishedOffset } = this;
    const { topics } = context;
    const { foldedBytes } = calibration;
    const { offset, calibrator, pending, changedAtOffset, roster } = calibration.fold;
    // A snapshot cannot hold a change of settings that is under way, so none is taken until that is done.
    if (!calibration.isCaughtUp || pending || offset <= publishedOffset) return undefined;
    const nowMs = performance.now();
    const alerts = calibration.recentAlerts
      .filter((each) => each.offset >= publishedOffset)
      .map(({ alert }) => alert);
    const isSnapshotDue =
      alerts.length > 0 ||
      changedAtOffset > publishedOffset ||
      foldedBytes >= this.nextSnapshotAtBytes ||
      nowMs - this.snapshotAtMs >= LONGEST_SNAPSHOT_INTERVAL_MS;
    const snapshot = isSnapshotDue
      ? sealSnapshot({ outcomeOffset: offset, state: calibrator.save(), roster: roster.state })
      : [];
    const messages: OutgoingMessage[] = [
      ...alerts.map((alert) => ({
        topic: topics.alerts,
        partition: 0,
        key: String(alert.id),
        value: JSON.stringify(alert),
      })),
      ...snapshot.map((value) => ({ topic: topics.snapshots, partition: 0, value })),
    ];
    if (nowMs >= this.summaryDueAtMs) {
      this.summaryDueAtMs = nowMs + SUMMARY_INTERVAL_MS;
      messages.push({
        topic: topics.coverage,
        partition: 0,
        value: JSON.stringify(briefSummary(calibrator)),
      });
    }
    if (messages.length === 0) return undefined;

    const onCommitted = (ends: Position[]): void => {
      for (const alert of alerts) this.logAlert(alert);
      if (isSnapshotDue) {
        const end = ends.find(({ topic }) => topic === topics.snapshots) as Position;
        const snapshotBytes = snapshot.reduce((sum, part) => sum + part.length, 0);
        this.trimTo = { outcomes: publishedOffset, snapshots: end.offset - snapshot.length };
        this.publishedOffset = offset;
        this.snapshotAtMs = nowMs;
        // The next one is due after a snapshot's worth of outcomes. So snapshots at most double what is written, and a
        // restore reads at most twice a snapshot's size.
        this.nextSnapshotAtBytes = foldedBytes + Math.max(snapshotBytes, FEWEST_BYTES_BETWEEN_SNAPSHOTS);
      }
      this.outcomeTrimmer.trimIfDue(() => this.trimTo.outcomes);
      this.snapshotTrimmer.trimIfDue(() => this.trimTo.snapshots);
    };
    return { writer: this.writer, messages, onCommitted };
  }

  close(): Promise<void> {
    return this.writer.close();
  }

  private logAlert({ kind, model, message, endedAtMs }: Alert): void {
    if (endedAtMs === undefined) this.context.log.warn({ alert: kind, model }, message);
    else this.context.log.info({ alert: kind, model }, 'The alert has ended');
  }
}

import { randomUUID } from 'node:crypto';
import type { WarmStartPart } from '../../../calibrate/calibration-files.js';
import type { WarmStart } from '../../../calibrate/warm-start.js';
import { changedOptions, recordsOf } from '../../../records/settings.js';
import { digestOf } from '../../../storage/warm-start-digest.js';
import { sealCommand, sealWarmStart } from '../../topics/messages/outcome-batch.js';
import type { Context } from '../context.js';
import { Health } from '../health.js';
import type { CalibrateStage } from './calibrate-stage.js';
import { checkStart } from './check-start.js';
import { BEAT_MS, type Beat, keyOf } from './roster.js';

/** What this instance brings to its deployment: its beats, its options and its calibration file. */
export class Presence {
  /** Resolves once the start has passed its checks and the log has its options. Until then nothing else may write. */
  readonly entered: Promise<void>;
  /** Resolves once the windows are those that this instance should answer from. */
  readonly settled: Promise<unknown>;
  /** Set before a stop that was asked for, to tell it from a failure. */
  isLeaving = false;
  private hasEntered = false;
  private readonly beat: Beat;
  private readonly fileOffered: Promise<void>;

  constructor(
    private readonly context: Context,
    private readonly calibration: CalibrateStage,
    warmStart: WarmStart | undefined,
  ) {
    this.beat = { instance: randomUUID(), options: keyOf(context.settings.text) };
    const parts = warmStart?.toParts(digestOf(warmStart)) ?? [];
    this.entered = this.enter(parts);
    this.fileOffered = this.entered.then(() => this.offerFile(parts));
    const isFollowing = (): boolean => this.isOverruled && !calibration.fold.pending;
    this.settled = Promise.race([this.fileOffered, calibration.until(isFollowing)]);
  }

  /** Says so if the deployment's options are not this instance's own. */
  get overruled(): string | undefined {
    if (!this.isOverruled) return undefined;
    const changed = changedOptions(this.context.settings, this.calibration.fold.newestSettings);
    return `The deployment has other settings (${changed}), which this instance follows in place of its own. To go back to its own, restart every instance with them.`;
  }

  private get isOverruled(): boolean {
    return this.hasEntered && this.calibration.fold.roster.state.current?.options !== this.beat.options;
  }

  /** The roster only names options, so they take over once an instance that has them sends them. */
  private get isCalledOn(): boolean {
    return this.isOverruled && this.calibration.fold.roster.chosen === this.beat.options;
  }

  /** Resolves when the service stops. */
  async run(): Promise<void> {
    await Promise.all([this.keepBeating(), this.fileOffered]);
  }

  private async enter(parts: readonly WarmStartPart[]): Promise<void> {
    const { beat, calibration, context } = this;
    const { settings, topics } = context;
    if (!(await calibration.until(() => calibration.isCaughtUp))) return;
    await checkStart(context, calibration.fold, parts);
    const records = recordsOf(settings).map((record) => ({
      topic: topics.settings,
      partition: 0,
      key: record.id,
      value: JSON.stringify(record),
    }));
    await calibration.send([sealCommand({ beat, options: settings.text })], records);
    this.hasEntered = true;
  }

  private async keepBeating(): Promise<void> {
    const { beat, calibration, context } = this;
    let said: string | undefined;
    await new Health('The heartbeat', context).repeat(async () => {
      const { overruled, isOverruled, isCalledOn } = this;
      if (overruled && overruled !== said) context.log.warn({}, overruled);
      said = overruled;
      await calibration.write([
        sealCommand({ beat, options: isCalledOn ? context.settings.text : undefined }),
      ]);
      const hasNews = (): boolean => this.isOverruled !== isOverruled || this.isCalledOn !== isCalledOn;
      await calibration.until(hasNews, BEAT_MS);
    });
    // If this is lost, the others take the instance for dead a little later.
    if (this.isLeaving)
      await calibration.write([sealCommand({ beat: { ...beat, isLeaving: true } })]).catch(() => {});
  }

  /**
   * Held-out scores travel through the outcome topic, so that every instance folds them at the same place, once. They
   * were scored under this instance's options, so they wait for those.
   */
  private async offerFile(parts: readonly WarmStartPart[]): Promise<void> {
    const { calibration, context } = this;
    if (!(await calibration.until(() => !this.isOverruled && !calibration.fold.pending))) return;
    const { files } = calibration.calibrator;
    const missing = parts.filter((part) => !files.has(part, context.settings.forModel(part.scores[0].model)));
    await calibration.send(missing.map(sealWarmStart));
  }
}

import type { WarmStartPart } from '../../../calibrate/calibration-files.js';
import type { WarmStart } from '../../../calibrate/warm-start.js';
import { changedOptions, recordsOf } from '../../../records/settings.js';
import { digestOf } from '../../../storage/warm-start-digest.js';
import { sealCommand, sealWarmStart } from '../../topics/messages/outcome-batch.js';
import type { Context } from '../context.js';
import type { CalibrateStage } from './calibrate-stage.js';
import { checkStart } from './check-start.js';
import { sendToFold } from './send-to-fold.js';

/** What this instance brings to its deployment: its options and its calibration file. */
export class Presence {
  /** Resolves once the start has passed its checks and the log has its options. Until then nothing else may write. */
  readonly entered: Promise<void>;
  /** Resolves once the windows are those that this instance should answer from. */
  readonly settled: Promise<void>;
  /** Set before a stop that was asked for, to tell it from a failure. */
  isLeaving = false;
  private hasEntered = false;

  constructor(
    private readonly context: Context,
    private readonly calibration: CalibrateStage,
    warmStart: WarmStart | undefined,
  ) {
    const parts = warmStart?.toParts(digestOf(warmStart)) ?? [];
    this.entered = this.enter(parts);
    this.settled = this.entered.then(() => this.offerFile(parts));
  }

  /** Says so if the deployment's options are not this instance's own. */
  get overruled(): string | undefined {
    const { settings: own } = this.context;
    const { newestSettings: newest } = this.calibration.fold;
    if (!this.hasEntered || newest.text === own.text) return undefined;
    return `The deployment has other settings (${changedOptions(own, newest)}), which this instance follows in place of its own.`;
  }

  /** Resolves when the service stops. */
  async run(): Promise<void> {
    const { calibration, context } = this;
    for (let said: string | undefined; await calibration.until(() => this.overruled !== said); ) {
      said = this.overruled;
      if (said) context.log.warn({}, said);
    }
  }

  private async enter(parts: readonly WarmStartPart[]): Promise<void> {
    const { calibration, context } = this;
    const { settings, topics } = context;
    if (!(await calibration.until(() => calibration.isCaughtUp))) return;
    await checkStart(context, calibration.fold, parts);
    const { hasRecordedSettings, newestSettings } = calibration.fold;
    const isKnown = hasRecordedSettings && newestSettings.text === settings.text;
    const records = recordsOf(settings).map((record) => ({
      topic: topics.settings,
      partition: 0,
      key: record.id,
      value: JSON.stringify(record),
    }));
    await sendToFold(context, calibration, isKnown ? [] : [sealCommand({ options: settings.text })], records);
    this.hasEntered = true;
  }

  /** Held-out scores travel through the outcome topic, so that every instance folds them at the same place, once. */
  private async offerFile(parts: readonly WarmStartPart[]): Promise<void> {
    const { calibration, context } = this;
    await calibration.until(() => !calibration.fold.pending);
    const { files } = calibration.calibrator;
    const missing = parts.filter((part) => !files.has(part, context.settings.forModel(part.scores[0].model)));
    if (missing.length > 0) await sendToFold(context, calibration, missing.map(sealWarmStart));
  }
}

import { checkFileWidths, type WarmStart } from '../calibrate/warm-start.js';
import { ConfigError, UnavailableError } from '../errors.js';
import { quote } from '../records/read-fields.js';
import { resolveSettings, type Settings } from '../records/settings.js';
import { digestOf } from '../storage/warm-start-digest.js';
import type { KafkaClient, Log } from './client/types.js';
import { CalibrateStage } from './stages/calibrate/calibrate-stage.js';
import { sealCommand, sealWarmStart } from './topics/messages/outcome-batch.js';
import { ownTopics } from './topics/topics.js';

const MOST_NAMES_SHOWN = 10;

/** A deployment, as a command outside it reaches it. */
export interface Deployment {
  appId: string;
  client: KafkaClient;
  log: Log;
  signal: AbortSignal;
}

/** Makes every instance forget one model's calibration. Returns false if the signal stopped it. */
export async function resetModel({ model, ...deployment }: Deployment & { model: string }): Promise<boolean> {
  await visit(deployment, async (calibration) => {
    const { models } = calibration.calibrator;
    if (!models.has(model)) {
      const known = [...models.keys()].slice(0, MOST_NAMES_SHOWN).map(quote).join(', ');
      throw new ConfigError(`This deployment has no model ${quote(model)}. It has ${known || 'none yet'}.`);
    }
    await calibration.send([sealCommand({ reset: model })]);
  });
  return !deployment.signal.aborted;
}

/**
 * Puts held-out rows in place of the calibration of their models, even if they have counted before. They are read
 * under the deployment's own settings. Returns each model's count of rows, unless the signal stopped it.
 */
export async function calibrateModels(
  deployment: Deployment,
  readRows: (settings: Settings) => Promise<WarmStart>,
): Promise<Map<string, number> | undefined> {
  const rows = new Map<string, number>();
  await visit(deployment, async (calibration) => {
    if (!calibration.fold.hasRecordedSettings)
      throw new ConfigError('This deployment has no settings yet. Start an instance first.');
    if (calibration.fold.pending) deployment.log.warn({}, 'Waiting for a change of settings to end.');
    if (!(await calibration.until(() => !calibration.fold.pending))) return;
    const warmStart = await readRows(calibration.calibrator.settings);
    const parts = warmStart.toParts(digestOf(warmStart)).map((part) => {
      const { model } = part.scores[0];
      const replaces = !rows.has(model);
      rows.set(model, (rows.get(model) ?? 0) + part.scores.length);
      return { ...part, replaces };
    });
    checkFileWidths(parts, calibration.calibrator);
    await calibration.send(parts.map(sealWarmStart));
    if (calibration.calibrator.settings.text !== warmStart.settings.text)
      throw new UnavailableError("The deployment's settings changed meanwhile. Run the command again.");
  });
  return deployment.signal.aborted ? undefined : rows;
}

/** Folds the outcome topic as an instance would, so that `work` can check what it sends there. */
async function visit(
  { appId, client, log, signal: given }: Deployment,
  work: (calibration: CalibrateStage) => Promise<void>,
): Promise<void> {
  const own = ownTopics(appId);
  const joinPartitions = await client.partitionCount(own.waiting);
  if (joinPartitions === undefined)
    throw new ConfigError(
      `No deployment has the --app-id ${quote(appId)}: topic "${own.waiting}" does not exist.`,
    );
  const done = new AbortController();
  const signal = AbortSignal.any([given, done.signal]);
  const context = { client, log, signal, topics: { ...own, joinPartitions }, settings: resolveSettings({}) };
  const calibration = new CalibrateStage(context);
  async function workOnceCaughtUp(): Promise<void> {
    if (await calibration.until(() => calibration.isCaughtUp)) await work(calibration);
  }
  await Promise.all([calibration.run(), workOnceCaughtUp()].map((run) => run.finally(() => done.abort())));
}

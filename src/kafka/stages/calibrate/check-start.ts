import type { WarmStartPart } from '../../../calibrate/calibration-files.js';
import { checkFileWidths } from '../../../calibrate/warm-start.js';
import { ownTopics } from '../../topics/topics.js';
import { type Context, TIMEOUT_MS } from '../context.js';
import { Health } from '../health.js';
import { groupOf } from '../stage.js';
import type { Fold } from './fold.js';

/**
 * Throws whatever would stop this instance soon after its start, before it has changed the deployment for all the
 * others. A start that would change nothing needs no check.
 */
export async function checkStart(
  context: Context,
  { calibrator, newestSettings }: Fold,
  parts: readonly WarmStartPart[],
): Promise<void> {
  const { client, settings, topics } = context;
  checkFileWidths(parts, calibrator);
  if (settings.text === newestSettings.text && !parts.some((part) => calibrator.files.isNew(part))) return;
  await new Health('The start', context).persist(async () => {
    await client.checkGroup(groupOf(context, 'predict', [...topics.inputs.keys()]));
    await tryReading(context);
    await tryWriting(context);
  });
}

async function tryReading({ client, topics }: Context): Promise<void> {
  const reader = await client.openReader();
  try {
    for (const topic of topics.inputs.keys()) {
      if ((await client.partitionCount(topic)) === undefined) continue;
      const [{ partition, high }] = await client.offsetRanges(topic);
      await reader.fetch([{ topic, partition, offset: high }], { maxWaitMs: 0, maxBytesPerPartition: 1 });
    }
  } finally {
    await reader.close();
  }
}

async function tryWriting({ appId, client, topics }: Context): Promise<void> {
  const { requests: _requests, ...own } = ownTopics(appId);
  // Under an id that no task has, so that it fences nobody.
  const writer = await client.openTransactionalWriter(`${appId}-start`, TIMEOUT_MS);
  try {
    for (const topic of [topics.sets, ...Object.values(own)]) await writer.checkAccess(topic);
  } finally {
    await writer.close();
  }
}

import { rangeOf, readLog } from '../../topics/logs.js';
import type { Snapshot } from '../../topics/messages/snapshot.js';
import { SnapshotCollector } from '../../topics/messages/snapshot.js';
import type { FoldContext } from '../context.js';

export async function readLatestSnapshot(context: FoldContext): Promise<Snapshot | undefined> {
  const where = { topic: context.topics.snapshots, partition: 0 };
  const { low, high } = await rangeOf(context, where);
  const collector = new SnapshotCollector();
  for await (const messages of readLog(context, { ...where, offset: low }, high)) {
    for (const { value } of messages) collector.add(value);
  }
  return collector.latest();
}

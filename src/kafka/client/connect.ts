import { UnavailableError } from '../../errors.js';
import { parseOptions } from '../../parse-options.js';
import { type BrokerSettings, DroppedError } from './broker-connection.js';
import { Cluster } from './cluster.js';
import { ClosedError, explain, retry } from './failures.js';
import { GroupMember } from './membership.js';
import { committedOffsets, offsetRanges, offsetsAtTime } from './offsets.js';
import { type Address, type ConnectionOptions, connectionSchema, parseAddress } from './options.js';
import { checkGroup } from './other-topics.js';
import { ClusterReader } from './reader.js';
import { loadSecurity } from './security.js';
import { createTopics, deleteRecordsBefore, partitionCount } from './topics.js';
import { openTransactionalWriter } from './transactional-writer.js';
import type { KafkaClient, Log } from './types.js';
import { IdempotentWriter } from './writer.js';

const CONNECT_PATIENCE_MS = 1000;
const SHORTEST_REPORTED_THROTTLE_MS = 1000;
const THROTTLE_WARNING_INTERVAL_MS = 60_000;

/**
 * Resolves once a broker has answered. Its calls ride out a few seconds of trouble, then fail with an
 * `UnavailableError`; the client itself stays usable. What trying again cannot mend is a `ConfigError`.
 * Options that are not about the connection are ignored.
 */
export async function connectKafka(options: ConnectionOptions, log?: Log): Promise<KafkaClient> {
  const settings = parseOptions(connectionSchema, options);
  const seeds = settings.brokers.map((broker) => parseAddress(broker) as Address);
  const brokerSettings = {
    clientId: settings.clientId,
    ...loadSecurity(settings),
    onThrottle: throttleWarner(log),
  };
  const shared = new Cluster(seeds, brokerSettings);
  try {
    await retry(() => shared.ping(), CONNECT_PATIENCE_MS);
  } catch (error) {
    shared.close();
    if (!(error instanceof DroppedError)) throw explain(error, 'describe the cluster');
    throw new UnavailableError(
      `${error.message} It may be starting, or tls and saslMechanism may not match its listener.`,
    );
  }
  log?.debug({ brokers: settings.brokers }, 'Connected to Kafka');
  return createClient(shared, seeds, brokerSettings, log);
}

function throttleWarner(log: Log | undefined): BrokerSettings['onThrottle'] {
  let quietUntilMs = 0;
  return (broker, waitMs) => {
    if (waitMs < SHORTEST_REPORTED_THROTTLE_MS || performance.now() < quietUntilMs) return;
    quietUntilMs = performance.now() + THROTTLE_WARNING_INTERVAL_MS;
    const seconds = Math.round(waitMs / 1000);
    log?.warn({}, `Kafka at ${broker} throttles this client for ${seconds} s, because it is over a quota`);
  };
}

function createClient(shared: Cluster, seeds: Address[], settings: BrokerSettings, log?: Log): KafkaClient {
  const closers = new Map<Cluster, () => unknown>();
  let isClosed = false;

  /** Gives a part connections of its own, which end with it or with the client. */
  async function open<Part extends { close(): Promise<void> }>(
    make: (cluster: Cluster) => Part | Promise<Part>,
  ): Promise<Part> {
    if (isClosed) throw new ClosedError();
    const cluster: Cluster = new Cluster(seeds, settings, () => closers.delete(cluster));
    closers.set(cluster, () => cluster.close());
    try {
      const part = await make(cluster);
      if (isClosed) throw new ClosedError();
      closers.set(cluster, () => part.close());
      return part;
    } catch (error) {
      cluster.close();
      throw error;
    }
  }

  return {
    partitionCount: (topic) => partitionCount(shared, topic),
    createTopics: (specs) => createTopics(shared, specs),
    offsetRanges: (topic) => offsetRanges(shared, topic),
    offsetsAtTime: (topic, timeMs) => offsetsAtTime(shared, topic, timeMs),
    committedOffsets: (groupId, partitions) => committedOffsets(shared, groupId, partitions),
    deleteRecordsBefore: (position) => deleteRecordsBefore(shared, position),
    openReader: () => open((cluster) => new ClusterReader(cluster)),
    openWriter: () => open((cluster) => new IdempotentWriter(cluster)),
    openTransactionalWriter: (id, timeoutMs) =>
      open((cluster) => openTransactionalWriter(cluster, id, timeoutMs)),
    checkGroup: (options) => checkGroup(shared, options),
    async joinGroup(options) {
      const { member } = await open((cluster) => {
        const member = new GroupMember(cluster, shared, options, log);
        return { member, close: () => member.leave() };
      });
      await member.start().catch(async (error) => {
        await member.leave();
        throw error;
      });
      return member;
    },
    async close() {
      isClosed = true;
      await Promise.all([...closers.values()].map((close) => close()));
      shared.close();
    },
  };
}

import { ConfigError } from '../../errors.js';
import type { SourceRole } from '../../formats/types.js';
import type { KafkaClient, TopicSpec } from '../client/types.js';
import type { ServiceSettings } from '../options.js';

const DEFAULT_JOIN_PARTITIONS = 4;
const NEW_INPUT_PARTITIONS = 4;
export const LARGEST_MESSAGE_BYTES = 20 * 1024 * 1024;

const LARGE = { 'cleanup.policy': 'delete', 'max.message.bytes': String(LARGEST_MESSAGE_BYTES) };
const KEPT_A_MONTH = { ...LARGE, 'retention.ms': String(30 * 24 * 3600 * 1000) };
/** The service trims these behind what it has committed, so that downtime deletes no live state. */
const TRIMMED_BY_US = {
  ...LARGE,
  'retention.ms': '-1',
  'retention.bytes': '-1',
  'segment.bytes': String(128 << 20),
};

const LATEST_BY_KEY = {
  'cleanup.policy': 'compact',
  'segment.bytes': String(4 << 20),
  'delete.retention.ms': String(600_000),
};

/** The most that MSK Serverless, and Confluent Cloud's shared clusters, allow. */
const MANAGED_MESSAGE_BYTES = 8 * 1024 * 1024;

/**
 * For clusters with a policy on topics: first without the tuning and with smaller messages, then with the cluster's own
 * message size. Cleanup and retention never give way, because other values would lose data.
 */
function fallbacksFor(config: TopicSpec['config']): TopicSpec['config'][] {
  const needed = Object.fromEntries(
    Object.entries(config).filter(([name]) => /^(cleanup|retention)\./.test(name)),
  );
  if (!config['max.message.bytes']) return [needed];
  return [{ ...needed, 'max.message.bytes': String(MANAGED_MESSAGE_BYTES) }, needed];
}

export interface Topics {
  inputs: Map<string, SourceRole>;
  sets: string;
  setsPartitions: number;
  deadLetters: string;
  alerts: string;
  coverage: string;
  /** Tickets and labels, by id, on their way to the join. */
  join: string;
  /** The join's recovery log, with the same partitions. */
  waiting: string;
  joinPartitions: number;
  outcomes: string;
  snapshots: string;
  /** The last record read from each input partition, for when the broker has forgotten the group's offsets. */
  positions: string;
  /** The options behind each set's `settings` id. */
  settings: string;
  /** What came over HTTP, with the sets that were returned. It exists once some instance has had an API token. */
  requests: string;
}

export type OwnTopics = Omit<Topics, 'inputs' | 'sets' | 'setsPartitions' | 'joinPartitions'>;

export function ownTopics(appId: string): OwnTopics {
  return {
    deadLetters: `${appId}-dead-letters`,
    alerts: `${appId}-alerts`,
    coverage: `${appId}-coverage`,
    join: `${appId}-join`,
    waiting: `${appId}-waiting`,
    outcomes: `${appId}-outcomes`,
    snapshots: `${appId}-snapshots`,
    settings: `${appId}-settings`,
    positions: `${appId}-positions`,
    requests: `${appId}-requests`,
  };
}

/** Checks the user's topics, and creates the service's own. */
export async function prepareTopics(
  client: KafkaClient,
  options: ServiceSettings,
  takesRequests = false,
): Promise<Topics> {
  const { appId, setsTopic: sets } = options;
  const own = ownTopics(appId);
  const inputs = rolesOf(options);
  for (const topic of [sets, ...Object.values(own)]) {
    if (inputs.has(topic)) throw new ConfigError(`Topic "${topic}" cannot be both an input and an output.`);
  }
  if (options.createInputTopics)
    await client.createTopics(
      [...inputs.keys()].map((topic) => ({ topic, partitions: NEW_INPUT_PARTITIONS, config: {} })),
    );
  // At the first start a missing labels topic is a mistake. Later it must not keep predictions from their sets.
  const hasRunBefore = (await client.partitionCount(own.positions)) !== undefined;
  const needed = new Map([...inputs].filter(([, role]) => !hasRunBefore || role !== 'labels'));
  const inputPartitions = await checkInputTopics(client, needed);

  const spec = (topic: string, config: TopicSpec['config'], partitions = 1): TopicSpec => ({
    topic,
    partitions,
    config,
    fallbackConfigs: fallbacksFor(config),
  });
  const countOf = async (topic: string): Promise<number> => (await client.partitionCount(topic)) ?? 0;
  await client.createTopics([
    spec(own.waiting, TRIMMED_BY_US, options.joinPartitions ?? DEFAULT_JOIN_PARTITIONS),
  ]);
  const joinPartitions = await countOf(own.waiting);
  const asked = options.joinPartitions ?? joinPartitions;
  if (asked !== joinPartitions) throw joinPartitionsChanged(joinPartitions, asked);
  await Promise.all(
    [
      spec(own.join, TRIMMED_BY_US, joinPartitions),
      spec(own.outcomes, TRIMMED_BY_US),
      spec(own.snapshots, TRIMMED_BY_US),
      spec(own.positions, LATEST_BY_KEY),
      spec(own.settings, { ...LARGE, ...LATEST_BY_KEY }),
      spec(sets, LARGE, inputPartitions),
      spec(own.deadLetters, KEPT_A_MONTH),
      spec(own.alerts, KEPT_A_MONTH),
      spec(own.coverage, KEPT_A_MONTH),
      ...(takesRequests ? [spec(own.requests, TRIMMED_BY_US)] : []),
    ].map((each) => client.createTopics([each])),
  );
  const found = await countOf(own.join);
  if (found !== joinPartitions) throw joinPartitionsChanged(joinPartitions, found);
  return { ...own, inputs, sets, setsPartitions: await countOf(sets), joinPartitions };
}

export function joinPartitionsChanged(created: number, found: number): ConfigError {
  return new ConfigError(
    `The join was created with ${created} partitions, not ${found}. With another count, labels would miss their waiting predictions: keep ${created}, or start afresh under a new --app-id.`,
  );
}

/** Resolves to the most partitions that any has. Throws if one is missing. */
export async function checkInputTopics(client: KafkaClient, inputs: Topics['inputs']): Promise<number> {
  let most = 0;
  for (const [topic, role] of inputs) {
    const count = await client.partitionCount(topic);
    const flag = role === 'labels' ? '--labels-topic' : '--predictions-topic';
    if (count === undefined)
      throw new ConfigError(
        `The input topic "${topic}" does not exist. Create it, as coverset run --create-input-topics does, or name another with ${flag}.`,
      );
    most = Math.max(most, count);
  }
  return most;
}

export function rolesOf({
  predictionsTopic,
  labelsTopic,
}: Pick<ServiceSettings, 'predictionsTopic' | 'labelsTopic'>): Topics['inputs'] {
  const roles = new Map<string, SourceRole>(predictionsTopic.map((topic) => [topic, 'predictions']));
  for (const topic of labelsTopic) roles.set(topic, predictionsTopic.includes(topic) ? 'mixed' : 'labels');
  return roles;
}

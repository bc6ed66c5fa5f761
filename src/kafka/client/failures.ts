import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigError, CoversetError, messageOf, UnavailableError } from '../../errors.js';
import type { KafkaJsError } from './kafkajs.js';

/** The transactional id has a newer holder, or its transaction timed out. */
export class FencedError extends UnavailableError {}

/** The group has a newer generation, so the work that was to be committed may now be another member's. */
export class RebalancedError extends FencedError {}

/** The caller closed the client, or the part of it that was in use. */
export class ClosedError extends UnavailableError {
  constructor() {
    super('The Kafka connection was closed.');
  }
}

/** A topic refused one message, sent in a batch of its own, for its size. */
export class TooLargeError extends ConfigError {
  constructor(
    readonly topic: string,
    readonly bytes: number,
    cause: unknown,
  ) {
    super(`Topic "${topic}" refuses a message of ${bytes} bytes. Raise its max.message.bytes.`, { cause });
  }
}

export function brokersTooOld(): ConfigError {
  return new ConfigError('The brokers are too old: Kafka 2.5 or later is needed.');
}

export const PATIENCE_MS = 5000;
const LONGEST_PAUSE_MS = 250;

export const MUST_JOIN = /^(REBALANCE_IN_PROGRESS|ILLEGAL_GENERATION|UNKNOWN_MEMBER_ID|MEMBER_ID_REQUIRED)$/;
const FENCED = /^(INVALID_PRODUCER_EPOCH|INVALID_PRODUCER_ID_MAPPING|INVALID_TXN_STATE)$/;
const MISCONFIGURED =
  /^(INVALID_(TOPIC_EXCEPTION|GROUP_ID|SESSION_TIMEOUT|TRANSACTION_TIMEOUT|RECORD|CONFIG|PARTITIONS|REPLICATION_FACTOR)|POLICY_VIOLATION|UNSUPPORTED_VERSION|INCONSISTENT_GROUP_PROTOCOL|OFFSET_METADATA_TOO_LARGE|MESSAGE_TOO_LARGE|RECORD_LIST_TOO_LARGE)$/;

export function typeOf(error: unknown): string {
  return (error as KafkaJsError | undefined)?.type ?? '';
}

export function isTransient(error: unknown): boolean {
  if (error instanceof UnavailableError)
    return !(error instanceof ClosedError || error instanceof FencedError);
  return (error as KafkaJsError).retriable === true || typeOf(error) === 'CONCURRENT_TRANSACTIONS';
}

/** Words a failure for the user. `action` completes "Kafka could not ...". */
export function explain(error: unknown, action: string): CoversetError {
  if (error instanceof CoversetError) return error;
  const type = typeOf(error);
  const options = { cause: error };
  if (type.endsWith('_AUTHORIZATION_FAILED')) {
    const resource = type.replace('_AUTHORIZATION_FAILED', '').replace('_', ' ').toLowerCase();
    return new ConfigError(
      `Kafka does not allow this user to ${action}: an ACL on the ${resource} is missing.`,
      options,
    );
  }
  if (MUST_JOIN.test(type))
    return new RebalancedError(`Kafka could not ${action}: the group has rebalanced.`, options);
  if (FENCED.test(type)) {
    return new FencedError(
      `Kafka could not ${action}: another writer took over, or the transaction timed out.`,
      options,
    );
  }
  const message = `Kafka could not ${action}: ${messageOf(error)}${type && ` (${type})`}`;
  return MISCONFIGURED.test(type)
    ? new ConfigError(message, options)
    : new UnavailableError(message, options);
}

/** Tries again while a failure may pass by itself. The first pauses are short: a busy coordinator needs only a few ms. */
export async function retry<Result>(
  attempt: () => Promise<Result>,
  patienceMs = PATIENCE_MS,
): Promise<Result> {
  const startMs = performance.now();
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      const elapsedMs = performance.now() - startMs;
      if (!isTransient(error) || elapsedMs >= patienceMs) throw error;
      await sleep(Math.min(1 + elapsedMs / 4, LONGEST_PAUSE_MS));
    }
  }
}

export async function explaining<Result>(action: string, work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    throw explain(error, action);
  }
}

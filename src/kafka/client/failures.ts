import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigError, CoversetError, messageOf, UnavailableError } from '../../errors.js';
import type { KafkaJsError } from './kafkajs.js';
import { CODE, hasCode } from './protocol/error-codes.js';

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

export function brokersTooOld(request: string, needed: number, offered: number | undefined): ConfigError {
  const has = offered === undefined ? 'do not offer it' : `offer it only up to version ${offered}`;
  return new ConfigError(
    `The brokers are too old: the request ${request} is needed in version ${needed}, and they ${has}. Kafka 2.5 or later has all that is needed.`,
  );
}

export const PATIENCE_MS = 5000;
const LONGEST_PAUSE_MS = 250;

const MUST_JOIN = [
  CODE.REBALANCE_IN_PROGRESS,
  CODE.ILLEGAL_GENERATION,
  CODE.UNKNOWN_MEMBER_ID,
  CODE.MEMBER_ID_REQUIRED,
];
const FENCED = [
  CODE.INVALID_PRODUCER_EPOCH,
  CODE.INVALID_PRODUCER_ID_MAPPING,
  CODE.INVALID_TXN_STATE,
  CODE.PRODUCER_FENCED,
];
const MISCONFIGURED = [
  CODE.INVALID_TOPIC_EXCEPTION,
  CODE.INVALID_GROUP_ID,
  CODE.INVALID_SESSION_TIMEOUT,
  CODE.INVALID_TRANSACTION_TIMEOUT,
  CODE.INVALID_RECORD,
  CODE.INVALID_CONFIG,
  CODE.INVALID_PARTITIONS,
  CODE.INVALID_REPLICATION_FACTOR,
  CODE.POLICY_VIOLATION,
  CODE.UNSUPPORTED_VERSION,
  CODE.INCONSISTENT_GROUP_PROTOCOL,
  CODE.OFFSET_METADATA_TOO_LARGE,
  CODE.MESSAGE_TOO_LARGE,
  CODE.RECORD_LIST_TOO_LARGE,
];
const GUARDED_RESOURCES = new Map<unknown, string>([
  [CODE.TOPIC_AUTHORIZATION_FAILED, 'topic'],
  [CODE.GROUP_AUTHORIZATION_FAILED, 'group'],
  [CODE.CLUSTER_AUTHORIZATION_FAILED, 'cluster'],
  [CODE.TRANSACTIONAL_ID_AUTHORIZATION_FAILED, 'transactional id'],
]);

/** Whether the group's coordinator has told a member to join it again. */
export function mustRejoin(error: unknown): boolean {
  return hasCode(error, ...MUST_JOIN);
}

export function isTransient(error: unknown): boolean {
  if (error instanceof UnavailableError)
    return !(error instanceof ClosedError || error instanceof FencedError);
  return (error as KafkaJsError).retriable === true || hasCode(error, CODE.CONCURRENT_TRANSACTIONS);
}

/** Words a failure for the user. `action` completes "Kafka could not ...". */
export function explain(error: unknown, action: string): CoversetError {
  if (error instanceof CoversetError) return error;
  const { code, type = '' } = error as KafkaJsError;
  const options = { cause: error };
  const resource = GUARDED_RESOURCES.get(code);
  if (resource) {
    return new ConfigError(
      `Kafka does not allow this user to ${action}: an ACL on the ${resource} is missing.`,
      options,
    );
  }
  if (mustRejoin(error))
    return new RebalancedError(`Kafka could not ${action}: the group has rebalanced.`, options);
  if (hasCode(error, ...FENCED)) {
    return new FencedError(
      `Kafka could not ${action}: another writer took over, or the transaction timed out.`,
      options,
    );
  }
  const message = `Kafka could not ${action}: ${messageOf(error)}${type && ` (${type})`}`;
  return hasCode(error, ...MISCONFIGURED)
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

import { RecordError, UnavailableError } from '../../errors.js';
import { TooLargeError } from '../client/failures.js';
import { PART_BYTES } from './messages/parts.js';
import { LARGEST_MESSAGE_BYTES, ownTopics } from './topics.js';

/** After this long a topic is tried again, in case its limit was raised. */
const MEMORY_MS = 60_000;

/**
 * How large a message each topic takes, where its size is up to the input. A topic that was made for us may
 * have any limit. Learning that from a refusal needs no ACL to read its configuration.
 */
export class SizeLimits {
  private readonly learned = new Map<string, number>();
  /** One of Coverset's own that refuses as little as this is of no use, and dead letters would only hide that. */
  private readonly leastBytes: Map<string, number>;

  constructor(appId: string) {
    const { join, deadLetters, requests, ...others } = ownTopics(appId);
    this.leastBytes = new Map(Object.values(others).map((topic) => [topic, Infinity]));
    this.leastBytes
      .set(join, PART_BYTES)
      .set(deadLetters, 16 * 1024)
      .set(requests, 0);
  }

  of(topic: string): number {
    return this.learned.get(topic) ?? LARGEST_MESSAGE_BYTES;
  }

  /** Turns a refusal into passing trouble, if the next attempt can leave the message out. */
  learnFrom(error: unknown): unknown {
    if (!(error instanceof TooLargeError)) return error;
    const { topic, bytes } = error;
    if (bytes <= (this.leastBytes.get(topic) ?? 0)) return error;
    const limit = Math.min(this.of(topic), bytes - 1);
    this.learned.set(topic, limit);
    setTimeout(() => this.learned.get(topic) === limit && this.learned.delete(topic), MEMORY_MS).unref();
    return new UnavailableError(error.message, { cause: error });
  }
}

export function tooLarge(what: string, bytes: number, topic: string): RecordError {
  const advice =
    bytes > LARGEST_MESSAGE_BYTES ? `the limit is ${LARGEST_MESSAGE_BYTES}` : 'raise its max.message.bytes';
  return new RecordError(`${what} takes ${bytes} bytes, too many for topic "${topic}": ${advice}`);
}

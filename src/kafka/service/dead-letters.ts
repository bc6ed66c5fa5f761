import type { IncomingMessage, OutgoingMessage, Position } from '../client/types.js';
import type { Context } from './context.js';
import { LARGEST_MESSAGE_BYTES } from './topics.js';

export interface DeadLetter {
  source: Position;
  original: Pick<IncomingMessage, 'key' | 'value' | 'headers'>;
  reason: string;
}

const LONGEST_REASON = 2000;
const ROOM_FOR_HEADERS = 64 * 1024;

/** The original key, value and headers, with four more headers that say where it was and why it was refused. */
export function toDeadLetterMessage(
  { source, original, reason }: DeadLetter,
  topic: string,
): OutgoingMessage {
  const { key, value, headers } = original;
  const bytes = [key, value, ...Object.values(headers).flat()].reduce(
    (sum, part) => sum + (part?.length ?? 0),
    0,
  );
  const fits = bytes <= LARGEST_MESSAGE_BYTES - ROOM_FOR_HEADERS;
  const note = fits ? '' : ` (its ${bytes} bytes are too many to copy: read it at its offset)`;
  return {
    topic,
    partition: 0,
    key: fits ? key : null,
    value: fits ? value : null,
    headers: {
      ...(fits && headers),
      'coverset-topic': source.topic,
      'coverset-partition': String(source.partition),
      'coverset-offset': String(source.offset),
      'coverset-reason': reason.slice(0, LONGEST_REASON) + note,
    },
  };
}

/** Once they are committed. One line a batch, so that a flood of them cannot flood the log. */
export function reportDeadLetters({ instance, log, topics }: Context, letters: readonly DeadLetter[]): void {
  if (letters.length === 0) return;
  const refusals = letters.map(({ source, reason }) => ({
    reason,
    source: `${source.topic}[${source.partition}]@${source.offset}`,
  }));
  for (const refusal of refusals) instance?.refused(refusal);
  log.warn({ first: refusals[0] }, `Sent ${letters.length} refused records to topic "${topics.deadLetters}"`);
}

import type { OnReadOpts } from 'node:net';
import { allocateResponse } from './spare-responses.js';

const LENGTH_BYTES = 4;
const CHUNK_BYTES = 64 * 1024;
/** Larger than any answer of a broker, and smaller than "HTTP" or "SSH-" read as a length. */
const MOST_RESPONSE_BYTES = 2 ** 30;

/**
 * Has a socket read each response straight into one buffer of the right size, with its length in front. Left alone, it
 * would allocate every 64 kB apart, for kafkajs to join them.
 */
export function readWholeResponses(
  onProgress: () => void,
  onResponse: (response?: Buffer) => void,
): OnReadOpts {
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
  const head = Buffer.alloc(LENGTH_BYTES);
  let target: Buffer = head;
  let filled = 0;

  /** False if the peer does not speak Kafka's protocol. */
  function advance(count: number): boolean {
    filled += count;
    if (target === head && filled === LENGTH_BYTES) {
      if (head.readUInt32BE() > MOST_RESPONSE_BYTES) return false;
      target = allocateResponse(LENGTH_BYTES + head.readUInt32BE());
      head.copy(target);
    }
    if (filled < target.length) return true;
    const response = target;
    [target, filled] = [head, 0];
    onResponse(response);
    return true;
  }

  return {
    buffer: () => (target === head ? chunk : target.subarray(filled)),
    callback(count: number, buffer: Uint8Array): boolean {
      onProgress();
      if (buffer !== chunk) return advance(count);
      for (let at = 0; at < count; ) {
        const copied = chunk.copy(target, filled, at, count);
        at += copied;
        if (advance(copied)) continue;
        onResponse(undefined);
        return false;
      }
      return true;
    },
  };
}

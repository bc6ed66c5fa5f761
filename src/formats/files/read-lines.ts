import { isUtf8 } from 'node:buffer';
import { RecordError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import { NOT_UTF8 } from '../json.js';

/** A line's text without its ending, or why it cannot be read. */
export type Line = string | { reason: string };

/** About what the line takes up in memory, with its ending. */
export function bytesOfLine(line: Line): number {
  return typeof line === 'string' ? line.length + 1 : 1;
}

const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const LINE_END = /\r\n?|\n/;

const TOO_LONG = { reason: `the line is longer than the limit of ${LIMITS.recordBytes} bytes` };

/** Every line, blank ones too, in batches. Memory is bounded by one chunk and the longest line allowed. */
export async function* readLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Line[]> {
  let unfinished: Buffer[] = [];
  let unfinishedBytes = 0;
  let endedInReturn = false;

  /** The lines of what was held back, followed by `end`, which holds the rest of its line and maybe more. */
  const linesUpTo = (end: Buffer): Line[] => {
    const isTooLong =
      unfinishedBytes + end.length > LIMITS.recordBytes &&
      unfinishedBytes + end.toString('latin1').search(LINE_END) > LIMITS.recordBytes;
    // Only the line that was cut is copied.
    const cut = end.indexOf(LINE_FEED) + 1 || end.length;
    const head = isTooLong ? end.subarray(0, cut) : Buffer.concat([...unfinished, end.subarray(0, cut)]);
    const lines = splitLines(head).concat(splitLines(end.subarray(cut)));
    if (isTooLong) lines[0] = TOO_LONG;
    unfinished = [];
    unfinishedBytes = 0;
    return lines;
  };

  try {
    for await (const whole of chunks) {
      const chunk: Buffer = endedInReturn && whole[0] === LINE_FEED ? whole.subarray(1) : whole;
      endedInReturn = chunk.at(-1) === CARRIAGE_RETURN;
      const lastFeed = chunk.lastIndexOf(LINE_FEED) + 1;
      const end = lastFeed + chunk.subarray(lastFeed).lastIndexOf(CARRIAGE_RETURN) + 1;
      if (end > 0) yield linesUpTo(chunk.subarray(0, end));
      unfinishedBytes += chunk.length - end;
      if (unfinishedBytes > LIMITS.skippedLineBytes)
        throw new RecordError(
          `the line has no end within the limit of ${LIMITS.skippedLineBytes} bytes: nothing from here on was read`,
        );
      if (unfinishedBytes <= LIMITS.recordBytes) unfinished.push(chunk.subarray(end));
    }
  } catch (error) {
    if (!(error instanceof RecordError)) throw error;
    // Half a line could pass for a whole one, so it is not read.
    yield [{ reason: error.message }];
    return;
  }
  if (unfinishedBytes > 0) yield linesUpTo(Buffer.of(LINE_FEED));
}

/** `bytes` is empty, or ends with a line ending. */
function splitLines(bytes: Buffer): Line[] {
  const separator = bytes.includes(CARRIAGE_RETURN) ? LINE_END : '\n';
  if (isUtf8(bytes)) return bytes.toString().split(separator).slice(0, -1);
  return bytes
    .toString('latin1')
    .split(separator)
    .slice(0, -1)
    .map((raw) => Buffer.from(raw, 'latin1'))
    .map((line) => (isUtf8(line) ? line.toString() : { reason: NOT_UTF8 }));
}

import { createHash, type Hash } from 'node:crypto';
import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { NumberedFile } from '../../../embedded/embedded-pipeline.js';
import type { FileOptions } from '../../../formats/options.js';

const MOST_FILES = 10_000;
/** A file is marked at these lengths and at its end, so that another is soon seen to differ from it. */
const MARKED_LENGTHS = Array.from({ length: 16 }, (_, step) => 64 * 4 ** step);

const lengthOf = ({ marks }: NumberedFile): number => Math.max(0, ...marks.keys());

/**
 * Finds the ids that an input had before, if it is or begins with a file without ids that the state has seen. A file is
 * known by its bytes, and by the options that say which probabilities to read from them.
 */
export class FileRecogniser {
  private readonly hash: Hash;
  private length = 0;
  /** The digests of the input's first bytes, at each length that a known file or a later one may ask for. */
  private readonly digests = new Map<number, string>();
  /** Longest first. */
  private readonly lengthsToCome: number[];
  /** The files that do not differ from the input so far. */
  private alike: NumberedFile[];

  constructor(
    private readonly files: Map<string, NumberedFile>,
    { preset, scale, probsFrom, classesFrom, probsColumn, ignoreColumns, predictionsWhere }: FileOptions,
  ) {
    this.hash = createHash('sha256').update(
      JSON.stringify([preset, scale, probsFrom, classesFrom, probsColumn, ignoreColumns, predictionsWhere]),
    );
    this.alike = [...files.values()].filter((file) => lengthOf(file) > 0);
    this.lengthsToCome = [...new Set([...MARKED_LENGTHS, ...this.alike.map(lengthOf)])].sort((a, b) => b - a);
  }

  /** Undefined for a new input. */
  get idsAfter(): number | undefined {
    const same = this.files.get(this.digest());
    if (same) return same.idsAfter;
    const begun = this.alike.filter((file) => lengthOf(file) < this.length);
    // The ids after a file's end are taken, if it has grown in another way before.
    const isLongest = (file: NumberedFile): boolean =>
      [...this.files.values()].every(
        (each) => each.idsAfter !== file.idsAfter || lengthOf(each) <= lengthOf(file),
      );
    return begun.sort((a, b) => lengthOf(b) - lengthOf(a)).find(isLongest)?.idsAfter;
  }

  async readAll(chunks: AsyncIterable<Buffer>): Promise<void> {
    for await (const chunk of chunks) this.add(chunk);
  }

  /** For a pipe. Holds it back on disk for as long as it may be a known file, and then gives all of its bytes. */
  async readAhead(chunks: AsyncGenerator<Buffer>): Promise<AsyncGenerator<Buffer>> {
    if (this.alike.length === 0) return this.passOn(undefined, chunks);
    const folder = await mkdtemp(join(tmpdir(), 'coverset-'));
    const held = await open(join(folder, 'input'), 'w+');
    // Without a name, it goes with the process. Windows leaves it to the system's clean-up.
    await rm(folder, { recursive: true }).catch(() => {});
    while (this.alike.some((file) => lengthOf(file) > this.length)) {
      const { done, value } = await chunks.next();
      if (done) break;
      this.add(value);
      await held.appendFile(value);
    }
    return this.passOn(held.createReadStream({ start: 0 }), chunks);
  }

  /** Notes what the input's made-up ids came after, so that it gets the same ids again. The oldest file makes room. */
  remember(idsAfter: number): void {
    const { files } = this;
    const digest = this.digest();
    const marks = new Map([...this.digests].filter(([length]) => MARKED_LENGTHS.includes(length)));
    files.delete(digest);
    files.set(digest, { idsAfter, marks: marks.set(this.length, digest) });
    for (const oldest of [...files.keys()].slice(0, -MOST_FILES)) files.delete(oldest);
  }

  private async *passOn(
    held: AsyncIterable<Buffer> | undefined,
    rest: AsyncIterable<Buffer>,
  ): AsyncGenerator<Buffer> {
    if (held) yield* held;
    for await (const chunk of rest) {
      this.add(chunk);
      yield chunk;
    }
  }

  private add(chunk: Buffer): void {
    const { digests, lengthsToCome } = this;
    for (let rest = chunk; rest.length > 0; ) {
      const next = lengthsToCome.at(-1) ?? Infinity;
      const part = rest.subarray(0, Math.min(rest.length, next - this.length));
      this.hash.update(part);
      this.length += part.length;
      rest = rest.subarray(part.length);
      if (this.length === next) digests.set(lengthsToCome.pop() as number, this.digest());
    }
    this.alike = this.alike.filter(({ marks }) =>
      [...marks].every(([length, digest]) => length > this.length || digests.get(length) === digest),
    );
  }

  private digest(): string {
    return this.hash.copy().digest().toString('base64url', 0, 16);
  }
}

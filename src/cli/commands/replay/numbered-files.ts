import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { unreadableFile } from '../../../formats/files/unreadable-file.js';
import { canReadAgain } from '../../../formats/inputs/labels-file.js';
import type { FileOptions } from '../../../formats/options.js';

const MOST_FILES = 10_000;

/**
 * What a state knows a file by: its bytes, and the options that say which probabilities to read from them. A pipe has
 * none, as its rows are answered before its end is known.
 */
export async function digestOfFile(
  path: string,
  { preset, scale, probsFrom, classesFrom, probsColumn, ignoreColumns, predictionsWhere }: FileOptions,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!canReadAgain(path)) return undefined;
  const hash = createHash('sha256').update(
    JSON.stringify([preset, scale, probsFrom, classesFrom, probsColumn, ignoreColumns, predictionsWhere]),
  );
  try {
    for await (const chunk of createReadStream(path)) {
      if (signal.aborted) return undefined;
      hash.update(chunk);
    }
  } catch (error) {
    throw unreadableFile(path, error);
  }
  return hash.digest().toString('base64url', 0, 16);
}

/** Notes what the file's made-up ids came after, so that it gets the same ids again. The oldest file makes room. */
export function rememberFile(files: Map<string, number>, digest: string, idsAfter: number): void {
  files.delete(digest);
  files.set(digest, idsAfter);
  for (const oldest of [...files.keys()].slice(0, -MOST_FILES)) files.delete(oldest);
}

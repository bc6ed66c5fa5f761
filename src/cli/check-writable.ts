import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { ConfigError } from '../errors.js';

/** Before the work, so that a long run does not end in a failed write or an input overwritten. */
export function checkWritable(flag: string, path: string, otherFiles: readonly (string | undefined)[]): void {
  if (otherFiles.some((other) => other && resolve(other) === resolve(path))) {
    throw new ConfigError(`${flag} would overwrite ${path}, which this command also uses.`);
  }
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ConfigError(`${flag} needs a file, but ${path} is a folder.`);
  }
  try {
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
  } catch {
    throw new ConfigError(`${flag}: cannot write ${path}. Its folder is missing or read-only.`);
  }
}

import { getSystemErrorMap } from 'node:util';
import { ConfigError, messageOf } from '../../errors.js';

export function unreadableFile(path: string, cause: unknown): ConfigError {
  const [, reason = messageOf(cause)] =
    getSystemErrorMap().get((cause as NodeJS.ErrnoException).errno ?? 0) ?? [];
  return new ConfigError(`cannot read ${path}: ${reason}`, { cause });
}

import { orRefusal } from '../../errors.js';
import type { FileLine, InputRecord } from '../../records/records.js';
import { type InputOptions, readInputs } from './read-inputs.js';

export interface RecordUser {
  /** May throw a RecordError, which refuses that one record. */
  use(record: InputRecord, line: FileLine): void;
  refuse(line: FileLine, reason: string): void;
  warn(message: string): void;
  signal?: AbortSignal;
}

/** For commands to which the order of the records is nothing.  */
export async function forEachRecord(
  path: string,
  options: InputOptions,
  { use, refuse, warn, signal }: RecordUser,
): Promise<void> {
  for await (const { records, lines, refusals } of readInputs(path, options, { warn })) {
    if (signal?.aborted) return;
    for (const { line, reason } of refusals) refuse(line, reason);
    records.forEach((record, i) => {
      const error = orRefusal(() => use(record, lines[i]));
      if (error) refuse(lines[i], error.message);
    });
  }
}

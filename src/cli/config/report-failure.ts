import { inspect } from 'node:util';
import { CoversetError, RecordError } from '../../errors.js';
import { printable } from '../../printable.js';
import { EXIT } from '../command.js';

/** Prints why a command failed, and returns the exit status. Only a bug gets a stack trace. */
export function reportFailure(error: unknown): number {
  const isExpected = error instanceof CoversetError || (error instanceof Error && 'syscall' in error);
  if (!isExpected) {
    process.stderr.write(`coverset: unexpected failure: ${inspect(error)}\n`);
    return EXIT.crashed;
  }
  process.stderr.write(`coverset: ${error.message.split('\n').map(printable).join('\n')}\n`);
  return error instanceof RecordError ? EXIT.refused : EXIT.usage;
}

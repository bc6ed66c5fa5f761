import { constants } from 'node:os';

/** Why a command's signal aborted. It has the name that Node gives the reason of any abort. */
export class Interruption extends Error {
  override name = 'AbortError';

  constructor(readonly signalName: NodeJS.Signals) {
    super(`stopped by ${signalName}`);
  }
}

/** The status that a shell shows for a process which the signal ended. */
export function statusOfSignal(name: NodeJS.Signals): number {
  return 128 + constants.signals[name];
}

export function statusOfStop({ reason }: AbortSignal): number {
  return statusOfSignal(reason instanceof Interruption ? reason.signalName : 'SIGINT');
}

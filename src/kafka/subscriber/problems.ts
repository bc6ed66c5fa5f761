import * as z from 'zod';
import type { ConnectionOptions } from '../client/options.js';
import type { Position } from '../client/types.js';
import { Health } from '../stages/health.js';

/** Something that did not stop the subscription, but that someone should hear of. */
export type SubscriptionProblem = { message: string } & (
  | ({ kind: 'not-a-set' | 'not-a-record'; value: Buffer | null } & Position)
  | ({ kind: 'offsets-skipped'; resumedAt: number } & Position)
  | { kind: 'unavailable' }
);

export type ProblemListener = (problem: SubscriptionProblem) => void;

/** What a source and a sink both need. */
export interface Link {
  connection: ConnectionOptions;
  onProblem: ProblemListener;
  signal: AbortSignal;
}

export const callback = z.custom((value) => typeof value === 'function', 'must be a function').optional();

export function warnOfProblem({ message, kind }: SubscriptionProblem): void {
  process.emitWarning(message, { type: 'CoversetWarning', code: kind });
}

/** Waits out outages as the service's stages do, and tells `onProblem` of them. */
export function healthOf(name: string, { onProblem, signal }: Link): Health {
  const warn = (_: object, message: string): void => onProblem({ kind: 'unavailable', message });
  return new Health(name, { signal, log: { info: () => {}, warn } });
}

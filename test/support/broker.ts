import { randomBytes } from 'node:crypto';
import { describe, inject } from 'vitest';

/** The broker that all tests share. One that restarts its broker starts its own, with `startBroker`. */
export const brokers = inject('brokers');

export const describeWithBroker = describe.skipIf(brokers.length === 0);

/** For tests that call `startBroker`, which needs Java even when `KAFKA_BROKERS` is set. */
export const describeWithOwnBroker = describe.skipIf(!inject('canStartBrokers'));

/** A name for a topic, group or application that no other test or run uses. */
export function uniqueName(prefix: string): string {
  return `${prefix}-${randomBytes(5).toString('hex')}`;
}

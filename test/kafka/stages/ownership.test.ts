import { throwError } from 'rxjs';
import { expect, test } from 'vitest';
import { FencedError } from '../../../src/kafka/client/failures.js';
import { Ownership } from '../../../src/kafka/stages/ownership.js';

test.each([
  ['has passed to another instance is no cause for a warning', [], 'info'],
  ['is still held is warned of', [0], 'warn'],
])('a fenced round of a partition that %s', async (_name, partitionsByThen, level) => {
  const levels = [];
  const context = {
    log: { info: () => levels.push('info'), warn: () => levels.push('warn') },
    signal: new AbortController().signal,
    sizeLimits: { learnFrom: (error) => error },
  };
  const membership = { partitions: [0], confirm: async () => true };
  const task = { close: async () => {} };
  const ownership = new Ownership("The join stage's", context, membership, async () => task);
  await expect.poll(() => ownership.reconcile()).toEqual([task]);

  membership.partitions = partitionsByThen;
  throwError(() => new FencedError('Another writer took over.'))
    .pipe(ownership.supervise([task]))
    .subscribe();

  expect(levels).toEqual([level]);
  await ownership.close();
});

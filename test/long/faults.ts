/** `npm run test:faults [-- SEED]`: a million predictions and their labels, under 56 faults. */
import { randomBytes } from 'node:crypto';
import { runFaults } from './faults/run.js';
import { conclude, say } from './support/checks.js';
import { BUILT } from './support/instance.js';

const seed = process.argv[2] ?? randomBytes(4).toString('hex');
say(`Seed ${seed}. It fixes the traffic and each instance's faults, though not how they interleave.`);
await conclude(() =>
  runFaults({
    seed,
    count: 1_000_000,
    rounds: 10,
    brokerRestarts: 6,
    longestCalmMs: 12_000,
    entry: BUILT,
    say,
  }),
);

/**
 * `npm run test:faults -- [--brokers 1,3] [--rounds 10] [--only run|pipeline] [SEED]`: a million predictions and their
 * labels, under 56 faults, on one broker and then on three. Each round is a tenth of that. Three instances of
 * `coverset run` take them, and then two of a program with a pipeline, on the first of the clusters.
 */
import { randomBytes } from 'node:crypto';
import { parseArgs } from 'node:util';
import { runFaults } from './faults/run.js';
import { conclude, say } from './support/checks.js';
import { BUILT } from './support/instance.js';

const { values, positionals } = parseArgs({
  options: {
    brokers: { type: 'string', default: '1,3' },
    rounds: { type: 'string', default: '10' },
    only: { type: 'string' },
  },
  allowPositionals: true,
});
const seed = positionals[0] ?? randomBytes(4).toString('hex');
const rounds = Number(values.rounds);
say(`Seed ${seed}. It fixes the traffic and each instance's faults, though not how they interleave.`);
const brokerCounts = values.brokers.split(',').map(Number);
const PIPELINE = ['--import', 'tsx', 'test/long/faults/pipeline-service.ts'];
const cases = [
  ...brokerCounts.map((brokerCount) => ({ name: 'run', brokerCount, instances: 3, entry: BUILT })),
  { name: 'pipeline', brokerCount: brokerCounts[0], instances: 2, entry: PIPELINE, hasPipeline: true },
].filter(({ name }) => name === (values.only ?? name));
if (cases.length === 0) throw new Error('--only takes run or pipeline.');
await conclude(async () => {
  const checks = [];
  for (const { name, ...plan } of cases) {
    const cluster = `${plan.brokerCount === 1 ? 'one broker' : `${plan.brokerCount} brokers`} (${name})`;
    say(`On ${cluster}`);
    const found = await runFaults({
      seed,
      count: rounds * 100_000,
      rounds,
      ...plan,
      brokerRestarts: Math.max(3, Math.round(rounds * 0.6)),
      longestCalmMs: 12_000,
      say,
    });
    checks.push(...found.map((check) => ({ ...check, part: cluster })));
  }
  return checks;
}, rounds >= 10);

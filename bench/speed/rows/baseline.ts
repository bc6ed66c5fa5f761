import { join } from 'node:path';
import { cliOf, DIST } from '../harness/built.js';
import { Contest, type SharedJob } from '../harness/contest.js';
import { allJoined, timeChecked, writeLines } from '../harness/files.js';
import { generated, idOf, type Pool, rounded, writePool } from '../harness/inputs.js';
import { node } from '../harness/processes.js';
import { type Comparison, printComparisons } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';
import { withCluster } from '../kafka/cluster.js';
import { Deployment } from '../kafka/deployment.js';
import { AS_JSON, PACKED, trafficOf } from '../kafka/encodings.js';
import { coverset } from '../kafka/services.js';
import type { Job } from '../sides/job.js';
import { cpuMicrosecondsPerEvent, waitingFor } from './kafka.js';

/** The targets are set beside the release a543b0b. Work that has none may cost a tenth more, for noise. */
const NO_WORSE = 1.1;

/** Gives the microseconds for an event under each build, in every round. */
type Measure = (run: Run, pool: Pool, dists: string[]) => Promise<number[][]>;

function inMemory(job: Partial<Job> & Pick<Job, 'side'>): Measure {
  return async (run, pool, dists) => {
    const file = writePool(join(run.folder, 'pool'), pool);
    const shared: SharedJob = { work: 'per-event', pool: file, window: 10_000, checked: 2000 };
    const figures = await new Contest(run).time(
      job.side,
      shared,
      dists.map((dist) => ({ name: dist, runtime: 'node', job, dist })),
    );
    return figures.map(({ samples }) => samples.map((rate) => 1e6 / rate));
  };
}

function replayOf(countEvents: (run: Run, classes: number) => number): Measure {
  return (run, { rows, labels }, dists) => {
    const events = countEvents(run, rows[0].length);
    const tails = rows.map((row, at) => `"probs":[${rounded(row)}],"label":${labels[at]}}`);
    const lineOf = (event: number): string => `{"id":"${idOf(event)}",${tails[event % tails.length]}`;
    const file = writeLines(join(run.folder, 'replay.jsonl'), events, lineOf);
    return alternate(dists, run.quick ? 1 : 5, async (dist) => {
      const { wallSeconds } = await timeChecked(node(cliOf(dist), 'replay', file), allJoined(events));
      return (1e6 * wallSeconds) / events;
    });
  };
}

const onKafka: Measure = async (run, pool, dists) => {
  const classes = pool.rows[0].length;
  const traffic = trafficOf(pool, classes < 1000 ? AS_JSON : PACKED);
  const events = (classes > 10 ? 50_000 : 150_000) / (run.quick ? 5 : 1);
  let costs: number[][] = [];
  await withCluster(async (cluster) => {
    const deployments = await Promise.all(
      dists.map((dist) =>
        Deployment.open(run, cluster, { side: coverset(1, dist), traffic, waiting: waitingFor(run) }),
      ),
    );
    costs = await alternate(deployments, run.quick ? 1 : 5, async (deployment) =>
      cpuMicrosecondsPerEvent(await deployment.drain(events)),
    );
    for (const deployment of deployments) await deployment.close();
  });
  return costs;
};

const noWorse = (...widths: number[]): Record<number, number> =>
  Object.fromEntries(widths.map((classes) => [classes, NO_WORSE]));

/** For each count of classes, the most that it may cost. */
const CASES: [name: string, targets: Record<number, number>, measure: Measure][] = [
  ['The class', { 10: 0.7, 100: 0.7, 1000: NO_WORSE }, inMemory({ side: 'class' })],
  [
    'The class, late labels',
    { 10: 0.6, 100: 0.6 },
    inMemory({ side: 'class', work: 'late-labels', waiting: 200_000 }),
  ],
  [
    'No guard',
    noWorse(10, 100, 1000),
    inMemory({ side: 'class', rule: { score: 'raps', setRule: 'non-empty' } }),
  ],
  ['A window of a million', noWorse(10), inMemory({ side: 'class', window: 1_000_000 })],
  ['The operator', noWorse(10), inMemory({ side: 'operator' })],
  ['The stream', noWorse(10), inMemory({ side: 'stream' })],
  ['Batch sets', noWorse(10, 100, 1000), inMemory({ side: 'class', work: 'batch', checked: 5000 })],
  ['Replay', noWorse(10, 100), replayOf(({ quick }, classes) => (classes > 10 || quick ? 50_000 : 200_000))],
  ['Start-up', noWorse(10), replayOf(() => 1)],
  ['Kafka, late labels', { 10: 0.6, 100: 0.7, 1000: 0.5 }, onKafka],
];

/** Holds this build against that of another checkout, through the interfaces that every release has. */
export async function baselineRow(run: Run): Promise<void> {
  if (!run.baseline) throw new Error('the baseline row needs --baseline');
  const comparisons: Comparison[] = [];
  for (const [what, targets, measure] of CASES) {
    for (const [classes, atMost] of Object.entries(targets)) {
      const { name, load } = generated(run, Number(classes), 'peaked');
      const input = `${what}, ${name}`;
      if (!run.only.test(input)) continue;
      const [ours, samples] = await measure(run, load(), [DIST, join(run.baseline, 'dist')]);
      comparisons.push({ input, ours, peer: { name: 'the baseline', samples }, target: { atMost } });
    }
  }
  printComparisons(
    'Beside the baseline',
    'Microseconds for an event: of CPU in the library and on Kafka, and of the clock for `replay`.',
    comparisons,
  );
}

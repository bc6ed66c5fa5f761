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

/** The same work may cost a tenth more. With default options, a release may also do more for each event. */
const SAME_WORK = 1.1;
const WITH_DEFAULTS = 1.25;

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
      dists.map((dist) => Deployment.open(run, cluster, { side: coverset(1, dist), traffic })),
    );
    costs = await alternate(
      deployments,
      run.quick ? 1 : 5,
      async (deployment) => (1e6 * (await deployment.drain(events)).wallSeconds) / events,
    );
    for (const deployment of deployments) await deployment.close();
  });
  return costs;
};

const WIDTHS = [10, 100, 1000];
const CASES: [name: string, widths: number[], atMost: number, measure: Measure][] = [
  ['The class', WIDTHS, WITH_DEFAULTS, inMemory({ side: 'class' })],
  ['No guard', WIDTHS, SAME_WORK, inMemory({ side: 'class', rule: { score: 'raps', setRule: 'non-empty' } })],
  ['A window of a million', [10], WITH_DEFAULTS, inMemory({ side: 'class', window: 1_000_000 })],
  ['The operator', [10], WITH_DEFAULTS, inMemory({ side: 'operator' })],
  ['The stream', [10], WITH_DEFAULTS, inMemory({ side: 'stream' })],
  ['Batch sets', WIDTHS, SAME_WORK, inMemory({ side: 'class', work: 'batch', checked: 5000 })],
  [
    'Replay',
    [10, 100],
    SAME_WORK,
    replayOf(({ quick }, classes) => (classes > 10 || quick ? 50_000 : 200_000)),
  ],
  ['Start-up', [10], SAME_WORK, replayOf(() => 1)],
  ['Kafka', WIDTHS, SAME_WORK, onKafka],
];

/** Holds this build against that of another checkout, through the interfaces that every release has. */
export async function baselineRow(run: Run): Promise<void> {
  if (!run.baseline) throw new Error('the baseline row needs --baseline');
  const comparisons: Comparison[] = [];
  for (const [what, widths, atMost, measure] of CASES) {
    for (const classes of widths) {
      const { name, load } = generated(run, classes, 'peaked');
      const input = `${what}, ${name}`;
      if (!run.only.test(input)) continue;
      const [ours, samples] = await measure(run, load(), [DIST, join(run.baseline, 'dist')]);
      comparisons.push({ input, ours, peer: { name: 'the baseline', samples }, target: { atMost } });
    }
  }
  printComparisons(
    'Beside the baseline',
    'Microseconds for an event: of CPU in the library, and of the clock for the commands.',
    comparisons,
  );
}

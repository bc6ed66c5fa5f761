import { setTimeout as sleep } from 'node:timers/promises';
import { generated } from '../harness/inputs.js';
import { compact, median, printTable, spread, sum } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';
import { withCluster } from '../kafka/cluster.js';
import { Deployment, type Drained } from '../kafka/deployment.js';
import { AS_JSON, trafficOf } from '../kafka/encodings.js';
import { coverset } from '../kafka/services.js';
import { cpuMicrosecondsPerEvent, eventsPerSecond } from './kafka.js';

const LAYOUTS = [
  { instances: 1, partitions: 6 },
  { instances: 2, partitions: 6 },
  { instances: 3, partitions: 6 },
  { instances: 1, partitions: 48 },
];
const REBALANCE_MS = 3000;

export async function scalingRow(run: Run): Promise<void> {
  const { name, load } = generated(run, 10, 'peaked');
  const traffic = trafficOf(load(), AS_JSON);
  const events = run.quick ? 20_000 : 100_000;
  const results: Drained[][] = [];
  await withCluster(async (cluster) => {
    // One after another: on a few cores, the idle instances of the other layouts would be in the way.
    for (const { instances, partitions } of LAYOUTS) {
      const deployment = await Deployment.open(run, cluster, {
        side: coverset(instances),
        traffic,
        partitions,
      });
      if (instances > 1) await sleep(REBALANCE_MS);
      await deployment.drain(events / 2);
      results.push(...(await alternate([deployment], run.quick ? 1 : 3, () => deployment.drain(events))));
      await deployment.close();
    }
  });
  const costs = results.map((rounds) => rounds.map(cpuMicrosecondsPerEvent));
  printTable(
    'Instances and partitions',
    `Backlogs of ${compact(events)} labelled events of ${name}, as JSON. CPU is summed over the instances, which share this machine with the broker.`,
    [
      'Instances',
      'Partitions',
      'CPU µs per event',
      'Beside the first',
      'Share of each instance',
      'Events per second',
    ],
    LAYOUTS.map(({ instances, partitions }, at) => [
      ...[
        String(instances),
        String(partitions),
        spread(costs[at]),
        `${compact(median(costs[at]) / median(costs[0]))}x`,
      ],
      ...[sharesOf(results[at]), spread(results[at].map(eventsPerSecond))],
    ]),
  );
}

function sharesOf(rounds: Drained[]): string {
  const total = sum(rounds.map(({ cpuSeconds }) => cpuSeconds));
  return rounds[0].cpuSecondsByProcess
    .map((_, instance) => sum(rounds.map(({ cpuSecondsByProcess }) => cpuSecondsByProcess[instance])))
    .map((seconds) => `${Math.round((100 * seconds) / total)}%`)
    .join(', ');
}

import { generated } from '../harness/inputs.js';
import { type Comparison, printComparisons } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';
import { withCluster } from '../kafka/cluster.js';
import { Deployment } from '../kafka/deployment.js';
import { trafficOf } from '../kafka/encodings.js';
import { coverset, pipeline } from '../kafka/services.js';
import { CASES, cpuMicrosecondsPerEvent, eventsPerSecond, waitingFor } from './kafka.js';

/** The target is for what the service adds. A copy of each record is the user's own work, and is only shown. */
const SIDES = [pipeline('sets a field'), pipeline('copies the record', '--copy')];

export async function pipelineRow(run: Run): Promise<void> {
  const throughput: Comparison[] = [];
  const cpu: Comparison[] = [];
  await withCluster(async (cluster) => {
    for (const { classes, encoding, events } of CASES) {
      const { name, load } = generated(run, classes, 'peaked');
      const input = `${name}, ${encoding.name}`;
      if (!run.only.test(input)) continue;
      const traffic = trafficOf(load(), encoding);
      const deployments = await Promise.all(
        [coverset(), ...SIDES].map((side) =>
          Deployment.open(run, cluster, { side, traffic, waiting: waitingFor(run) }),
        ),
      );
      const [plain, ...piped] = await alternate(deployments, run.quick ? 3 : 5, (deployment) =>
        deployment.drain(events / (run.quick ? 5 : 1)),
      );
      for (const deployment of deployments) await deployment.close();
      for (const [at, side] of SIDES.entries()) {
        const compare = (figure: typeof eventsPerSecond): Comparison => ({
          input: `${input}; the map ${side.name}`,
          ours: piped[at].map(figure),
          peer: { name: '`coverset run`', samples: plain.map(figure) },
        });
        throughput.push({ ...compare(eventsPerSecond), target: at === 0 ? { atLeast: 0.85 } : undefined });
        cpu.push(compare(cpuMicrosecondsPerEvent));
      }
    }
  });
  printComparisons(
    'A pipeline in the service',
    'Events per second through the backlog of the Kafka row. `startService` runs one `map`, which adds a field to each record, and then `toSets`. All sides write the same messages.',
    throughput,
  );
  printComparisons(
    "A pipeline's CPU",
    "CPU microseconds per event in the same rounds, without the broker's.",
    cpu,
  );
}

import { generated } from '../harness/inputs.js';
import { type Comparison, printComparisons } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';
import { withCluster } from '../kafka/cluster.js';
import { Deployment } from '../kafka/deployment.js';
import { trafficOf } from '../kafka/encodings.js';
import { coverset, PIPELINE } from '../kafka/services.js';
import { CASES, cpuMicrosecondsPerEvent, eventsPerSecond, waitingFor } from './kafka.js';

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
        [PIPELINE, coverset()].map((side) =>
          Deployment.open(run, cluster, { side, traffic, waiting: waitingFor(run) }),
        ),
      );
      const [piped, plain] = await alternate(deployments, run.quick ? 3 : 5, (deployment) =>
        deployment.drain(events / (run.quick ? 5 : 1)),
      );
      for (const deployment of deployments) await deployment.close();
      const compare = (figure: typeof eventsPerSecond): Comparison => ({
        input,
        ours: piped.map(figure),
        peer: { name: '`coverset run`', samples: plain.map(figure) },
      });
      throughput.push({ ...compare(eventsPerSecond), target: { atLeast: 0.85 } });
      cpu.push(compare(cpuMicrosecondsPerEvent));
    }
  });
  printComparisons(
    'A pipeline in the service',
    'Events per second through the backlog of the Kafka row. `startService` runs one `map`, which copies each record and adds a field, and then `toSets`. Both sides write the same messages.',
    throughput,
  );
  printComparisons(
    "A pipeline's CPU",
    "CPU microseconds per event in the same rounds, without the broker's.",
    cpu,
  );
}

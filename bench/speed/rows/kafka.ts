import { generated } from '../harness/inputs.js';
import { Equivalence } from '../harness/quality.js';
import { type Comparison, printComparisons } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';
import { fastestQuix } from '../kafka/best-quix.js';
import { withCluster } from '../kafka/cluster.js';
import { Deployment, type Drained } from '../kafka/deployment.js';
import { AS_JSON, PACKED, trafficOf } from '../kafka/encodings.js';
import { coverset, KAFKAJS_ONLY, OPERATORS } from '../kafka/services.js';

/** Backlogs that keep each side busy for seconds. Quix goes round the same rows fewer times. */
export const CASES = [
  { classes: 10, encoding: AS_JSON, events: 150_000, quixEvents: 40_000, besideKafkajs: 1 },
  { classes: 100, encoding: AS_JSON, events: 80_000, quixEvents: 30_000, besideKafkajs: 0.75 },
  { classes: 1000, encoding: PACKED, events: 50_000, quixEvents: 25_000, besideKafkajs: 0.45 },
];

/** On any machine. The aims for the three inputs are 8, 5 and 3. */
const BESIDE_QUIX = 2;

export const waitingFor = ({ quick }: Run): number => (quick ? 20_000 : 200_000);
export const eventsPerSecond = ({ events, wallSeconds }: Drained): number => events / wallSeconds;
export const cpuMicrosecondsPerEvent = ({ events, cpuSeconds }: Drained): number =>
  (1e6 * cpuSeconds) / events;

export async function kafkaRow(run: Run): Promise<void> {
  const throughput: Comparison[] = [];
  const cpu: Comparison[] = [];
  const equivalence = new Equivalence();
  let triedIntervals = '';
  await withCluster(async (cluster) => {
    for (const { classes, encoding, events, quixEvents, besideKafkajs } of CASES) {
      const { name, load } = generated(run, classes, 'peaked');
      const input = `${name}, ${encoding.name}`;
      if (!run.only.test(input)) continue;
      const traffic = trafficOf(load(), encoding);
      const { side: quixSide, tried } = await fastestQuix(run, cluster, traffic);
      triedIntervals = tried;
      const deployments = await Promise.all(
        [coverset(), quixSide, KAFKAJS_ONLY, OPERATORS].map((side) =>
          Deployment.open(run, cluster, { side, traffic, waiting: waitingFor(run) }),
        ),
      );
      const [ours, quix, plain, piped] = await alternate(deployments, run.quick ? 1 : 3, (deployment) =>
        deployment.drain((deployment.plan.side === quixSide ? quixEvents : events) / (run.quick ? 5 : 1)),
      );
      for (const deployment of deployments) await deployment.close();

      const compare = (figure: typeof eventsPerSecond, peer: string, theirs: Drained[]): Comparison => ({
        input,
        ours: ours.map(figure),
        peer: { name: peer, samples: theirs.map(figure) },
      });
      throughput.push(
        { ...compare(eventsPerSecond, quixSide.name, quix), target: { atLeast: BESIDE_QUIX } },
        { ...compare(eventsPerSecond, KAFKAJS_ONLY.name, plain), target: { atLeast: besideKafkajs } },
        compare(eventsPerSecond, OPERATORS.name, piped),
      );
      cpu.push(
        { ...compare(cpuMicrosecondsPerEvent, quixSide.name, quix), target: { atMost: 1 / 3 } },
        compare(cpuMicrosecondsPerEvent, KAFKAJS_ONLY.name, plain),
        compare(cpuMicrosecondsPerEvent, OPERATORS.name, piped),
      );
      equivalence.compare(
        input,
        'Quix Streams',
        'raps, non-empty',
        deployments[0].sets.quality,
        deployments[1].sets.quality,
      );
    }
  });
  printComparisons(
    'Kafka throughput',
    'Events per second through a backlog on 6 partitions, exactly once (the operators: at least once), until every set is committed and every label joined. ' +
      `Each label is for a random one of ${waitingFor(run).toLocaleString('en')} waiting predictions. Start-up is left out. Every prediction was seen to have one set. Quix Streams did ${triedIntervals}, on the first input.`,
    throughput,
  );
  printComparisons(
    'Kafka client CPU',
    "CPU microseconds per event in the same rounds, without the broker's.",
    cpu,
  );
  equivalence.print('Kafka');
}

import { once } from 'node:events';
import { DIST } from '../harness/built.js';
import { compiledSide } from '../harness/compile.js';
import { generated } from '../harness/inputs.js';
import { SideProcess } from '../harness/processes.js';
import { type Comparison, printComparisons, quantile } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';
import { withCluster } from '../kafka/cluster.js';
import { Deployment } from '../kafka/deployment.js';
import { AS_JSON, trafficOf } from '../kafka/encodings.js';
import { type HttpResult, postPredictions, TOKEN } from '../kafka/http-load.js';
import { coverset } from '../kafka/services.js';

const PEER = 'Hono and kafkajs alone';
const CONNECTIONS = [64, 8, 1];

type Post = (connections: number, seconds: number) => Promise<HttpResult>;

export async function httpRow(run: Run): Promise<void> {
  const { name, load } = generated(run, 10, 'peaked');
  const traffic = trafficOf(load(), AS_JSON);
  await withCluster(async (cluster) => {
    // Its windows are filled from Kafka first.
    const side = coverset(1, DIST, { COVERSET_API_TOKEN: TOKEN });
    const deployment = await Deployment.open(run, cluster, { side, traffic });

    await cluster.client.createTopics([{ topic: 'bodies', partitions: 1, config: {} }]);
    const bare = new SideProcess(compiledSide(run.folder, 'hono-only')(cluster.address, 'bodies'));
    const [bareUrl] = await once(bare.lines, 'line');
    let bareEvents = 0;
    const nextBody = (): string => String(deployment.predictionOf(bareEvents++).value);
    const sides: Post[] = [
      (connections, seconds) => deployment.post(connections, seconds),
      (connections, seconds) => postPredictions({ url: bareUrl, connections, seconds, nextBody }),
    ];

    await alternate(sides, 1, (post) => post(Math.max(...CONNECTIONS), run.quick ? 4 : 8));
    const throughputs: Comparison[] = [];
    const delays: Comparison[] = [];
    for (const connections of CONNECTIONS) {
      const [ours, theirs] = await alternate(sides, run.quick ? 1 : 3, (post) => post(connections, 6));
      const compare = (figure: (result: HttpResult) => number): Comparison => ({
        input: `${connections} at a time, ${name}`,
        ours: ours.map(figure),
        peer: { name: PEER, samples: theirs.map(figure) },
      });
      throughputs.push({ ...compare(({ perSecond }) => perSecond), target: { atLeast: 0.6 } });
      delays.push({ ...compare(({ delaysMs }) => quantile(delaysMs, 0.99)), target: { atMost: 2 } });
    }
    await bare.stop('SIGTERM');
    await deployment.close();

    printComparisons(
      'HTTP throughput',
      'Requests a second, with one prediction each. The peer only writes each body to Kafka and waits for the ' +
        'acknowledgement. Coverset also makes the set, publishes it and keeps the prediction for its label. What it does after its last reply adds to its time.',
      throughputs,
    );
    printComparisons('HTTP latency', 'The p99 of the same requests, in milliseconds.', delays);
  });
}

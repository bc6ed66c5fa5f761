import { setTimeout as sleep } from 'node:timers/promises';
import { generated } from '../harness/inputs.js';
import { type Comparison, compact, printComparisons, quantile } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';
import { fastestQuix, findBestQuix } from '../kafka/best-quix.js';
import { withCluster } from '../kafka/cluster.js';
import { Deployment } from '../kafka/deployment.js';
import { AS_JSON, trafficOf } from '../kafka/encodings.js';
import { coverset } from '../kafka/services.js';

/** As a producer that lingers for 5 ms. */
const TICK_MS = 5;

export async function latencyRow(run: Run): Promise<void> {
  const { name, load } = generated(run, 10, 'peaked');
  const traffic = trafficOf(load(), AS_JSON);
  const seconds = run.quick ? 2 : 4;
  await withCluster(async (cluster) => {
    const rate = (await fastestQuix(run, cluster, traffic)).figure / 2;
    const { side: quixSide, tried } = await findBestQuix(run, cluster, {
      traffic,
      intervalsSeconds: run.quick ? [0.05] : [0.01, 0.03, 0.1, 0.3],
      best: Math.min,
      measure: async (deployment) => quantile(await delaysMs(deployment, rate, seconds), 0.99),
    });
    const deployments = await Promise.all(
      [coverset(), quixSide].map((side) => Deployment.open(run, cluster, { side, traffic })),
    );
    const measure = (deployment: Deployment): Promise<number[]> => delaysMs(deployment, rate, seconds);
    // Small transactions take other paths than a backlog does, so they get a round to warm up.
    await alternate(deployments, 1, (deployment) => delaysMs(deployment, rate, seconds / 2));
    const [ours, theirs] = await alternate(deployments, run.quick ? 1 : 3, measure);
    for (const deployment of deployments) await deployment.close();

    const compare = (percentile: number): Comparison => {
      const figure = (delays: number[]): number => quantile(delays, percentile / 100);
      const peer = { name: quixSide.name, samples: theirs.map(figure) };
      return { input: `p${percentile}, ${name}`, ours: ours.map(figure), peer };
    };
    printComparisons(
      'Kafka latency',
      `Milliseconds from a prediction produced to its committed set read, at ${compact(rate)} labelled events a second, ` +
        `which is half of the top rate of Quix Streams. Its p99 by commit interval was ${tried}.`,
      [{ ...compare(99), target: { atMost: 0.5 } }, compare(50)],
    );
  });
}

/** Sends at a steady rate, whether or not the side keeps up. Each label follows one tick after its prediction. */
async function delaysMs(deployment: Deployment, rate: number, seconds: number): Promise<number[]> {
  const events = deployment.takeEvents(Math.round(rate * seconds));
  const sentAtMs = new Float64Array(events.length);
  const delays: number[] = [];
  deployment.sets.onSet = (event, readAtMs) => delays.push(readAtMs - sentAtMs[event - events[0]]);
  const writer = await deployment.cluster.client.openWriter();

  async function produce(): Promise<void> {
    const startMs = performance.now();
    for (let predicted = 0, labelled = 0; labelled < events.length; ) {
      const tick = sleep(TICK_MS);
      const nowMs = performance.now();
      const due = Math.min(events.length, Math.ceil((rate * (nowMs - startMs)) / 1000));
      sentAtMs.fill(nowMs, predicted, due);
      const messages = [
        ...events.slice(predicted, due).map((event) => deployment.predictionOf(event)),
        ...events.slice(labelled, predicted).map((event) => deployment.labelOf(event)),
      ];
      deployment.noteSent(messages, await writer.send(messages));
      [labelled, predicted] = [predicted, due];
      await tick;
    }
  }

  await Promise.all([produce(), deployment.sets.expect(deployment.eventCount)]);
  await writer.close();
  await deployment.untilDone();
  return delays;
}

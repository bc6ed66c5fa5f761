import { type Growth, printGrowth } from '../harness/growth.js';
import { generated } from '../harness/inputs.js';
import { compact } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';
import { withCluster } from '../kafka/cluster.js';
import { Deployment } from '../kafka/deployment.js';
import { AS_JSON, trafficOf } from '../kafka/encodings.js';
import { coverset } from '../kafka/services.js';

/** Enough to reach every join partition. */
const PROBE_LABELS = 200;
const STARTS = [
  { name: 'Restart with its state folder', isCold: false },
  { name: 'Restart from Kafka alone', isCold: true },
];

export async function recoveryRow(run: Run): Promise<void> {
  const traffic = trafficOf(generated(run, 10, 'peaked').load(), AS_JSON);
  const small = run.quick ? 5000 : 50_000;
  const bySize: number[][][] = [];
  await withCluster(async (cluster) => {
    for (const size of [small, 10 * small]) {
      const deployment = await Deployment.open(run, cluster, { side: coverset(), traffic });
      const waiting = deployment.takeEvents(size);
      const release = await deployment.load(waiting, (event) => [deployment.predictionOf(event)]);
      await release();
      // The oldest and the newest, so that the whole of the state must be back.
      const takeProbes = (): number[] => [
        ...waiting.splice(0, PROBE_LABELS),
        ...waiting.splice(-PROBE_LABELS),
      ];
      await sendLabels(deployment, takeProbes());
      await deployment.untilDone();
      bySize.push(
        await alternate(STARTS, run.quick ? 1 : 3, ({ isCold }) =>
          restartMs(deployment, isCold, takeProbes()),
        ),
      );
      await deployment.close();
    }
  });
  printGrowth(
    'Recovery',
    `Milliseconds from starting the service until it is ready and has joined labels to predictions that waited through a clean stop, with ${compact(small)} and ${compact(10 * small)} waiting. Start-up is included.`,
    STARTS.map(({ name }, at): Growth => ({ name, small: bySize[0][at], large: bySize[1][at] })),
  );
}

async function sendLabels(deployment: Deployment, events: number[]): Promise<void> {
  const release = await deployment.load(events, (event) => [deployment.labelOf(event)]);
  await release();
}

async function restartMs(deployment: Deployment, isCold: boolean, probes: number[]): Promise<number> {
  await deployment.stopService();
  if (isCold) deployment.forgetLocalState();
  await sendLabels(deployment, probes);
  const startMs = performance.now();
  deployment.service = deployment.plan.side.start(deployment.wiring);
  await deployment.untilDone();
  await deployment.until('ready', () => deployment.service.isReady());
  return performance.now() - startMs;
}

import type { Summary } from '../../../calibrate/summarize.js';
import { connectKafka } from '../../../kafka/client/connect.js';
import type { Log } from '../../../kafka/client/types.js';
import type { ServiceOptions } from '../../../kafka/options.js';
import { pause } from '../../../kafka/rounds/repeat.js';
import { type Service, startStages } from '../../../kafka/service.js';
import { InstanceStats } from '../../../monitor/instance-stats.js';
import type { MonitorOptions } from '../../../monitor/options.js';
import type { MonitorSource } from '../../../monitor/source.js';
import type { Answer } from '../../../records/records.js';
import { startDashboard } from './dashboard.js';
import { type InputTopics, openTraffic, type Send } from './kafka-traffic.js';
import { Narrator } from './narrator.js';
import { pacedSteps, type Scan, type TrafficOptions } from './traffic.js';

const POLL_MS = 100;

type Options = ServiceOptions & MonitorOptions & TrafficOptions & InputTopics;

/** Hands the narrator the sets of the scans that it has asked for, as the service emits them. */
class NarratedInstance extends InstanceStats {
  narrator: Narrator | undefined;
  readonly awaited = new Map<string, Scan>();

  override answered(sets: readonly Answer[], latenciesMs: readonly number[]): void {
    super.answered(sets, latenciesMs);
    for (const set of sets) {
      const scan = this.awaited.get(set.id);
      if (scan) this.narrator?.tell(scan, set);
      this.awaited.delete(set.id);
    }
  }
}

export function produceOnly(options: Options, log: Log, signal: AbortSignal): Promise<void> {
  return withTraffic(options, log, signal, async (send) => {
    const { predictionsTopic, labelsTopic, rate } = options;
    log.info(
      {},
      `Writing ${rate} predictions a second to ${predictionsTopic[0]}, and labels to ${labelsTopic[0]}`,
    );
    for await (const steps of pacedSteps(options, signal)) await send(steps);
  });
}

/** The traffic, the service and the dashboard, in one process and through a real broker. */
export async function runOnKafka(options: Options, log: Log, signal: AbortSignal): Promise<void> {
  const instance = new NarratedInstance();
  let service: Service | undefined;
  const source: MonitorSource = {
    instance,
    summary: (wantsDetail) => service?.summary(wantsDetail),
    readiness: () => service?.readiness() ?? { ready: false, reason: 'Connecting to Kafka.' },
  };
  const brief = (): Summary | undefined => source.summary(() => false);
  const serviceEnded = new AbortController();
  const ending = AbortSignal.any([signal, serviceEnded.signal]);
  const until = async (isDone: () => unknown): Promise<void> => {
    while (!ending.aborted && !isDone()) await pause(POLL_MS, ending);
  };

  const monitor = await startDashboard(options, source);
  try {
    await withTraffic(options, log, ending, async (send) => {
      service = await startStages(options, { log: withoutAlerts(log), instance, signal });
      service.done.catch(() => serviceEnded.abort());
      await until(brief);
      const labelledBefore = brief()?.labelled ?? 0;
      const narrator = new Narrator(options, monitor.url, brief);
      instance.narrator = narrator;
      for await (const steps of pacedSteps(options, ending)) {
        for (const { scan } of steps) {
          if (scan && narrator.isNotable(scan)) instance.awaited.set(scan.prediction.id, scan);
        }
        await send(steps);
      }
      await until(() => (brief()?.labelled ?? 0) >= labelledBefore + (options.events ?? 0));
      narrator.conclude();
    });
  } finally {
    await monitor.close();
    await service?.stop();
  }
}

/** The narrator tells of those. */
function withoutAlerts(log: Log): Log {
  const at =
    (level: keyof Log) =>
    (fields: object, message: string): void => {
      if (!('alert' in fields)) log[level](fields, message);
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

async function withTraffic(
  options: Options,
  log: Log,
  signal: AbortSignal,
  use: (send: Send) => Promise<void>,
): Promise<void> {
  const client = await connectKafka(options, log);
  try {
    await use(await openTraffic(client, options, { log, signal }));
  } finally {
    await client.close();
  }
}

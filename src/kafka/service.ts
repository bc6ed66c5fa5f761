import { once, setMaxListeners } from 'node:events';
import {
  type BriefSummary,
  briefSummary,
  type DetailFilter,
  type Summary,
  summarize,
} from '../calibrate/summarize.js';
import type { WarmStart } from '../calibrate/warm-start.js';
import { messageOf } from '../errors.js';
import { createDecoder } from '../formats/decoder.js';
import type { MessageDecoder } from '../formats/types.js';
import type { ApiBackend } from '../monitor/api/backend.js';
import type { Readiness } from '../monitor/source.js';
import { parseOptions } from '../parse-options.js';
import { pipelineSchema } from '../records/options.js';
import { resolveSettings } from '../records/settings.js';
import { connectKafka } from './client/connect.js';
import { isTransient, retry } from './client/failures.js';
import type { KafkaClient, Log } from './client/types.js';
import { bestEffort } from './client/waiting.js';
import { type ServiceOptions, serviceSchema } from './options.js';
import type { RoundOptions } from './pipeline/run-round.js';
import { RequestLog } from './requests/request-log.js';
import { Responder } from './requests/responder.js';
import { CalibrateStage } from './stages/calibrate/calibrate-stage.js';
import { Presence } from './stages/calibrate/presence.js';
import { PublishStage } from './stages/calibrate/publish-stage.js';
import type { Context, InstanceObserver } from './stages/context.js';
import { createJoinStage } from './stages/join/join-stage.js';
import { StateFolder } from './stages/join/state-folder.js';
import { createPredictStage } from './stages/predict/predict-stage.js';
import { chooseStart } from './stages/predict/start-from.js';
import { SizeLimits } from './topics/size-limits.js';
import { prepareTopics } from './topics/topics.js';

/** With the goodbyes to the broker that follow, a stop fits the 10 s that Docker allows. */
const DRAIN_MS = 5000;
/** A cluster goes on naming a dead broker until its session ends, which takes 9 s, or 18 s with ZooKeeper. */
const START_PATIENCE_MS = 25_000;

export interface ServiceParts {
  log: Log;
  instance?: InstanceObserver;
  warmStart?: WarmStart;
  /** A user's pipeline. */
  round?: RoundOptions;
  /** Whether `accept` will be called. */
  takesRequests?: boolean;
  /** Gives up a start that is waiting for the cluster. */
  signal?: AbortSignal;
  /** In place of a connection to the brokers. The service closes it. */
  client?: KafkaClient;
}

export interface Service extends ApiBackend {
  /** Of the whole deployment. Undefined while the windows are being restored. */
  summary(wantsDetail?: DetailFilter): Summary | undefined;
  briefSummary(): BriefSummary | undefined;
  readiness(): Readiness;
  /** Settles when the service has stopped. It rejects on a failure that trying again cannot mend. */
  done: Promise<void>;
  /** Commits the work in hand and leaves the groups, so that other instances take over at once. */
  stop(): Promise<void>;
}

/** Resolves once the broker has answered and the topics are there. Options that are not its own are ignored. */
export async function startStages(
  given: ServiceOptions,
  { log, instance, warmStart, round, takesRequests, signal, client: givenClient }: ServiceParts,
): Promise<Service> {
  const options = parseOptions(serviceSchema, given);
  const settings = resolveSettings(pipelineSchema.strip().parse(options));
  const decoder = createDecoder(options, {
    onRegistryWait: (reason) => log.warn({}, reason),
    keepsRecords: round !== undefined,
  });
  const client = givenClient ?? (await connectKafka(options, log));
  let folder: StateFolder | undefined;
  try {
    folder = new StateFolder(options.stateDir, options.appId);
    const stopper = new AbortController();
    setMaxListeners(0, stopper.signal);
    const shared = { appId: options.appId, client, settings, log, instance, signal: stopper.signal };
    const context = await outlastingFailover(log, async () => {
      signal?.throwIfAborted();
      const topics = await prepareTopics(client, options, takesRequests);
      const context = { ...shared, topics, sizeLimits: new SizeLimits(options.appId) };
      await chooseStart(context, options.startFrom);
      return context;
    });
    return runStages(context, decoder, folder, stopper, { warmStart, round });
  } catch (error) {
    folder?.release();
    await client.close();
    throw error;
  }
}

function outlastingFailover<Result>(log: Log, work: () => Promise<Result>): Promise<Result> {
  let hasWarned = false;
  function warn(error: unknown): never {
    if (isTransient(error) && !hasWarned) log.warn({}, `${messageOf(error)} Trying again`);
    hasWarned = true;
    throw error;
  }
  return retry(() => work().catch(warn), START_PATIENCE_MS);
}

function runStages(
  context: Context,
  decoder: MessageDecoder,
  folder: StateFolder,
  stopper: AbortController,
  { warmStart, round }: Pick<ServiceParts, 'warmStart' | 'round'>,
): Service {
  const { client, signal } = context;
  const calibrate = new CalibrateStage(context);
  const presence = new Presence(context, calibrate, warmStart);
  const join = createJoinStage(context, folder, calibrate);
  const publish = new PublishStage(context, calibrate, join);
  const requests = new RequestLog(context);
  const predict = createPredictStage(context, decoder, calibrate, requests, round);
  const responder = new Responder(context, decoder, calibrate, requests);

  /** Any sooner, and a restart would commit `warming` sets. */
  async function predictOnceCalibrated(): Promise<void> {
    await presence.settled;
    responder.open();
    await predict.run();
  }

  async function runAll(): Promise<void> {
    const writers = [presence, join, publish].map((stage) => presence.entered.then(() => stage.run()));
    const runs = [calibrate.run(), requests.run(), ...writers, predictOnceCalibrated()];
    const settled = Promise.allSettled(runs.map((run) => run.finally(() => stopper.abort())));
    await once(signal, 'abort');
    // Closing the client fails whatever still waits for a broker. The next owner does that work again.
    await bestEffort(settled, DRAIN_MS);
    await client.close();
    const results = await settled;
    folder.release();
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  const done = runAll();
  return {
    done,
    summary: (wantsDetail) =>
      calibrate.isCaughtUp ? summarize(calibrate.calibrator, wantsDetail) : undefined,
    briefSummary: () => (calibrate.isCaughtUp ? briefSummary(calibrate.calibrator) : undefined),
    readiness() {
      const reason = signal.aborted
        ? 'The service is stopping.'
        : (calibrate.problem ?? predict.problem ?? requests.problem);
      // Labels can wait in Kafka, so trouble with them is no cause to send predictions elsewhere.
      const stalled = reason ? undefined : (join.problem ?? publish.problem);
      return { ready: !reason, reason, stalled, overruled: presence.overruled };
    },
    accept: (body, role) => responder.accept(body, role),
    async stop() {
      await responder.close();
      presence.isLeaving = true;
      stopper.abort();
      return done;
    },
  };
}

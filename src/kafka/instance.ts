import { endWith, filter, ignoreElements, map, Subject, takeUntil, timer } from 'rxjs';
import { ConfigError, UnavailableError } from '../errors.js';
import { readCalibrationFile } from '../formats/inputs/calibration-file.js';
import { alphaWarning } from '../formats/inputs/likely-mistakes.js';
import { FIELD_NAMES } from '../formats/native-record.js';
import type { ApiBackend } from '../monitor/api/backend.js';
import { InstanceStats } from '../monitor/instance-stats.js';
import { createLogger } from '../monitor/logger.js';
import { startMonitor } from '../monitor/server.js';
import type { MonitorSource } from '../monitor/source.js';
import { parseOptions } from '../parse-options.js';
import type { Alert } from '../records/alert.js';
import { pipelineSchema } from '../records/options.js';
import { resolveSettings } from '../records/settings.js';
import type { Answer } from '../tasks/task.js';
import type { AnyPipeline } from './pipeline/pipeline.js';
import { startSchema } from './run-options.js';
import type { RunningService, StartOptions } from './running-service.js';
import { type Service, startStages } from './service.js';

const CONNECTING = 'Connecting to Kafka.';
const SUMMARY_INTERVAL_MS = 1000;

class ObservedInstance extends InstanceStats {
  readonly sets$ = new Subject<Answer>();
  readonly alerts$ = new Subject<Alert>();

  override answered(sets: readonly Answer[], latenciesMs: readonly number[]): void {
    super.answered(sets, latenciesMs);
    if (this.sets$.observed) for (const set of sets) this.sets$.next(set);
  }

  alerted(alert: Alert): void {
    this.alerts$.next({ ...alert });
  }
}

/** The stages, with their log, their calibration file and their HTTP server. */
export async function startInstance(
  given: StartOptions,
  pipeline?: AnyPipeline,
): Promise<RunningService<Answer>> {
  const options = parseOptions(startSchema, given);
  if (pipeline !== undefined && typeof pipeline !== 'function')
    throw new ConfigError(
      'The pipeline must be a function, such as (records$, toSets) => records$.pipe(toSets).',
    );
  const { calibration, signal, roundTimeout } = options;
  const log = createLogger(options);
  const settings = resolveSettings(pipelineSchema.strip().parse(options));
  const warning = alphaWarning(options.alpha);
  if (warning) log.warn({}, warning);
  const warmStart = calibration
    ? await readCalibrationFile(calibration, { ...options, timeColumn: [] }, settings, {
        onRefused: (line, reason) => log.warn({}, `${calibration}, line ${line}: ${reason}`),
        warn: (message) => log.warn({}, message),
      })
    : undefined;

  const instance = new ObservedInstance();
  let started: Service | undefined;
  const source: MonitorSource = {
    instance,
    summary: (wantsDetail) => started?.summary(wantsDetail),
    readiness: () => started?.readiness() ?? { ready: false, reason: CONNECTING },
  };
  const backend: ApiBackend = {
    accept: (body, role) => started?.accept(body, role) ?? Promise.reject(new UnavailableError(CONNECTING)),
  };
  // First, so that a port in use stops an instance before it has disturbed its group.
  const api = { token: options.apiToken, tokenFile: options.apiTokenFile, backend };
  const monitor = await startMonitor(options, source, api);
  // The decoder passes Coverset's own fields as they were in the message.
  const passFields = options.passFields.filter((name) => !FIELD_NAMES.has(name));
  const service = await startStages(options, {
    log,
    instance,
    warmStart,
    signal,
    takesRequests: (api.token ?? api.tokenFile) !== undefined,
    round: pipeline && { pipeline, passFields, roundTimeout },
  }).catch(async (error) => {
    await monitor.close();
    throw error;
  });
  started = service;
  const { url } = monitor;
  log.info({ appId: options.appId, url }, `Coverset is running. The dashboard is at ${url}`);

  const done = service.done
    .then(() => log.info({}, 'Stopped'))
    .finally(() => {
      signal?.removeEventListener('abort', beginStop);
      instance.sets$.complete();
      instance.alerts$.complete();
      return monitor.close();
    });
  function beginStop(): void {
    // A failure is reported once, by `done`.
    service.stop().catch(() => {});
  }
  if (signal?.aborted) beginStop();
  else signal?.addEventListener('abort', beginStop);
  return {
    sets$: instance.sets$.asObservable(),
    alerts$: instance.alerts$.asObservable(),
    summaries$: timer(0, SUMMARY_INTERVAL_MS).pipe(
      takeUntil(instance.alerts$.pipe(ignoreElements(), endWith('stopped'))),
      map(() => service.briefSummary()),
      filter((summary) => summary !== undefined),
    ),
    url,
    done,
    stop(): Promise<void> {
      beginStop();
      return done;
    },
  };
}

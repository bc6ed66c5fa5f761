import { once } from 'node:events';
import { UnavailableError } from '../../errors.js';
import { calibrationShape, readCalibrationFile } from '../../formats/inputs/calibration-file.js';
import { alphaWarning } from '../../formats/inputs/likely-mistakes.js';
import { fileShape } from '../../formats/options.js';
import { serviceShape } from '../../kafka/options.js';
import type { Service } from '../../kafka/service.js';
import type { ApiBackend } from '../../monitor/api/backend.js';
import { InstanceStats } from '../../monitor/instance-stats.js';
import { createLogger, logShape } from '../../monitor/logger.js';
import { apiShape, monitorShape } from '../../monitor/options.js';
import type { MonitorSource } from '../../monitor/source.js';
import { pipelineShape } from '../../records/options.js';
import { resolveSettings } from '../../records/settings.js';
import { defineCommand, EXIT, pick, unusedIf } from '../command.js';

const CONNECTING = 'Connecting to Kafka.';

// Its one file is of held-out rows, which have neither times nor a second file.
const { labelIdColumn: _labelIdColumn, timeColumn: _timeColumn, ...heldOutShape } = fileShape;

export default defineCommand({
  name: 'run',
  summary: 'Run the service: predictions and labels in from Kafka, prediction sets out.',
  examples: [
    'coverset run --brokers 127.0.0.1:9092',
    'coverset run --config coverset.yaml --calibration held-out.csv',
  ],
  shape: { ...serviceShape, ...calibrationShape, ...heldOutShape, ...monitorShape, ...apiShape, ...logShape },
  unused: (options) => [
    ...unusedIf(!options.calibration, heldOutShape, 'without --calibration'),
    ...unusedIf(!options.registryUrl, ['registryUsername', 'registryTokenFile'], 'without --registry-url'),
  ],
  async run(options, _argument, signal): Promise<number> {
    const [{ startService }, { startMonitor }] = await Promise.all([
      import('../../kafka/service.js'),
      import('../../monitor/server.js'),
    ]);
    const log = createLogger(options);
    const { calibration } = options;
    const settings = resolveSettings(pick(options, pipelineShape));
    const warning = alphaWarning(options.alpha);
    if (warning) log.warn({}, warning);
    const warmStart = calibration
      ? await readCalibrationFile(calibration, { ...options, timeColumn: [] }, settings, (line, reason) =>
          log.warn({}, `${calibration}, line ${line}: ${reason}`),
        )
      : undefined;

    const instance = new InstanceStats();
    let service: Service | undefined;
    const source: MonitorSource = {
      instance,
      summary: (wantsDetail) => service?.summary(wantsDetail),
      readiness: () => service?.readiness() ?? { ready: false, reason: CONNECTING },
    };
    const backend: ApiBackend = {
      accept: (body, role) => service?.accept(body, role) ?? Promise.reject(new UnavailableError(CONNECTING)),
    };
    // First, so that a port in use stops an instance before it has disturbed its group.
    const api = { token: options.apiToken, tokenFile: options.apiTokenFile, backend };
    const monitor = await startMonitor(options, source, api);
    try {
      service = await startService(options, {
        log,
        instance,
        warmStart,
        signal,
        takesRequests: (api.token ?? api.tokenFile) !== undefined,
      });
      log.info(
        { appId: options.appId, url: monitor.url },
        `Coverset is running. The dashboard is at ${monitor.url}`,
      );
      if (!signal.aborted) await Promise.race([service.done, once(signal, 'abort')]);
      await service.stop();
      log.info({}, 'Stopped');
      return EXIT.ok;
    } finally {
      await monitor.close();
    }
  },
});

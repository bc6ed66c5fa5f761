import { heldOutShape, runShape } from '../../kafka/run-options.js';
import { startService } from '../../kafka/start-service.js';
import { defineCommand, EXIT, unusedIf } from '../command.js';

export default defineCommand({
  name: 'run',
  summary: 'Run the service: predictions and labels in from Kafka, prediction sets out.',
  examples: [
    'coverset run --brokers 127.0.0.1:9092',
    'coverset run --config coverset.yaml --calibration held-out.csv',
  ],
  shape: runShape,
  unused: (options) => [
    ...unusedIf(!options.calibration, heldOutShape, 'without --calibration'),
    ...unusedIf(!options.registryUrl, ['registryUsername', 'registryTokenFile'], 'without --registry-url'),
  ],
  async run(options, _argument, signal): Promise<number> {
    const service = await startService({ ...options, signal });
    await service.done;
    return EXIT.ok;
  },
});

import * as z from 'zod';
import { connectionShape } from '../../kafka/client/options.js';
import { deploymentShape } from '../../kafka/options.js';
import { createLogger } from '../../monitor/logger.js';
import { quote } from '../../records/read-fields.js';
import { defineCommand, EXIT, pick } from '../command.js';
import { statusOfStop } from '../interruption.js';

export default defineCommand({
  name: 'reset',
  summary: "Forget one model's calibration on every instance, as after a retrain under the same name.",
  examples: ['coverset reset --model v2 --brokers 127.0.0.1:9092'],
  shape: {
    model: z.string().min(1).describe('The model to reset. Predictions without a name are model "default".'),
    appId: deploymentShape.appId,
    ...connectionShape,
  },
  async run(options, _argument, signal): Promise<number> {
    const [{ connectKafka }, { resetModel }] = await Promise.all([
      import('../../kafka/client/connect.js'),
      import('../../kafka/model-commands.js'),
    ]);
    const { appId, model } = options;
    const log = createLogger({ logLevel: 'warn', logFormat: 'auto' });
    const client = await connectKafka(pick(options, connectionShape), log);
    try {
      if (!(await resetModel({ appId, model, client, log, signal }))) return statusOfStop(signal);
    } finally {
      await client.close();
    }
    process.stdout.write(`Model ${quote(model)} was reset. Its sets are warming until new labels come.\n`);
    return EXIT.ok;
  },
});

import * as z from 'zod';
import { readCalibrationFile } from '../../formats/inputs/calibration-file.js';
import { mappingShape } from '../../formats/options.js';
import { connectionShape } from '../../kafka/client/options.js';
import { deploymentShape } from '../../kafka/options.js';
import { heldOutShape } from '../../kafka/run-options.js';
import { createLogger } from '../../monitor/logger.js';
import { printable } from '../../printable.js';
import { quote } from '../../records/read-fields.js';
import type { Settings } from '../../records/settings.js';
import { defineCommand, EXIT, pick } from '../command.js';
import { statusOfStop } from '../interruption.js';

export default defineCommand({
  name: 'calibrate',
  summary: "Replace a model's calibration on every instance with a file of held-out rows.",
  examples: ['coverset calibrate held-out.csv --model v2 --brokers 127.0.0.1:9092'],
  argument: { syntax: '<file>', description: 'Rows with probs and label, in any format that replay reads.' },
  shape: {
    model: z
      .string()
      .min(1)
      .optional()
      .describe('The model of the rows that name none. Rows of other models are left out.'),
    appId: deploymentShape.appId,
    ...connectionShape,
    ...heldOutShape,
    ...mappingShape,
  },
  async run(options, path = '-', signal): Promise<number> {
    const [{ connectKafka }, { calibrateModels }] = await Promise.all([
      import('../../kafka/client/connect.js'),
      import('../../kafka/model-commands.js'),
    ]);
    const { appId, model } = options;
    const log = createLogger({ logLevel: 'warn', logFormat: 'auto' });
    let refused = 0;
    const onRefused = (line: number, reason: string): void => {
      refused++;
      process.stderr.write(`${printable(`${path}, line ${line}: ${reason}`)}\n`);
    };
    const classesOf = ({ forModel, models, classes }: Settings): Pick<Settings, 'classes' | 'models'> => ({
      classes: model === undefined ? classes : forModel(model).classes,
      models,
    });
    const client = await connectKafka(pick(options, connectionShape), log);
    try {
      const rows = await calibrateModels({ appId, client, log, signal }, (settings) =>
        readCalibrationFile(
          path,
          { ...options, ...classesOf(settings), timeColumn: [] },
          settings,
          { onRefused, warn: (message) => log.warn({}, message) },
          model,
        ),
      );
      if (!rows) return statusOfStop(signal);
      for (const [name, count] of rows)
        process.stdout.write(`Model ${quote(name)} is now calibrated on ${count} rows of the file.\n`);
    } finally {
      await client.close();
    }
    return refused > 0 ? EXIT.refused : EXIT.ok;
  },
});

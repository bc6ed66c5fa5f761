import * as z from 'zod';
import { WarmStart } from '../../calibrate/warm-start.js';
import { ConfigError } from '../../errors.js';
import { quote } from '../../records/read-fields.js';
import type { UncheckedRecord } from '../../records/record-reader.js';
import type { Settings } from '../../records/settings.js';
import type { FileOptions } from '../options.js';
import { holdsProbabilities } from '../probabilities.js';
import { forEachRecord } from './each-record.js';
import { lineNumberOf } from './file-line.js';

export const calibrationShape = {
  calibration: z
    .string()
    .min(1)
    .optional()
    .describe('A file of held-out rows with probs and label, so that sets are calibrated from the first.'),
};

/** Rows that cannot be read go to `onRefused`, and the rest count. With a `model`, only its rows and unnamed ones do. */
export async function readCalibrationFile(
  path: string,
  options: FileOptions,
  settings: Settings,
  { onRefused, warn }: { onRefused(line: number, reason: string): void; warn(message: string): void },
  model?: string,
): Promise<WarmStart> {
  const warmStart = new WarmStart(settings);
  const { scale = 'probabilities' } = options;
  let areAllProbabilities: boolean | undefined;
  const onUnscaledRow = (row: unknown): void => {
    areAllProbabilities = areAllProbabilities !== false && holdsProbabilities(row);
  };
  const isConverted = scale !== 'probabilities' && scale !== 'binary';
  await forEachRecord(
    path,
    { ...options, labels: undefined, onUnscaledRow: isConverted ? onUnscaledRow : undefined },
    {
      use(record): void {
        if (model === undefined) warmStart.add(record);
        else if (String((record as UncheckedRecord | null)?.model ?? model) === model)
          warmStart.add({ ...record, model });
      },
      refuse: (line, reason) => onRefused(lineNumberOf(line), reason),
      warn,
    },
  );
  // Softmax takes any numbers, so nothing later would notice.
  if (areAllProbabilities) {
    throw new ConfigError(
      `Every row of ${path} already holds probabilities, but --scale ${scale} applies to it too. Save its rows as ${scale}, as the predictions are.`,
    );
  }
  if (warmStart.scores.length === 0) {
    const whose = model === undefined ? '' : ` for model ${quote(model)}`;
    throw new ConfigError(`${path} holds no calibration row${whose} that can be read.`);
  }
  return warmStart;
}

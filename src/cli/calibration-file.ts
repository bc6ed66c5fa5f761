import * as z from 'zod';
import { ConfigError } from '../errors.js';
import type { FileOptions } from '../formats/options.js';
import type { Settings } from '../pipeline/settings.js';
import { WarmStart } from '../pipeline/warm-start.js';
import { forEachRecord } from './each-record.js';

export const calibrationShape = {
  calibration: z
    .string()
    .min(1)
    .optional()
    .describe('A file of held-out rows with probs and label, so that sets are calibrated from the first.'),
};

/** Rows that cannot be read go to `onRefused`, and the rest count. */
export async function readCalibrationFile(
  path: string,
  options: FileOptions,
  settings: Settings,
  onRefused: (line: number, reason: string) => void,
): Promise<WarmStart> {
  const warmStart = new WarmStart(settings);
  await forEachRecord(path, options, { use: (record) => warmStart.add(record), refuse: onRefused });
  if (warmStart.scores.length === 0)
    throw new ConfigError(`${path} holds no calibration row that can be read.`);
  return warmStart;
}

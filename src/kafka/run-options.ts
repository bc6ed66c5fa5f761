import * as z from 'zod';
import { calibrationShape } from '../formats/inputs/calibration-file.js';
import { fileShape } from '../formats/options.js';
import { logShape } from '../monitor/logger.js';
import { apiShape, monitorShape } from '../monitor/options.js';
import { serviceShape } from './options.js';
import { roundShape } from './pipeline/pipeline.js';

// Its one file is of held-out rows, which have neither times nor a second file.
const { labelIdColumn: _labelIdColumn, timeColumn: _timeColumn, ...columnsShape } = fileShape;

export const heldOutShape = columnsShape;

/** The options of `coverset run`. */
export const runShape = {
  ...serviceShape,
  ...calibrationShape,
  ...heldOutShape,
  ...monitorShape,
  ...apiShape,
  ...logShape,
};

export const startSchema = z.strictObject({
  ...runShape,
  ...roundShape,
  signal: z.instanceof(AbortSignal).optional(),
});

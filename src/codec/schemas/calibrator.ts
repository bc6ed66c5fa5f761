import { fromFormat2 } from '../format-2.js';
import { mapOf, migrated, number, optional, struct, text, type ValueOf } from '../schema.js';
import { alertLog, modelWatch, newRefusalsState, refusals, unmatched } from './alerts.js';
import { statistics } from './statistics.js';
import { calibrationFiles } from './warm-start.js';
import { modelCalibration } from './windows.js';

const model = struct({
  calibration: ['calibration', modelCalibration],
  watch: ['watch', modelWatch],
});

export const calibratorSchema = migrated(
  struct({
    nowMs: ['nowMs', number],
    /** How far in time each partition of the join has got. */
    watermarksMs: ['watermarksMs', mapOf(number, number), () => new Map()],
    labelled: ['labelled', number],
    heldOutScores: ['seeded', number],
    models: ['models', mapOf(text, model)],
    forgottenEpochs: ['forgottenEpochs', mapOf(text, number), () => new Map()],
    files: ['files', calibrationFiles],
    /** As `Settings.text`. Absent in format 2. */
    options: ['options', optional(text)],
    /** The JSON of each SettingsRecord that has been in use, by id. */
    settingsRecords: ['settingsRecords', mapOf(text, text), () => new Map()],
    statistics: ['ledger', statistics],
    alerts: ['alerts', alertLog],
    unmatched: ['unmatched', unmatched],
    refusals: ['refusals', refusals, newRefusalsState],
  }),
  fromFormat2,
);
export type CalibratorState = ValueOf<typeof calibratorSchema>;

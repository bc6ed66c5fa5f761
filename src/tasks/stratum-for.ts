import { binOf } from '../conformal/confidence-grid.js';
import { RecordError } from '../errors.js';
import { LIMITS } from '../limits.js';
import type { TicketHead } from '../records/events.js';
import { quote } from '../records/read-fields.js';
import { type ModelView, NO_GROUP, type StratumView } from '../records/thresholds.js';

/** The stratum that calibrates a whole event: its band's, its group's or its model's. Throws a RecordError. */
export function stratumFor(
  { model, group = NO_GROUP, confidence }: TicketHead,
  calibration: ModelView,
): StratumView {
  if (calibration.bands) return calibration.bands.at(binOf(confidence));
  if (!calibration.settings.by) return calibration.pooled;
  if (calibration.hasRoomFor(group)) return calibration.stratumOf(group);
  throw new RecordError(
    `group ${quote(group)} is past the limit of ${LIMITS.windowsPerModel} groups for model ${quote(model)}: use coarser groups`,
  );
}

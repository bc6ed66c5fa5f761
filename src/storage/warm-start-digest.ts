import { createHash } from 'node:crypto';
import type { WarmStart } from '../calibrate/warm-start.js';

/** What format 2 knew a calibration file by, so that an upgrade does not take the same file for a new one. */
export function digestOf({ settings, scores }: WarmStart): string {
  const hash = createHash('sha256').update(settings.scoreKey);
  for (const { model, group, truths, scores: own, weight, width } of scores)
    hash.update(JSON.stringify({ model, group, className: truths[0], score: own[0], weight, width }));
  return hash.digest('hex');
}

import type { HeldOutScore } from '../records/events.js';
import type { Stratifier } from '../records/options.js';
import type { Settings } from '../records/settings.js';
import { hasNamedStrata } from '../tasks/stratum-names.js';
import type { ModelCalibration } from './windows/model-calibration.js';

/** `strata` adds to the windows of classes or groups alone, because the pooled one has had the scores. */
type Use = 'replace' | 'add' | 'strata' | 'skip';

/** One model's rows in a calibration file. */
export interface CalibrationFile {
  model: string;
  rows: number;
  /** How many columns its rows have, named or not, if all have the same ones. */
  columns?: number;
  /** The same for the same rows, in any order and under any settings. */
  rowsHash: string;
  /** What format 2 knew the whole file by. */
  format2Digest: string;
}

/** As many of a file's scores as fit one message. */
export interface WarmStartPart {
  scoreKey: string;
  /** Tells it from the file's other parts. */
  digest: string;
  scores: HeldOutScore[];
  /** Absent in format 2, where a part might hold scores of several models. */
  file?: CalibrationFile;
  /** On the first part of a file that a user asked for, which counts even if it has before. */
  replaces?: boolean;
}

/** The last file that was offered for a model, and the parts of it that have come. */
export interface OfferedFile extends Pick<CalibrationFile, 'columns'> {
  rowsHash: string;
  scoreKey: string;
  digests: string[];
  by?: Stratifier;
  /** Where the scores of its further parts go. It is `retired` once its model has been reset. */
  use: 'add' | 'strata' | 'skip' | 'retired';
  /** The share of its scores that there is room for. */
  share: number;
  /** The `rowsHash` of each file that the model had before this one. */
  earlier?: string[];
}

export interface CalibrationFilesState {
  byModel: Map<string, OfferedFile>;
  format2Digests: string[];
}

/** Remembers each model's calibration files, so that each counts once however many instances offer it, or how often. */
export class CalibrationFiles {
  state: CalibrationFilesState = { byModel: new Map(), format2Digests: [] };

  /** Whether it would take the place of its model's scores. */
  isNew({ file, replaces }: WarmStartPart): boolean {
    if (!file || replaces) return true;
    const { byModel, format2Digests } = this.state;
    const known = byModel.get(file.model);
    if (known?.rowsHash === file.rowsHash || known?.earlier?.includes(file.rowsHash)) return false;
    return !format2Digests.some((each) => each.startsWith(file.format2Digest));
  }

  /** Whether offering it under these settings would change nothing. */
  has(part: WarmStartPart, { scoreKey, by }: Settings): boolean {
    const { digest, file } = part;
    if (!file) return this.state.format2Digests.includes(digest);
    const known = this.state.byModel.get(file.model);
    if (!known || this.isNew(part)) return false;
    if (known.rowsHash !== file.rowsHash || known.use === 'retired') return true;
    return known.scoreKey === scoreKey && known.by === by && known.digests.includes(digest);
  }

  /** The file describes the model as it was before a reset, so no change of settings may bring it back. */
  retire(model: string): void {
    const known = this.state.byModel.get(model);
    if (known) known.use = 'retired';
  }

  /**
   * Remembers the part, and says what to do with its scores. A new file replaces the model's own. A known one counts
   * again only where a change of score or of `by` has left fewer scores than it can give.
   */
  take(part: WarmStartPart, { settings, pooled, strata }: ModelCalibration): Use {
    const { byModel, format2Digests } = this.state;
    const { digest, file } = part;
    const { scoreKey, by, window } = settings;
    if (this.has(part, settings)) return 'skip';
    if (!file) {
      format2Digests.push(digest);
      return 'add';
    }
    const { model, rows, rowsHash, columns } = file;
    const known = byModel.get(model);
    const isNew = this.isNew(part);
    if (!isNew && known?.scoreKey === scoreKey && known.by === by) {
      known.digests.push(digest);
      return known.use === 'retired' ? 'skip' : known.use;
    }
    const wanted = Math.min(window, rows);
    // A file that only format 2 knows was taken under this score, and left no stratum if `by` has changed since.
    const isRescored = known ? known.scoreKey !== scoreKey : pooled.window.size === 0;
    const lacksStrata = hasNamedStrata(by) && strata.scoreCount < (known ? wanted : 1);
    const use =
      isNew || (isRescored && pooled.window.size < wanted) ? 'add' : lacksStrata ? 'strata' : 'skip';
    const isTopUp = !isNew && !hasNamedStrata(by) && pooled.window.size > 0;
    const share = isTopUp ? Math.min(1, (window - pooled.window.size) / rows) : 1;
    const earlier = known
      ? [...(known.earlier ?? []), known.rowsHash].filter((each) => each !== rowsHash)
      : [];
    byModel.set(model, { rowsHash, columns, scoreKey, by, digests: [digest], use, share, earlier });
    return isNew ? 'replace' : use;
  }

  /** Of a part that was taken. A known file gives an even sample, so that it pushes out no live label's score. */
  scoresOf({ file, scores }: WarmStartPart): HeldOutScore[] {
    const share = (file && this.state.byModel.get(file.model)?.share) ?? 1;
    return scores.filter((_, at) => Math.floor((at + 1) * share) > Math.floor(at * share));
  }
}

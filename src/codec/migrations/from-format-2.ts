import { hashText } from '../../conformal/draw.js';
import { fill, type Stored, take } from './stored.js';

/** Each step gives exactly what format 3 stored, so later formats need no change here. */
export const FROM_FORMAT_2 = {
  state(saved: Stored): void {
    fill(saved, { numberedFiles: new Map() });
    migrateCalibrator(saved.calibrator);
  },
  snapshot: (snapshot: Stored): void => migrateCalibrator(snapshot.state),
  'join report': ({ tally }: Stored): void => migrateTally(tally),
};

/** Too few for a threshold at the default alpha. Under a looser one, such a stratum is established on loading. */
const MOST_SPARSE_SCORES = 8;
const NO_PROFILE = 0;
const NO_TAG = 0;
const DEFAULT_ALPHA = 0.1;

type FindAlpha = (later: number[]) => number | undefined;

const NEW_COUNTERS = { correctedLabels: 0, retractedLabels: 0, skippedDeletions: 0 };

function migrateTally(tally: Stored): void {
  fill(tally, { refusals: new Map(), comparisons: new Map() });
  fill(tally.counters, NEW_COUNTERS);
  for (const traffic of tally.models.values())
    fill(traffic, { decided: 0, audited: 0, repeats: 0, sightings: { pairs: [], groups: [] } });
}

function migrateCalibrator(calibrator: Stored): void {
  fill(calibrator, {
    watermarksMs: new Map(),
    forgottenEpochs: new Map(),
    files: { byModel: new Map(), format2Digests: take(calibrator, 'warmStarts') },
    settingsRecords: new Map(),
    refusals: { records: 0, refused: 0, causes: new Map() },
  });
  const levelsKey = take(calibrator, 'levelsKey');
  // All models had the same settings.
  const settings = { scoreKey: take(calibrator, 'scoreKey'), by: take(calibrator, 'by') };
  for (const { calibration, watch } of calibrator.models.values()) {
    const isActive = calibration.activeAtMs === Infinity;
    if (isActive) calibration.activeAtMs = calibrator.nowMs;
    fill(calibration, { ...settings, isActive, epoch: 0, repeats: 0, sparseStrata: takeSparse(calibration) });
    for (const stratum of [calibration.pooled, ...calibration.cells.values()]) migrateStratum(stratum);
    migrateWatch(watch);
  }
  // The alphas were stored only as part of a hash, and in the spans of the history.
  const findAlpha = (later: number[]): number | undefined =>
    Array.from({ length: 999 }, (_, i) => (i + 1) / 1000).find(
      (alpha) => hashText(`${settings.scoreKey} ${[alpha, ...later]} ${settings.by}`, 0) === levelsKey,
    );
  migrateLedger(calibrator.ledger, findAlpha);
}

/** Every class or group had a whole window. */
function takeSparse({ cells }: Stored): Map<string, number[]> {
  const sparse = new Map<string, number[]>();
  for (const [name, { window }] of cells) {
    if (window.scores.length > MOST_SPARSE_SCORES) continue;
    sparse.set(
      name,
      window.scores.flatMap((score: number, i: number) => [
        score,
        window.weights[i],
        NO_PROFILE,
        NO_TAG,
        0,
        0,
      ]),
    );
    cells.delete(name);
  }
  return sparse;
}

function migrateStratum(stratum: Stored): void {
  fill(stratum, { levelShares: new Map() });
  const guards: Stored[] = [...stratum.guards.values()];
  for (const guard of guards) fill(guard, { calmLabels: 0, surplus: 0 });
  for (const recent of [stratum.window, ...guards.flatMap(({ short, long }) => [short, long])])
    fill(recent, { tags: [], profiles: [] });
}

function migrateWatch({ tests, held }: Stored): void {
  fill(tests, { decisions: new Map() });
  fill(tests.left, { decisions: 0 });
  for (const label of held.outcomes)
    fill(label, {
      alphas: [],
      handling: 'undecided',
      isTopClass: false,
      className: '',
      confidence: 1,
      profile: 0,
    });
}

function migrateLedger(ledger: Stored, findAlpha: FindAlpha): void {
  fill(ledger, { comparisons: new Map() });
  fill(ledger.counters, NEW_COUNTERS);
  fill(ledger.totals, { withdrawn: 0, withdrawnUnlisted: 0 });
  for (const [name, figures] of ledger.models) ledger.models.set(name, figuresByAlpha(figures, findAlpha));
}

/** Only the first alpha had full figures. Their history was in levels, the latest first. */
function figuresByAlpha({ counts, history, byClass, byGroup, bySize }: Stored, findAlpha: FindAlpha): Stored {
  const { more, warmingLabels = 0, lastLabel = 0, lastLabelAtMs = 0, ...ofModel } = counts;
  const spans = history.levels.toReversed().flat();
  for (const span of spans) fill(span, { isCloseUp: false });
  const first = {
    alpha: spans.at(-1)?.mark.alpha ?? findAlpha(more.map(({ alpha }: Stored) => alpha)) ?? DEFAULT_ALPHA,
    counts: { warmingLabels, lastLabel, lastLabelAtMs, weight: 0, coveredWeight: 0 },
    history: { open: history.open, spans, tags: [], closeUpSpansLeft: 0, closedSinceMerge: 0 },
    byClass,
    byGroup,
    bySize,
  };
  const later = more.map(({ alpha, weight, coveredWeight }: Stored) => ({
    alpha,
    counts: { warmingLabels: 0, lastLabel: 0, lastLabelAtMs: 0, weight, coveredWeight },
  }));
  return {
    counts: { ...ofModel, amended: { labelled: 0, weight: 0, coveredWeight: 0 } },
    byAlpha: [first, ...later],
  };
}

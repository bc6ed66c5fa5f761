import { rename, type Stored, take } from './stored.js';

export const FROM_FORMAT_3 = {
  state(saved: Stored): void {
    migrateCalibrator(saved.calibrator);
    saved.nextPage = saved.firstPage + take(saved, 'pageCount');
    beginSweep(saved);
    for (const [digest, idsAfter] of saved.numberedFiles)
      saved.numberedFiles.set(digest, { idsAfter, marks: new Map() });
  },
  checkpoint: beginSweep,
  snapshot: (snapshot: Stored): void => migrateCalibrator(snapshot.state),
  'warm start': (part: Stored): void => part.scores.forEach(listScore),
};

/** An event had one score and one class. */
function listScore(scored: Stored): void {
  scored.scores = [take(scored, 'score')];
  scored.truths = [take(scored, 'className')];
  for (const judged of [scored, scored.guess])
    if (judged && 'isTopClass' in judged) rename(judged, 'isTopClass', 'isGuessRight');
}

/** Pages were dropped as they were swept. */
function beginSweep(position: Stored): void {
  position.sweptPage = position.firstPage;
  position.sweptBytes = 0;
}

function migrateCalibrator(calibrator: Stored): void {
  rename(calibrator, 'seeded', 'heldOutScores');
  for (const { calibration, watch } of calibrator.models.values()) {
    rename(calibration, 'cells', 'strata');
    const calm = { calmUntil: [0, 0], labelsSinceCalm: 0, trialsAtCalm: 0, isFresh: true };
    calibration.hold = { ...calm, guessing: 'no', labelsLeft: 0 };
    for (const stratum of [
      calibration.pooled,
      ...calibration.strata.values(),
      ...(calibration.bands?.strata ?? []),
    ])
      stratum.calm = new Map();
    rename(watch, 'marks', 'lastSeen');
    if (watch.guess) rename(watch.guess, 'lastClass', 'lastTruth');
    watch.held.outcomes.forEach(listScore);
    for (const held of watch.held.outcomes)
      Object.assign(held, { sequence: 0, warming: false, idHandling: 'undecided', sizes: [] });
    const sums = { gain: 0, gainSquares: 0, promised: 0, spread: 0, spreadSquares: 0 };
    watch.fit = { isUnrelated: false, kept: 1, stretch: { labels: 0, means: [0, 0, 0, 0], ...sums } };
  }
}

import { rename, type Stored } from './stored.js';

export const FROM_FORMAT_3 = {
  state(saved: Stored): void {
    migrateCalibrator(saved.calibrator);
    for (const [digest, idsAfter] of saved.numberedFiles)
      saved.numberedFiles.set(digest, { idsAfter, marks: new Map() });
  },
  snapshot: (snapshot: Stored): void => migrateCalibrator(snapshot.state),
};

function migrateCalibrator(calibrator: Stored): void {
  rename(calibrator, 'seeded', 'heldOutScores');
  for (const { calibration, watch } of calibrator.models.values()) {
    rename(calibration, 'cells', 'strata');
    rename(watch, 'marks', 'lastSeen');
  }
  migrateLedger(calibrator);
}

function migrateLedger(calibrator: Stored): void {
  rename(calibrator, 'ledger', 'statistics');
  for (const { byAlpha } of calibrator.statistics.models.values()) {
    for (const { counts, history } of byAlpha) {
      rename(counts, 'weight', 'unsizedWeight');
      rename(counts, 'coveredWeight', 'unsizedCoveredWeight');
      for (const span of history?.spans ?? []) {
        rename(span, 'tally', 'counts');
        rename(span, 'mark', 'end');
      }
    }
  }
}

import { describe, expect, it } from 'vitest';
import { Calibrator } from '../../src/calibrate/calibrator.js';
import { Rescoring } from '../../src/calibrate/rescoring.js';
import { ByteReader, ByteWriter } from '../../src/codec/bytes.js';
import { FORMAT_VERSION } from '../../src/codec/envelope.js';
import { readOutcome, writeOutcome } from '../../src/codec/events.js';
import { sealData, unsealData } from '../../src/codec/plain-data.js';
import { keepTicket } from '../../src/codec/tickets.js';
import { Joiner } from '../../src/join/joiner.js';
import { Judge } from '../../src/join/judge.js';
import { JoinStore } from '../../src/join/store/join-store.js';
import { Predictor } from '../../src/predict/predictor.js';
import { readLabel } from '../../src/records/record-reader.js';
import { resolveSettings } from '../../src/records/settings.js';
import { halveTally } from '../../src/records/tally.js';
import { SpillingPageStore } from '../../src/storage/spilling-page-store.js';
import { generate, randomFor } from '../support/rows.js';
import { mean } from '../support/simulate.js';

function overTheWire(outcome) {
  const writer = new ByteWriter();
  writeOutcome(writer, outcome);
  return readOutcome(new ByteReader(writer.written, FORMAT_VERSION));
}

/**
 * The machines as the service wires them: two Predictors, and three Joiners whose batches are folded in turn.
 * Returns the Calibrator, the steps of its fold, and whether each set held its label.
 */
function deploy(options, rows, batchSize, orderLabels = (batch) => batch, cut = (tally) => [tally]) {
  const settings = resolveSettings(options);
  const calibrator = new Calibrator(settings);
  const predictors = [0, 1].map(() => new Predictor(calibrator));
  const steps = [];
  const fold = (step) => {
    steps.push(step);
    step(calibrator);
  };
  const outcome = (made) => fold((target) => target.record(overTheWire(made)));
  const joiners = [0, 1, 2].map(
    () =>
      new Joiner(
        settings.horizonMs,
        new JoinStore(new SpillingPageStore(Infinity)),
        new Judge(settings, { outcome }),
      ),
  );
  const covered = [];
  for (let start = 0; start < rows.length; start += batchSize) {
    const batch = rows.slice(start, start + batchSize).map((row, at) => ({ ...row, id: start + at }));
    const tickets = batch.map((row) => {
      const ticket = predictors[row.id % 2].tasks.readTicket(row, 0);
      const set = predictors[row.id % 2].answer(ticket);
      covered.push(set.set.includes(row.label));
      return keepTicket(ticket);
    });
    for (const [partition, joiner] of joiners.entries()) {
      const isHere = ({ id }) => id % joiners.length === partition;
      for (const ticket of tickets.filter(isHere)) joiner.addTicket(ticket);
      for (const row of orderLabels(batch).filter(isHere)) joiner.addLabel(readLabel(row, 0, undefined));
      for (const part of cut(joiner.takeTally())) {
        const tally = sealData('state', part);
        fold((target) => target.absorb(unsealData('state', tally)));
      }
      fold((target) => target.tick(start));
    }
  }
  return { calibrator, steps, covered };
}

function restored(calibrator, options) {
  const copy = new Calibrator(resolveSettings(options));
  const state = unsealData('state', sealData('state', calibrator.save()));
  copy.restore(state);
  const warning = new Rescoring(copy.settings, state).fill(copy);
  return { copy, warning, calibration: copy.calibrationOf('default') };
}

const random = randomFor(1);
const eventful = generate(9000, 5, random, (event) => (event > 3000 && event < 6000 ? 0.6 : 0)).map(
  (row, event) => ({
    ...row,
    label: event > 7000 && random() < 0.2 ? 99 : row.label,
    group: `g${event % 4}`,
    model: event % 7 === 0 ? 'shadow' : undefined,
    sampleRate: event % 5 === 0 ? 0.6 : 1,
  }),
);
const byLabel = (batch) => batch.toSorted((a, b) => a.label - b.label);

function cutFinely(tally) {
  const isSmall = [...tally.models.values()].every(({ sightings }) => sightings.events.length < 60);
  return isSmall ? [tally] : halveTally(tally).flatMap(cutFinely);
}

describe('Calibrator', () => {
  it.each([{}, { by: 'group', window: 6000 }, { by: 'confidence' }])(
    'ends alike whether a tally holds many reviews or at most one, with %o',
    (options) => {
      const rows = generate(24_000, 5, randomFor(2)).map(({ probs, label }, event) => ({
        // The last are less sure than any before them.
        probs: event < 22_500 ? probs : probs.map((p) => 0.19 + 0.05 * p),
        label,
        group: `g${event % 4}`,
      }));
      const mostlySure = (batch) => batch.filter(({ id, probs }) => Math.max(...probs) > 0.6 || id % 5 === 0);
      const [whole, cut] = [undefined, cutFinely].map((each) =>
        deploy(options, rows, 3000, mostlySure, each),
      );
      const { traffic } = whole.calibrator.calibrationOf('default').save();
      expect(traffic).toMatchObject({
        weights: expect.anything(),
        outlook: { coverage: expect.any(Number) },
      });
      expect(cut.covered).toEqual(whole.covered);
      expect(cut.calibrator.save().models).toEqual(whole.calibrator.save().models);
    },
  );

  it.each([
    [{}, 10],
    [{ window: 100, alpha: [0.1, 0.3] }, 1500],
    [{ by: 'class', window: 150 }, 700],
    [{ by: 'group', guard: false }, 200],
  ])('continues exactly from any save, with %o and batches of %i', (options, batchSize) => {
    const { calibrator, steps } = deploy(options, eventful, batchSize, byLabel);
    const original = new Calibrator(resolveSettings(options));
    let copy = new Calibrator(resolveSettings(options));
    const thresholdsOf = ({ models }) =>
      [...models.values()].flatMap(({ pooled, strata }) =>
        [pooled, ...strata.established.values()].map(({ current }) => current),
      );
    for (const [at, step] of steps.entries()) {
      step(original);
      step(copy);
      if (at % 173 > 0) continue;
      ({ copy } = restored(copy, options));
      expect(thresholdsOf(copy)).toEqual(thresholdsOf(original));
    }
    expect(calibrator.alerts.list().map(({ kind }) => kind)).toEqual(
      expect.arrayContaining(['drift', 'unreachable']),
    );
    expect(copy.alerts.list()).toEqual(calibrator.alerts.list());
    expect(copy.save().models).toEqual(calibrator.save().models);
  });

  it('keeps the promise, with no alert, on huge sorted batches from several partitions', () => {
    const rows = generate(60_000, 4, randomFor(2));
    const worstFirst = (batch) => batch.toSorted((a, b) => a.probs[a.label] - b.probs[b.label]);
    const { calibrator, covered } = deploy({ setRule: 'exact' }, rows, 15_000, worstFirst);
    expect(mean(covered.slice(15_000).map(Number))).toBeCloseTo(0.9, 1.4);
    expect(calibrator.alerts.list()).toEqual([]);
  });

  describe('under changed settings', () => {
    const { calibrator, steps } = deploy({ by: 'group', alpha: [0.1, 0.2] }, eventful.slice(0, 3600), 300);
    const saved = calibrator.calibrationOf('default');
    const stratum = saved.stratumOf('g1');

    it("keeps an alpha's guard wherever it is listed, and starts a new one's afresh", () => {
      const { calibration, warning } = restored(calibrator, { by: 'group', alpha: [0.3, 0.2] });
      expect(warning).toBeUndefined();
      expect(stratum.current.levels[1]).toBeLessThan(0.2);
      expect(calibration.stratumOf('g1').current.levels).toEqual([0.3, stratum.current.levels[1]]);
    });

    it('drops the guards with the guard off', () => {
      expect(
        restored(calibrator, { by: 'group', guard: false }).calibration.stratumOf('g1').current.levels,
      ).toEqual([0.1]);
    });

    it('keeps the latest scores in a smaller window', () => {
      const { calibration } = restored(calibrator, { by: 'group', window: 300 });
      expect(calibration.pooled.window.save().scores).toEqual(saved.pooled.window.save().scores.slice(-300));
    });

    it('keeps only the pooled window when by changes', () => {
      const { calibration, warning } = restored(calibrator, { by: 'class' });
      expect(warning).toMatch(/windows start empty/);
      expect([calibration.strata.size, calibration.pooled.window.size]).toEqual([0, 2000]);
      expect(restored(calibrator, {}).calibration.pooled.current.statuses).toEqual(['calibrated']);
    });

    it('mixes no scores across score settings, and ends the alerts about them', () => {
      const { copy, calibration, warning } = restored(calibrator, { by: 'group', score: 'lac' });
      expect(warning).toMatch(/windows start empty/);
      const { scoreKey } = calibrator.settings;
      const late = { record: (outcome) => copy.record({ ...outcome, scoreKey }), absorb() {}, tick() {} };
      for (const step of steps.slice(0, 50)) step(late);
      expect([calibration.strata.size, calibration.pooled.window.size]).toEqual([0, 0]);
      const isDrifting = ({ alerts }) =>
        alerts
          .list()
          .some(
            ({ kind, model, endedAtMs }) =>
              kind === 'drift' && model === 'default' && endedAtMs === undefined,
          );
      copy.tick(1e6);
      expect([calibrator, copy].map(isDrifting)).toEqual([true, false]);
    });
  });
});

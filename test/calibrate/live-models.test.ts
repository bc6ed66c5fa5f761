import { beforeEach, describe, expect, it, vi } from 'vitest';
import { Calibrator } from '../../src/calibrate/calibrator.js';
import { WarmStart } from '../../src/calibrate/warm-start.js';
import { LIMITS, RollingConformalClassifier } from '../../src/index.js';
import { resolveSettings } from '../../src/records/settings.js';
import { emptyTally } from '../../src/records/tally.js';
import { digestOf } from '../../src/storage/warm-start-digest.js';
import { scratchFolder } from '../support/folders.js';
import { makeEvents, predictionOf } from '../support/traffic.js';

const feed = (classifier, events, fields = {}) =>
  events.map((event) => classifier.predict({ ...event, ...fields }));
const namesOf = (classifier) => classifier.summary().models.map(({ model }) => model);

function restarted(classifier, options = {}) {
  const path = scratchFolder()('state.bin');
  classifier.save(path);
  return RollingConformalClassifier.resume(path, options);
}

describe('a width', () => {
  const smoke = (count) => makeEvents(count, { classes: 2, prefix: 'smoke' });

  it.each([
    ['a labelled row', smoke(1)],
    ['eight labelled rows', smoke(8)],
    ['a row without a label', smoke(1).map(predictionOf)],
  ])('of %s gives way, and leaves no score behind', (_, rows) => {
    const first = new RollingConformalClassifier();
    feed(first, rows);
    const sets = feed(restarted(first), makeEvents(100));
    const clean = feed(new RollingConformalClassifier(), makeEvents(100));
    expect(sets.map(({ calibrationCount }) => calibrationCount).slice(1)).toEqual([...clean.keys()].slice(1));
    expect(sets.at(-1).threshold).toBeLessThan(Infinity);
    expect(sets[9]).toMatchObject({ status: 'calibrated', threshold: clean[9].threshold });
  });

  it('with traffic behind it refuses a stray row, and gives way to more traffic than its own', () => {
    const classifier = new RollingConformalClassifier();
    classifier.refusals$.subscribe();
    feed(classifier, smoke(30).map(predictionOf));
    const answered = makeEvents(100).map((event) => classifier.pipeline.process(event) !== undefined);
    expect([answered.indexOf(true), answered.lastIndexOf(false)]).toEqual([21, 20]);
  });

  it('of a calibrated model never gives way, until a reset', () => {
    const classifier = new RollingConformalClassifier();
    feed(classifier, makeEvents(9));
    for (const row of smoke(2000)) expect(() => classifier.predict(row)).toThrow('has 5 classes');
    classifier.pipeline.calibrator.reset('default');
    expect(feed(classifier, smoke(10)).at(-1)).toMatchObject({ status: 'calibrated' });
  });
});

describe('names', () => {
  const strays = (field, count) =>
    makeEvents(count, { prefix: 'stray' }).map((event) => ({ ...event, [field]: event.id }));

  it('of stray models give way to a real one, and push out none that is calibrated', () => {
    const first = new RollingConformalClassifier();
    feed(first, makeEvents(20), { model: 'old' });
    feed(first, strays('model', 1500));
    const classifier = restarted(first);
    const flood = strays('model', 4500).slice(1500);
    const sets = makeEvents(30, { prefix: 'n' }).map((event, i) => {
      feed(classifier, flood.slice(i * 100, (i + 1) * 100));
      return classifier.predict({ ...event, model: 'new' });
    });
    expect(sets.at(-1)).toMatchObject({ status: 'calibrated', calibrationCount: 29 });
    expect(namesOf(classifier)).toHaveLength(LIMITS.models);
    expect(feed(classifier, makeEvents(1, { prefix: 'o' }), { model: 'old' })[0].calibrationCount).toBe(20);
  });

  it('of stray groups give way in the same manner', () => {
    const first = new RollingConformalClassifier({ by: 'group' });
    feed(first, makeEvents(20), { group: 'old' });
    feed(first, strays('group', 10_100));
    const classifier = restarted(first, { by: 'group' });
    expect(feed(classifier, makeEvents(30, { prefix: 'n' }), { group: 'new' }).at(-1).status).toBe(
      'calibrated',
    );
    expect(feed(classifier, makeEvents(1, { prefix: 'o' }), { group: 'old' })[0].calibrationCount).toBe(20);
    expect(classifier.pipeline.calibrator.calibrationOf('default').strata.size).toBe(LIMITS.windowsPerModel);
  });
});

it('forgets no model while one partition of the join is still catching up', () => {
  const calibrator = new Calibrator(resolveSettings({ forgetModelsAfter: '20s' }));
  const { pipeline } = new RollingConformalClassifier();
  pipeline.process(predictionOf(makeEvents(1)[0]));
  calibrator.absorb(pipeline.join.joiner.takeTally());
  for (const partition of [0, 1]) calibrator.tick(1000, partition, 2);
  for (const nowMs of [31_000, 32_000, 33_000]) calibrator.tick(nowMs, 1, 2);
  expect(calibrator.models.size).toBe(1);
  calibrator.absorb(emptyTally());
  for (const nowMs of [33_000, 34_000]) calibrator.tick(nowMs, 0, 2);
  expect(calibrator.models.size).toBe(0);
});

describe('after a restart, real rows are answered', () => {
  const [smoke] = makeEvents(1, { classes: 2, prefix: 'smoke' });
  const real = (prefix) => makeEvents(300, { prefix }).map(predictionOf);

  it('although the only label so far is the late one of a smoke test', () => {
    const first = new RollingConformalClassifier();
    feed(first, [predictionOf(smoke), ...real('a')]);
    first.observe({ id: smoke.id, label: smoke.label });
    const classifier = restarted(first);
    expect(() => classifier.predict(predictionOf(smoke))).toThrow('has 5 classes');
    expect(feed(classifier, real('b'))).toHaveLength(300);
    expect(feed(classifier.calibrate(makeEvents(50)), real('c'))[0].calibrationCount).toBe(50);
  });

  it('although a smoke test was the first row since a reset', () => {
    const first = new RollingConformalClassifier();
    feed(first, real('a'));
    feed(first.reset(), [predictionOf(smoke)]);
    expect(feed(restarted(first), real('b'))).toHaveLength(300);
  });
});

describe('forgetting', () => {
  const options = { forgetModelsAfter: '1h' };
  const HOUR_MS = 3600_000;
  beforeEach(() => {
    vi.useFakeTimers({ toFake: ['Date'] });
    return () => vi.useRealTimers();
  });

  it('does not count the time between a save and a resume', () => {
    const first = new RollingConformalClassifier(options);
    feed(first, makeEvents(20, { prefix: 'r' }), { model: 'rare' });
    feed(first, makeEvents(300));
    const path = scratchFolder()('state.bin');
    first.save(path);
    vi.advanceTimersByTime(2 * HOUR_MS);
    const classifier = RollingConformalClassifier.resume(path, options);
    feed(classifier, makeEvents(300, { prefix: 'a' }));
    expect(namesOf(classifier)).toContain('rare');
    vi.advanceTimersByTime(2 * HOUR_MS);
    feed(classifier, makeEvents(300, { prefix: 'b' }));
    expect(namesOf(classifier)).toEqual(['default']);
  });

  describe('keeps a reset in force', () => {
    const old = makeEvents(30, { prefix: 'o' });
    const fresh = makeEvents(20, { prefix: 'n' });
    const labelOld = (classifier) => {
      for (const { id, label } of old) classifier.observe({ id, label });
      return classifier.summary().models.find(({ model }) => model === 'old');
    };
    function afterSilence(before) {
      const classifier = new RollingConformalClassifier(options);
      before(classifier, () => feed(classifier, old.map(predictionOf), { model: 'old' }));
      feed(classifier, makeEvents(300, { prefix: 'a' }));
      vi.advanceTimersByTime(2 * HOUR_MS);
      feed(classifier, makeEvents(300, { prefix: 'b' }));
      expect(namesOf(classifier)).toEqual(['default']);
      return restarted(classifier, options);
    }

    it('that a new calibration file makes', () => {
      const offer = ({ pipeline }, rows) => {
        const warmStart = new WarmStart(pipeline.settings);
        for (const row of rows) warmStart.add({ ...row, model: 'old' });
        pipeline.warn = () => {};
        pipeline.offer(warmStart.toParts(digestOf(warmStart)));
      };
      const classifier = afterSilence((first, predictOld) => {
        offer(first, makeEvents(40, { prefix: 'h' }));
        predictOld();
      });
      offer(classifier, fresh);
      expect(labelOld(classifier).calibrationCount).toBe(20);
    });

    it('that came before it, and takes the labels of new sets', () => {
      const classifier = afterSilence((first, predictOld) => {
        predictOld();
        first.reset('old');
      });
      feed(classifier, fresh, { model: 'old' });
      expect(labelOld(classifier)).toMatchObject({ calibrationCount: 20, total: { labelled: 50 } });
    });

    it.each([
      ['is still forgotten', []],
      ['has come back', fresh],
    ])('that comes while the model %s', (_, rows) => {
      const classifier = afterSilence((first, predictOld) => {
        feed(first, makeEvents(1, { prefix: 'first' }), { model: 'old' });
        first.reset('old');
        predictOld();
      });
      feed(classifier, rows, { model: 'old' });
      classifier.reset('old');
      expect(labelOld(classifier).calibrationCount).toBe(0);
    });
  });

  it("frees a model's width", () => {
    const classifier = new RollingConformalClassifier(options);
    feed(classifier, makeEvents(300, { prefix: 'o' }).map(predictionOf), { model: 'old' });
    vi.advanceTimersByTime(HOUR_MS / 2);
    feed(classifier, makeEvents(1, { prefix: 'a' }));
    vi.advanceTimersByTime(2 * HOUR_MS);
    feed(classifier, makeEvents(300));
    expect(feed(classifier, makeEvents(20, { classes: 3, prefix: 'n' }), { model: 'old' })).toHaveLength(20);
  });
});

import { expect, test } from 'vitest';
import { WarmStart } from '../../../src/calibrate/warm-start.js';
import { keepTicket } from '../../../src/codec/tickets.js';
import { Judge } from '../../../src/join/judge.js';
import { resetModel } from '../../../src/kafka/model-commands.js';
import { Fold } from '../../../src/kafka/stages/calibrate/fold.js';
import { sealCommand } from '../../../src/kafka/topics/messages/outcome-batch.js';
import { Predictor } from '../../../src/predict/predictor.js';
import { readLabel } from '../../../src/records/record-reader.js';
import { resolveSettings } from '../../../src/records/settings.js';
import { emptyTally } from '../../../src/records/tally.js';
import { newDriver } from '../../support/driver/driver.js';
import { referenceThreshold } from '../../support/reference.js';
import { labelOf, makeEvents, predictionOf } from '../../support/traffic.js';

const warningsOf = ({ logs }) => logs.filter(({ level }) => level === 'warn').map(({ message }) => message);

async function label(driver, instance, events) {
  await driver.until(() => instance.isReady());
  const wanted = instance.summary().labelled + events.length;
  driver.sendPredictions(events.map(predictionOf));
  driver.sendLabels(events.map(labelOf));
  await driver.until(() => instance.summary().labelled === wanted);
}

/** The sets of some new predictions, which reach every partition. */
async function probe(driver, fields = {}) {
  const prefix = `probe-${driver.sets().length}-`;
  const mine = () => driver.sets().filter(({ id }) => id.startsWith(prefix));
  driver.sendPredictions(makeEvents(20, { prefix }).map((event) => ({ ...predictionOf(event), ...fields })));
  await driver.until(() => mine().length === 20);
  return mine();
}

function warmStartOf(rows, options = {}) {
  const warmStart = new WarmStart(resolveSettings(options));
  for (const row of rows) warmStart.add(row);
  return warmStart;
}

test('a new score takes over the latest labels, a rollback restores the old, and nothing warns', async () => {
  const driver = newDriver();
  const events = makeEvents(600);
  let instance = await driver.start({ guard: false });
  await label(driver, instance, events);
  const [before] = await probe(driver);
  const lac = referenceThreshold(
    events.map(({ probs, label }) => 1 - probs[label]),
    0.1,
  );
  for (const [score, threshold] of [
    ['lac', lac],
    ['lac', lac],
    ['raps', before.threshold],
  ]) {
    await instance.stop();
    instance = await driver.start({ guard: false, score });
    for (const set of await probe(driver)) expect(set).toMatchObject({ threshold, calibrationCount: 600 });
  }
  expect(warningsOf(driver)).toEqual([]);
});

test('labels that join during a change of score which is rolled back reach the window, once', async () => {
  const driver = newDriver();
  const options = { guard: false, score: 'lac', labelHorizon: '60s' };
  const propose = (changes) => {
    const value = sealCommand({ options: resolveSettings({ ...options, ...changes }).text });
    driver.log.append([{ topic: 'coverset-outcomes', partition: 0, value }]);
  };
  const events = makeEvents(600);
  const instance = await driver.start(options);
  // These are past their horizon, so only the window has them.
  await label(driver, instance, events.slice(0, 200));
  await driver.advance(200_000);
  const other = await driver.start(options);
  await label(driver, other, events.slice(200, 300));
  driver.sendPredictions(events.slice(300).map(predictionOf));
  await driver.until(() => instance.summary().predictions === 600);
  // Its partitions hold the change up until its session ends.
  await other.kill();
  propose({ score: 'aps' });
  driver.sendLabels(events.slice(300).map(labelOf));
  await driver.until(() => instance.summary().labelled > 300);
  expect(instance.summary().models[0]).toMatchObject({ calibrationCount: 300, settings: { score: 'lac' } });
  propose({});
  await driver.until(() => instance.summary().labelled === 600);
  await driver.advance(5000);
  const threshold = referenceThreshold(
    events.map(({ probs, label }) => 1 - probs[label]),
    0.1,
  );
  for (const set of await probe(driver)) expect(set).toMatchObject({ threshold, calibrationCount: 600 });
  expect(instance.summary().labelled).toBe(600);
  expect(warningsOf(driver).filter((message) => message.includes('start empty'))).toEqual([]);
});

/** A fold that has had 200 labels, and then one more since a change of score was proposed. */
function foldDuringChange() {
  const options = { guard: false, score: 'lac', by: 'class' };
  const [settings, proposed] = [options, { ...options, score: 'aps' }].map((each) => resolveSettings(each));
  const fold = new Fold(settings, 1);
  const predictor = new Predictor(fold.calibrator);
  const events = makeEvents(201);
  const outcomeOf = (event, label, under) => {
    const ticket = predictor.tasks.readTicket(predictionOf(events[event]), 0);
    predictor.answer(ticket);
    const judged = readLabel({ id: ticket.id, label }, 0, undefined);
    return { ...new Judge(under, {}).outcomeOf(keepTicket(ticket), judged), sequence: event + 1 };
  };
  for (let event = 0; event < 200; event++) fold.outcome(outcomeOf(event, event % 2, settings));
  fold.command({ options: proposed.text });
  fold.outcome(outcomeOf(200, 0, proposed));
  const finish = () =>
    fold.report({
      partition: 0,
      joinOffset: 0,
      tally: emptyTally(),
      watermarkMs: 0,
      rescoredFor: fold.offset,
    });
  const labelsInTraffic = () =>
    fold.calibrator
      .calibrationOf('default')
      .ledger.state.periods.reduce((sum, { labels }) => sum + labels.sums[0], 0);
  return { fold, settings, proposed, outcomeOf, finish, labelsInTraffic };
}

test('a label that joins during a change is compared with the traffic until it is withdrawn', () => {
  const { fold, proposed, outcomeOf, finish, labelsInTraffic } = foldDuringChange();
  finish();
  expect(fold.calibrator.settings.text).toBe(proposed.text);
  expect(labelsInTraffic()).toBe(201);
  fold.correction({ before: outcomeOf(200, 0, proposed), after: undefined });
  expect(labelsInTraffic()).toBe(200);
});

test('a label that is corrected during a change is still compared with the traffic', () => {
  const { fold, proposed, outcomeOf, finish, labelsInTraffic } = foldDuringChange();
  const earlier = labelsInTraffic();
  fold.correction({ before: outcomeOf(10, 0, proposed), after: outcomeOf(10, 1, proposed) });
  finish();
  expect(labelsInTraffic()).toBe(earlier);
});

test('a label that joins and is corrected during a change that is rolled back is in its class window once', () => {
  const { fold, settings, outcomeOf, finish, labelsInTraffic } = foldDuringChange();
  fold.command({ options: settings.text });
  const [before, after] = [0, 1].map((label) => outcomeOf(200, label, settings));
  fold.correction({ before, after });
  fold.rescored(after);
  finish();

  expect(fold.pending).toBeUndefined();
  const { pooled, strata } = fold.calibrator.calibrationOf('default');
  expect([pooled, strata.get('0'), strata.get('1')].map(({ window }) => window.size)).toEqual([
    201, 100, 101,
  ]);
  expect(labelsInTraffic()).toBe(201);
});

test.each([
  ['goes through', { score: 'lac' }, 'aps'],
  ['is rolled back', { score: 'aps' }, 'lac'],
])(
  'a model that is first seen during a change of score which %s keeps all its labels',
  async (_, to, from) => {
    const driver = newDriver();
    const options = { guard: false, score: from };
    const propose = (changes) => {
      const value = sealCommand({ options: resolveSettings({ ...options, ...changes }).text });
      driver.log.append([{ topic: 'coverset-outcomes', partition: 0, value }]);
    };
    const events = makeEvents(400);
    const newcomers = events.slice(100);
    const instance = await driver.start(options);
    const other = await driver.start(options);
    await label(driver, other, events.slice(0, 100));
    await driver.advance(5000);
    // Its partitions hold the change up until its session ends.
    await other.kill();
    propose(to);
    driver.sendPredictions(newcomers.map((event) => ({ ...predictionOf(event), model: 'v2' })));
    driver.sendLabels(newcomers.map(labelOf));
    await driver.until(() => instance.summary().labelled > 100);
    expect(instance.summary().models[0].settings.score).toBe(from);
    if (from === 'lac') propose({});
    await driver.until(() => instance.summary().labelled === 400);
    await driver.advance(5000);
    const scores = newcomers.map(({ probs, label }) => 1 - probs[label]);
    const [set] = await probe(driver, { model: 'v2' });
    expect(set).toMatchObject({ threshold: referenceThreshold(scores, 0.1), calibrationCount: 300 });
  },
);

test('a change to --by class fills the window of each class', async () => {
  const driver = newDriver();
  const first = await driver.start();
  await label(driver, first, makeEvents(600));
  await first.stop();
  await driver.start({ by: 'class' });
  for (const set of await probe(driver))
    expect(set).toMatchObject({ warmingClasses: [], calibrationCount: 600 });
});

test('labels older than the horizon cannot be scored again, which is said once', async () => {
  const driver = newDriver();
  const options = { labelHorizon: '5s' };
  let instance = await driver.start(options);
  await label(driver, instance, makeEvents(100));
  await driver.advance(20_000);
  for (let restart = 0; restart < 3; restart++) {
    await instance.kill();
    instance = await driver.start({ ...options, score: 'lac' });
    expect((await probe(driver))[0].status).toBe('warming');
  }
  expect(warningsOf(driver).filter((message) => message.includes('start empty'))).toHaveLength(1);
});

test('instances converge on the newest settings, and the one that differs says so', async () => {
  const driver = newDriver();
  await label(driver, await driver.start({ alpha: 0.1 }), makeEvents(200));
  const [old] = await probe(driver);
  const second = await driver.start({ alpha: 0.02 });
  await driver.until(() => second.isReady());
  const sets = await probe(driver);
  expect(new Set(sets.map(({ alpha }) => alpha))).toEqual(new Set([0.02]));
  expect(warningsOf(driver)).toEqual([expect.stringMatching(/other settings \(alpha 0.02\)/)]);
  const alphaOf = ({ settings }) =>
    driver.readJson('coverset-settings').find(({ id }) => id === settings).alpha;
  expect([alphaOf(old), alphaOf(sets[0])]).toEqual([0.1, 0.02]);
});

test('a calibration file counts once, a new one replaces, and a new score takes it up again', async () => {
  const driver = newDriver();
  const [first, second] = [300, 5000].map((count) => makeEvents(count, { seed: `file ${count}` }));
  let instance = await driver.start({}, { warmStart: warmStartOf(first) });
  await label(driver, instance, makeEvents(100));
  const countAfterRestart = async (rows, options = {}) => {
    await instance.stop();
    const settings = { window: 6000, ...options };
    instance = await driver.start(settings, { warmStart: warmStartOf(rows, settings) });
    return (await probe(driver))[0].calibrationCount;
  };
  expect(await countAfterRestart(first.toReversed())).toBe(400);
  expect(await countAfterRestart(second)).toBe(5000);
  expect(await countAfterRestart(second)).toBe(5000);
  expect(await countAfterRestart(second, { score: 'lac' })).toBe(5000);
  expect(driver.logs.filter(({ message }) => message.includes('have replaced'))).toHaveLength(1);
});

test('a reset empties one model, and late labels of its earlier sets stay out', async () => {
  const driver = newDriver();
  const instances = [await driver.start(), await driver.start()];
  const v2 = makeEvents(150, { prefix: 'v' }).map((event) => ({ ...event, model: 'v2' }));
  await label(driver, instances[0], [...makeEvents(100), ...v2.slice(0, 100)]);
  driver.sendPredictions(v2.slice(100).map(predictionOf));
  await driver.until(() => driver.sets().length === 250);
  const reset = (model, appId?) => resetOn(driver, model, appId);
  await expect(reset('v3')).rejects.toThrow(/no model "v3". It has .*"v2"/);
  await expect(reset('v2', 'other')).rejects.toThrow('No deployment has the --app-id "other"');
  expect(await reset('v2')).toBe(true);
  driver.sendLabels(v2.slice(100).map(labelOf));
  await driver.until(() => instances.every((each) => each.summary().labelled === 250));
  for (const set of await probe(driver, { model: 'v2' })) expect(set.calibrationCount).toBe(0);
  for (const set of await probe(driver)) expect(set.calibrationCount).toBe(100);
});

test('downtime forgets no model that went on predicting', async () => {
  const driver = newDriver();
  const options = { forgetModelsAfter: '20s' };
  const first = await driver.start(options);
  await label(driver, first, makeEvents(100));
  await first.stop();
  for (const event of makeEvents(3, { prefix: 'down' })) {
    await driver.advance(10_000);
    driver.sendPredictions([predictionOf(event)]);
  }
  await driver.start(options);
  await driver.advance(5000);
  expect((await probe(driver))[0].calibrationCount).toBe(100);
});

const CHOICES = {
  alpha: [0.1, 0.02, 0.2, [0.05, 0.2], [0.2, 0.05], [0.3, 0.1, 0.05]],
  window: [60, 500, 2000],
  score: ['raps', 'aps', 'lac'],
  lambda: [0, 0.01],
  temperature: [1, 1.5],
  randomized: [true, false],
  setRule: ['exact', 'non-empty', 'crossing'],
  guard: [true, false],
  by: [undefined, 'class', 'group', 'confidence'],
  classes: [undefined, ['a', 'b', 'c', 'd', 'e']],
  explain: [true, false],
  maxError: [undefined, 0.3],
  auditRate: [undefined, 0.2],
  seed: ['coverset', 7],
  labelsPerFalseAlert: [1e6, 1e7],
  labelHorizon: ['7d', '1h'],
  models: [
    undefined,
    { v2: { alpha: [0.15, 0.4], score: 'lac' } },
    { default: { by: 'group', guard: false } },
  ],
};

const hasNaN = (value) =>
  Number.isNaN(value) || (typeof value === 'object' && value !== null && Object.values(value).some(hasNaN));

test.each([1, 2, 3, 4, 5, 6])(
  'any options may change between restarts, with old outcomes in the log (seed %i)',
  async (seed) => {
    const driver = newDriver({ seed });
    const pick = (list) => list[Math.floor(driver.random() * list.length)];
    const events = makeEvents(2400, { seed: `options ${seed}` }).map((event, i) => ({
      ...event,
      group: `g${i % 3}`,
      model: i % 4 ? undefined : 'v2',
    }));
    let hadNames = false;
    for (let start = 0; start < events.length; start += 300) {
      const options = Object.fromEntries(Object.entries(CHOICES).map(([key, list]) => [key, pick(list)]));
      const begun = new Set(driver.alerts().map(({ id }) => id));
      const instance = await driver.start(options);
      await driver.until(() => instance.isReady());
      const sets = await probe(driver, { group: 'g0' });
      await driver.advance(3000);
      expect(driver.alerts().filter(({ id }) => !begun.has(id))).toEqual([]);
      // Rows that have lost their class names cannot be matched with the windows that were filled by name.
      const hasLostNames = options.by === 'class' && !options.classes && hadNames;
      const calibrated = hasLostNames
        ? instance.summary().models.find(({ model }) => model === 'default')
        : sets[0];
      if (start > 0) expect(calibrated.calibrationCount).toBeGreaterThan(0);
      hadNames ||= options.classes !== undefined;
      // A third of the labels are left for the next settings.
      const labelled = events.slice(Math.max(0, start - 100), start + 200);
      driver.sendPredictions(events.slice(start, start + 300).map(predictionOf));
      driver.sendLabels(labelled.map(labelOf));
      await driver.until(() => instance.summary().labelled === start + 200);
      await driver.advance(3000);
      expect(hasNaN(instance.summary())).toBe(false);
      await instance[pick(['stop', 'kill'])]();
    }
    expect(driver.deadLetters()).toEqual([]);
    expect(
      driver.sets().filter(({ status, threshold }) => status === 'calibrated' && threshold === null),
    ).toEqual([]);
  },
);

function resetOn(driver, model, appId = 'coverset') {
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  const { signal } = new AbortController();
  return driver.finish(resetModel({ appId, model, client: driver.connect(), log, signal }));
}

test('a calibration file fills the windows of a new --by, and counts once in the pooled one', async () => {
  const driver = newDriver();
  const rows = makeEvents(600);
  for (const by of [undefined, 'class', 'class', undefined]) {
    const instance = await driver.start({ by }, { warmStart: warmStartOf(rows, { by }) });
    expect((await probe(driver))[0]).toMatchObject({ status: 'calibrated', calibrationCount: 600 });
    await instance.stop();
  }
});

test('under a new score, an old calibration file pushes out no live label', async () => {
  const driver = newDriver();
  const easy = makeEvents(1000).map((event) => ({
    ...event,
    probs: [0.96, 0.01, 0.01, 0.01, 0.01],
    label: 0,
  }));
  const live = makeEvents(150, { prefix: 'live' });
  const options = { window: 200, guard: false };
  const first = await driver.start(options, { warmStart: warmStartOf(easy, options) });
  await label(driver, first, live);
  await first.stop();
  const lac = { ...options, score: 'lac' };
  await driver.start(lac, { warmStart: warmStartOf(easy, lac) });
  const scores = [...live, ...easy.slice(0, 50)].map(({ probs, label }) => 1 - probs[label]);
  expect((await probe(driver))[0].threshold).toBe(referenceThreshold(scores, 0.1));
});

test('the calibration file of a model that was reset neither comes back nor stops a restart', async () => {
  const driver = newDriver();
  const rows = makeEvents(300);
  const first = await driver.start({}, { warmStart: warmStartOf(rows) });
  await driver.until(() => first.isReady());
  await resetOn(driver, 'default');
  await first.stop();
  const options = { score: 'lac' };
  const second = await driver.start(options, { warmStart: warmStartOf(rows, options) });
  await driver.until(() => second.isReady());
  expect(second.summary().models[0].verdict).toBe('warming');
  await label(driver, second, makeEvents(50, { classes: 3, prefix: 'new' }));
  await second.stop();
  await driver.start(options, { warmStart: warmStartOf(rows, options) });
  expect((await probe(driver, { probs: [0.5, 0.3, 0.2] }))[0].calibrationCount).toBe(50);
});

test('the first settings in the log are followed by a snapshot, which spares others a guess', async () => {
  const driver = newDriver();
  await driver.start();
  await driver.until(() => driver.log.messages('coverset-snapshots').length > 0, 10_000);
});

test('long names in a calibration file and in a backlog fit topics of the default size', async () => {
  const driver = newDriver({ partitions: 1 });
  const name = (i) => `${i}`.padEnd(1000, 'x');
  const rows = makeEvents(1500).map((event) => ({ ...event, model: name('file') }));
  driver.sendPredictions(makeEvents(5000).map((event, i) => ({ ...predictionOf(event), model: name(i) })));
  const instance = await driver.start({ joinPartitions: 1 }, { warmStart: warmStartOf(rows) });
  await driver.until(() => instance.summary()?.predictions === 5000);
  const sizes = driver.log.messages('coverset-outcomes').map(({ value }) => value.length);
  expect(Math.max(...sizes)).toBeLessThan(1_000_000);
  expect((await probe(driver, { model: name('file') }))[0].calibrationCount).toBe(1500);
});

test.each([1, 2, 3, 4])(
  'a rescoring outlasts a kill, a second change, retractions and a reset (seed %i)',
  async (seed) => {
    const driver = newDriver({ seed });
    const events = makeEvents(400);
    const v2 = makeEvents(50, { prefix: 'v' }).map((event) => ({ ...event, model: 'v2' }));
    const first = await driver.start({ guard: false });
    await label(driver, first, [...events, ...v2]);
    // Its partitions stay silent until its session ends, so the change is under way for seconds.
    await first.kill();
    const second = await driver.start({ guard: false, score: 'aps' });
    await driver.advance(2000 * driver.random());
    const third = await driver.start({ guard: false, score: 'lac' });
    await driver.advance(1000);
    await resetOn(driver, 'v2');
    driver.sendLabels(events.slice(300).map(({ id }) => ({ id, retract: true })));
    await driver.until(() => second.isReady() && third.isReady());
    await driver.until(() => third.summary().counters.retractedLabels === 100);
    const scores = events.slice(0, 300).map(({ probs, label }) => 1 - probs[label]);
    for (const set of await probe(driver))
      expect(set).toMatchObject({ threshold: referenceThreshold(scores, 0.1), calibrationCount: 300 });
    expect((await probe(driver, { model: 'v2' }))[0].calibrationCount).toBe(0);
    expect(warningsOf(driver).filter((message) => message.includes('start empty'))).toEqual([]);
  },
);

import { describe, expect, test } from 'vitest';
import { WarmStart } from '../../../src/calibrate/warm-start.js';
import { ConfigError, UnavailableError } from '../../../src/errors.js';
import { calibrateModels } from '../../../src/kafka/model-commands.js';
import { resolveSettings } from '../../../src/records/settings.js';
import { newDriver } from '../../support/driver/driver.js';
import { labelOf, makeEvents, predictionOf } from '../../support/traffic.js';

const OLD = { alpha: 0.1 };
const NEW = { alpha: 0.2 };
/** Past the silence after which an instance counts as dead. */
const SESSION_MS = 16_000;

/** Files are told apart by their numbers of rows. */
const fileOf = (rows, fields = {}) => makeEvents(rows, { seed: `file ${rows}`, ...fields });

function warmStartOf(rows, settings) {
  const warmStart = new WarmStart(settings);
  for (const row of rows) warmStart.add(row);
  return warmStart;
}

function newDeployment(seed = 0) {
  const driver = newDriver({ seed, partitions: 2 });
  const launch = ({ predictionsTopic, ...options }, rows?, parts = {}) =>
    driver.start(
      { joinPartitions: 2, predictionsTopic, ...options },
      { warmStart: rows && warmStartOf(rows, resolveSettings(options)), ...parts },
    );
  let probes = 0;
  return {
    ...driver,
    launch,
    async start(options, rows?) {
      const instance = await launch(options, rows);
      await driver.until(instance.isReady);
      return instance;
    },
    async refuse(options, rows?) {
      const instance = await launch(options, rows);
      await expect(driver.until(instance.isReady)).rejects.toThrow(ConfigError);
      driver.running.delete(instance);
    },
    /** The set of a new prediction. */
    async probe(fields = {}) {
      const id = `probe-${probes++}`;
      const find = () => driver.sets().find((set) => set.id === id);
      driver.sendPredictions([{ id, probs: [0.6, 0.1, 0.1, 0.1, 0.1], ...fields }]);
      await driver.until(find);
      return find();
    },
    calibrate(rows) {
      const log = { debug() {}, info() {}, warn() {}, error() {} };
      const { signal } = new AbortController();
      const deployment = { appId: 'coverset', client: driver.connect(), log, signal };
      return driver.finish(calibrateModels(deployment, async (settings) => warmStartOf(rows, settings)));
    },
  };
}

const changesOf = ({ logs }) => logs.filter(({ message }) => message.includes('settings have changed'));

async function alphaAfter(deployment, timeMs) {
  await deployment.advance(timeMs);
  return (await deployment.probe()).alpha;
}

test.each([
  ['a file of other columns', {}, fileOf(100, { classes: 3 })],
  ['other input topics', { predictionsTopic: 'labels' }, undefined],
])('a start that is refused for %s writes nothing, and expires nothing', async (_, fault, rows) => {
  const deployment = newDeployment();
  const first = await deployment.start(OLD, fileOf(300));
  const events = makeEvents(500);
  deployment.sendPredictions(events.map(predictionOf));
  await deployment.advance(30_000);
  const { generation } = deployment.log.group('coverset-join');
  await deployment.refuse({ alpha: 0.3, window: 50, labelHorizon: '10s', ...fault }, rows);
  await deployment.advance(30_000);
  expect(await deployment.probe()).toMatchObject({ alpha: 0.1, calibrationCount: 300 });
  expect(deployment.readJson('coverset-settings')).toHaveLength(1);
  expect(deployment.log.group('coverset-join').generation).toBe(generation);
  deployment.sendLabels(events.map(labelOf));
  await deployment.until(() => first.summary().labelled === 500);
});

describe('a file of fewer named columns', () => {
  const named = (rows) =>
    rows.map((row) => ({ ...row, probs: { ...Array.from(row.probs) }, label: String(row.label) }));
  const narrow = named(fileOf(100, { classes: 3 }));

  test.each([
    ['a file without names', fileOf(300), []],
    ['a file with names', named(fileOf(300)), []],
    ['labelled predictions without names', undefined, makeEvents(300)],
    ['labelled predictions with names', undefined, named(makeEvents(300))],
  ])('does not replace the calibration from %s', async (_, file, events) => {
    const deployment = newDeployment();
    const first = await deployment.start(OLD, file);
    deployment.sendPredictions(events);
    await deployment.until(() => first.summary().labelled === events.length);
    await deployment.refuse(OLD, narrow);
    await expect(deployment.calibrate(narrow)).rejects.toThrow(/have 3 values, but .* has 5 classes/);
    expect((await deployment.probe()).calibrationCount).toBe(300);
    await deployment.calibrate(named(fileOf(200)));
    expect((await deployment.probe()).calibrationCount).toBe(200);
  });

  test("is taken if they are each row's top classes", async () => {
    const deployment = newDeployment();
    await deployment.start(OLD, named(fileOf(300)));
    const topTwo = named(fileOf(100)).map((row) => ({
      ...row,
      probs: Object.fromEntries(
        Object.entries(row.probs)
          .sort((a, b) => b[1] - a[1])
          .slice(0, 2),
      ),
    }));
    await deployment.calibrate(topTwo);
    expect((await deployment.probe()).calibrationCount).toBe(100);
  });
});

describe('in a rollout', () => {
  test('an old instance that restarts follows the new options, and says so', async () => {
    const deployment = newDeployment();
    const classes = ['bug', 'billing', 'other'];
    const rolledOut = {
      classes,
      models: { v2: { classes: [...classes, 'refund'] }, v3: { classes: classes.toReversed() } },
    };
    const old = await deployment.start({ classes });
    const newer = await deployment.start(rolledOut);
    await old.kill();
    deployment.logs.length = 0;
    const again = await deployment.start({ classes });
    await deployment.advance(11 * 60_000);
    expect((await deployment.probe({ model: 'v3', probs: [0.9, 0.07, 0.03] })).set[0]).toBe('other');
    expect((await deployment.probe({ model: 'v2', probs: [0.1, 0.1, 0.1, 0.7] })).set[0]).toBe('refund');
    const { overruled } = again.service.readiness();
    expect(overruled).toMatch(/other settings \(models /);
    expect(deployment.logs.filter(({ level }) => level === 'warn')).toMatchObject([{ message: overruled }]);
    expect(changesOf(deployment)).toEqual([]);
    expect(newer.service.readiness()).toEqual({ ready: true });
  });

  test('a new instance that crashes keeps its options for ten minutes, and has them again when it is back', async () => {
    const deployment = newDeployment();
    await deployment.start(OLD);
    await (await deployment.start(NEW)).kill();
    expect(await alphaAfter(deployment, 9 * 60_000)).toBe(0.2);
    expect(await alphaAfter(deployment, 2 * 60_000)).toBe(0.1);
    await deployment.start(NEW);
    expect(await alphaAfter(deployment, 0)).toBe(0.2);
  });

  test('a new instance that was cut off has its options again once it is heard', async () => {
    const deployment = newDeployment();
    const old = await deployment.start(OLD);
    const newer = await deployment.start(NEW);
    newer.client.failureRate = 1;
    await old.stop();
    const again = await deployment.start(OLD);
    await deployment.until(() => !again.service.readiness().overruled);
    newer.client.failureRate = 0;
    expect(await alphaAfter(deployment, 5000)).toBe(0.2);
  });

  test('an outage of Kafka makes no instance count as dead', async () => {
    const deployment = newDeployment();
    await (await deployment.start(OLD)).stop();
    const [newer, old] = [await deployment.start(NEW), await deployment.start(OLD)];
    newer.client.failureRate = old.client.failureRate = 1;
    await deployment.advance(60_000);
    old.client.failureRate = 0;
    await deployment.advance(5000);
    expect(old.service.readiness().overruled).toBeDefined();
  });

  test('after all instances have died, an old one that is back first changes nothing', async () => {
    const deployment = newDeployment();
    const small = { window: 50 };
    const instances = [await deployment.start(small), await deployment.start({}, fileOf(300))];
    for (const instance of instances) await instance.kill();
    await deployment.advance(3600_000);
    await deployment.start(small);
    await deployment.advance(5000);
    await deployment.start({});
    await deployment.advance(SESSION_MS);
    expect((await deployment.probe()).calibrationCount).toBe(300);
  });
});

describe('a rollback', () => {
  test.each(['stop', 'kill'])('takes effect when its last instance restarts, after a %s', async (end) => {
    const deployment = newDeployment();
    await (await deployment.start(OLD)).stop();
    const [first, last] = [await deployment.start(NEW), await deployment.start(NEW)];
    await first[end]();
    await deployment.start(OLD);
    expect(await alphaAfter(deployment, SESSION_MS)).toBe(0.2);
    await last[end]();
    await deployment.start(OLD);
    expect(await alphaAfter(deployment, end === 'kill' ? SESSION_MS : 0)).toBe(0.1);
  });

  test('is not undone by a straggler, and can itself be rolled back', async () => {
    const deployment = newDeployment();
    await (await deployment.start(OLD)).stop();
    await (await deployment.start(NEW)).stop();
    const restored = await deployment.start(OLD);
    await deployment.start(NEW);
    expect(await alphaAfter(deployment, SESSION_MS)).toBe(0.1);
    await restored.stop();
    expect(await alphaAfter(deployment, 200)).toBe(0.2);
  });

  test('brings a new file in together with its options', async () => {
    const deployment = newDeployment();
    await (await deployment.start({ score: 'lac' }, fileOf(100))).stop();
    const newer = await deployment.start({ score: 'aps' }, fileOf(200));
    await deployment.start({ score: 'lac' }, fileOf(300));
    expect((await deployment.probe()).calibrationCount).toBe(200);
    await newer.stop();
    await deployment.advance(5000);
    expect((await deployment.probe()).calibrationCount).toBe(300);
  });
});

describe('calibrate', () => {
  test('is the only way back to a retired file', async () => {
    const deployment = newDeployment();
    const countAfterStart = async (rows) => {
      await deployment.start({}, rows);
      return (await deployment.probe()).calibrationCount;
    };
    expect(await countAfterStart(fileOf(100))).toBe(100);
    expect(await countAfterStart(fileOf(200))).toBe(200);
    expect(await countAfterStart(fileOf(100))).toBe(200);
    await deployment.calibrate(fileOf(100));
    expect(await countAfterStart(fileOf(200))).toBe(100);
  });

  test('scores a file of many parts as the deployment does, before the first prediction, and keeps old labels out', async () => {
    const deployment = newDeployment();
    const instance = await deployment.start({ score: 'lac', window: 10_000, guard: false });
    const events = makeEvents(50);
    deployment.sendPredictions(events.map(predictionOf));
    await deployment.until(() => instance.summary().predictions === 50);
    const v2 = fileOf(9000).map((row) => ({ ...row, model: 'v2' }));
    const rows = await deployment.calibrate([...fileOf(100), ...v2]);
    expect(Object.fromEntries(rows)).toEqual({ default: 100, v2: 9000 });
    deployment.sendLabels(events.map(labelOf));
    await deployment.until(() => instance.summary().labelled === 50);
    expect((await deployment.probe()).calibrationCount).toBe(100);
    const threshold = v2.map(({ probs, label }) => 1 - probs[label]).sort((a, b) => a - b)[8100];
    expect(await deployment.probe({ model: 'v2' })).toMatchObject({ calibrationCount: 9000, threshold });
    await expect(deployment.calibrate(fileOf(50, { classes: 3 }))).rejects.toThrow('have 3 values');
    expect((await deployment.probe()).calibrationCount).toBe(100);
  });
});

test('an instance whose join is stalled stays ready, and says why', async () => {
  const deployment = newDeployment();
  const client = deployment.connect();
  const open = client.openTransactionalWriter.bind(client);
  client.openTransactionalWriter = (id) =>
    id.includes('-join-') ? Promise.reject(new UnavailableError('The disk is full.')) : open(id);
  const { service } = await deployment.launch({}, undefined, { client });
  await deployment.advance(15_000);
  expect(service.readiness()).toEqual({ ready: true, stalled: expect.stringContaining('The disk is full.') });
  await deployment.probe();
});

test.each([1, 2, 3, 4])(
  'no order of starts, kills and stops undoes the newest options, or brings back a file (seed %i)',
  async (seed) => {
    const deployment = newDeployment(seed);
    const below = (count) => Math.floor(deployment.random() * count);
    // Each release has an alpha and a file of its own. A change of score empties the window, as there are no labels.
    const changesScore = seed % 2 === 0;
    const optionsOf = (release) => ({
      alpha: (release + 1) / 100,
      score: changesScore && release % 2 ? 'lac' : 'aps',
    });
    const live = new Map();
    const lastEnds = new Map();
    const isLive = (release) => [...live.values()].includes(release);
    const start = async (release, file) =>
      live.set(await deployment.start(optionsOf(release), fileOf(200 + file)), release);
    const observe = async () => {
      const { alpha, calibrationCount } = await deployment.probe();
      return { release: Math.round(alpha * 100) - 1, rows: calibrationCount };
    };
    let [latest, newest, inForce] = [0, 0, 0];
    await start(0, 0);
    for (let step = 0; step < 30; step++) {
      deployment.logs.length = 0;
      const action = live.size > 3 ? 5 + below(2) : below(live.size === 0 ? 3 : 7);
      if (action === 0) {
        newest = ++latest;
        await start(latest, latest);
      } else if (action <= 3) {
        await start(Math.max(0, latest - below(3)), below(latest + 1));
      } else if (action === 4) {
        await deployment.advance(SESSION_MS);
        const before = await observe();
        const isFileAtFault = before.rows > 0 && below(2);
        const fault = isFileAtFault ? {} : { predictionsTopic: 'labels' };
        await deployment.refuse(
          { alpha: 0.5, window: 50, ...fault },
          fileOf(100, { classes: isFileAtFault ? 3 : 5 }),
        );
        expect(await observe()).toEqual(before);
      } else {
        const [instance, release] = [...live][below(live.size)];
        const end = action === 5 ? 'kill' : 'stop';
        live.delete(instance);
        lastEnds.set(release, end);
        await instance[end]();
      }
      await deployment.advance(below(2) ? 2500 : SESSION_MS);
      if (live.size === 0) continue;
      const { release, rows } = await observe();
      // A rollback makes the options that it restores the newest.
      if (release !== inForce && !isLive(inForce) && lastEnds.get(inForce) === 'stop') newest = release;
      if (isLive(newest)) expect(release).toBe(newest);
      if (isLive(inForce)) expect(release).toBeOneOf([inForce, [...live.values()].at(-1)]);
      // Not even for a moment, which would be enough to shrink a window.
      if (isLive(inForce) && release === inForce) expect(changesOf(deployment)).toEqual([]);
      expect(rows).toBeOneOf(changesScore ? [0, 200 + latest] : [200 + latest]);
      inForce = release;
    }
  },
);

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { WarmStart } from '../../src/calibrate/warm-start.js';
import { isKind } from '../../src/codec/envelope.js';
import { unsealData } from '../../src/codec/plain-data.js';
import { RollingConformalClassifier } from '../../src/index.js';
import { SnapshotCollector } from '../../src/kafka/topics/messages/snapshot.js';
import { resolveSettings } from '../../src/records/settings.js';
import { newDriver } from '../support/driver/driver.js';
import { scratchFolder } from '../support/folders.js';
import { labelOf, makeEvents, predictionOf } from '../support/traffic.js';

vi.mock('node:timers/promises', () => import('../support/driver/promise-timers.js'));

const MESSAGE_KINDS = ['checkpoint', 'join report', 'warm start', 'command'];

/** Optional fields that the run below happens always to fill, and parts that start afresh where they are absent. */
const MAY_BE_ABSENT = [
  /\.(by|width|columns|widthRun|sinceMs|undatedSinceMs)$/,
  /^calibrator\.options$/,
  /^(command\.beat|snapshot\.roster)$|\.byModel\S*\.earlier$/,
  /\.calibration\.(traffic|audits)$/,
  /\.watch\.guess$/,
  /\.outcomes\[\]\.(borderline|nearTie|auditWeight)$/,
  /\.byAlpha\[\]\.(alpha|history|byClass|byGroup|bySize)$/,
  /^warm start\.(file|scores\[\]\.(profile|guess))$/,
];

/** By path: the types that its values had and, for an object, the fields that it always had. */
class Shapes {
  types = new Map<string, Set<string>>();
  alwaysHas = new Map<string, string[]>();

  add(path, value) {
    const type = value === undefined || value === null ? String(value) : value.constructor.name;
    if (!this.types.has(path)) this.types.set(path, new Set());
    this.types.get(path).add(type);
    if (type === 'Array') for (const item of value) this.add(`${path}[]`, item);
    if (type === 'Map') for (const item of value.values()) this.add(`${path}{}`, item);
    if (type !== 'Object') return;
    const earlier = this.alwaysHas.get(path) ?? Object.keys(value);
    this.alwaysHas.set(
      path,
      earlier.filter((name) => value[name] !== undefined),
    );
    for (const [name, field] of Object.entries(value)) {
      const isCalibrator = ['state.calibrator', 'snapshot.state'].includes(`${path}.${name}`);
      this.add(isCalibrator ? 'calibrator' : `${path}.${name}`, field);
    }
  }

  addFile(bytes) {
    this.add('state', unsealData('state', bytes.subarray(4, 4 + bytes.readUInt32LE())));
  }

  addMessages(messages) {
    const snapshots = new SnapshotCollector();
    for (const message of messages) {
      if (isKind('snapshot', message)) snapshots.add(message);
      for (const kind of MESSAGE_KINDS) if (isKind(kind, message)) this.add(kind, unsealData(kind, message));
    }
    this.add('snapshot', snapshots.latest());
  }
}

/** Uses every feature that has state. */
async function shapesOfToday() {
  const driver = newDriver();
  const shapes = new Shapes();
  const optionsWith = (score) => ({
    window: 150,
    models: {
      a: { by: 'group', alpha: [0.1, 0.2], maxError: 0.3, auditRate: 0.3 },
      b: { by: 'confidence', score },
      tags: { task: 'multi-label' },
      eta: { task: 'regression' },
    },
  });
  const events = makeEvents(2400, { classes: 3, sharpness: 7 });
  const records = events.flatMap((event, at) => [
    { ...predictionOf(event), model: 'a', group: at === 0 ? 'rare' : 'usual' },
    ...(at % 4 === 0 ? [{ ...predictionOf(event), model: 'b' }] : []),
    ...(Math.max(...event.probs) < 0.8 || at % 3 === 0 ? [labelOf(event)] : []),
  ]);
  for (let at = 0; at < 300; at++)
    records.push({ id: `t${at}`, model: 'tags', probs: events[at].probs, label: [0, 2].slice(at % 3) });
  for (let at = 0; at < 100; at++) records.push({ id: `e${at}`, model: 'eta', prediction: 0, label: at % 7 });
  records.push({ id: events[0].id, model: 'a', probs: events[1].probs }, { id: 'bad', probs: [] });
  const heldOut = makeEvents(30, { classes: 3, prefix: 'held' }).map((row) => ({ ...row, model: 'a' }));

  const model = new RollingConformalClassifier(optionsWith('aps'));
  model.refusals$.subscribe();
  const path = scratchFolder()('state.bin');
  for (const [at, record] of records.entries()) {
    model.pipeline.process(record);
    if (at % 1500 !== 10 && at < records.length - 1) continue;
    model.save(path);
    shapes.addFile(readFileSync(path));
  }

  for (const [score, part] of [
    ['lac', [...records.slice(0, 200), ...records.slice(-2)]],
    ['aps', records.slice(200, 400)],
  ]) {
    const warmStart = new WarmStart(resolveSettings(optionsWith(score)));
    for (const row of heldOut) warmStart.add(row);
    const instance = await driver.start(optionsWith(score), { warmStart });
    driver.sendPredictions(part.filter(({ probs }) => probs));
    driver.sendLabels(part.filter(({ probs }) => !probs));
    await driver.advance(5000);
    await instance.stop();
  }
  const topics = ['waiting', 'outcomes', 'snapshots'];
  shapes.addMessages(
    topics.flatMap((name) => driver.log.messages(`coverset-${name}`)).map(({ value }) => value),
  );
  return shapes;
}

function shapesOfFixtures() {
  const read = (name) => readFileSync(join(import.meta.dirname, '../fixtures', name));
  const messagesIn = (topics, encoding) =>
    Object.values(topics)
      .flat()
      .map(({ value }) => Buffer.from(value, encoding));
  const shapes = new Shapes();
  shapes.addFile(read('format-2/state.bin'));
  shapes.addMessages(messagesIn(JSON.parse(read('format-2/topics.json')), 'base64'));
  shapes.addFile(brotliDecompressSync(read('format-3/state.bin.br')));
  shapes.addMessages(
    messagesIn(JSON.parse(brotliDecompressSync(read('format-3/topics.json.br'))).topics, 'hex'),
  );
  return shapes;
}

test('stored fields keep their names, and earlier formats are migrated to them', async () => {
  const today = await shapesOfToday();
  const migrated = shapesOfFixtures();
  const unmigrated = [...migrated.alwaysHas].flatMap(([path, names]) =>
    (today.alwaysHas.get(path) ?? [])
      .filter((name) => !names.includes(name))
      .map((name) => `${path}.${name}`)
      .filter((field) => !MAY_BE_ABSENT.some((pattern) => pattern.test(field))),
  );
  expect.soft(unmigrated, 'fields that need a step in src/codec/migrations').toEqual([]);

  // A change to this file is a change of format. `npm run shapes` rewrites it, which is right only while today's
  // format is unreleased.
  const lines = Array.from(today.types, ([path, types]) => `${path}: ${[...types].sort().join(' | ')}\n`);
  await expect(lines.sort().join('')).toMatchFileSnapshot('../fixtures/format-4/shapes.txt');
});

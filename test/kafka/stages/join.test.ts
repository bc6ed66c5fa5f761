import { expect, test, vi } from 'vitest';
import { newDriver } from '../../support/driver/driver.js';
import { scratchFolder } from '../../support/folders.js';
import { labelOf, makeEvents, predictionOf } from '../../support/traffic.js';

const bytesIn = ({ log }, topic) => log.messages(topic).reduce((sum, { value }) => sum + value.length, 0);

test('wide rows with late labels take at most 1.2 times their input in internal topics', async () => {
  const driver = newDriver();
  const instance = await driver.start({ packed: true });
  const events = makeEvents(2000, { classes: 1000, sharpness: 200 });
  const send = async (some) => {
    const { labelled } = instance.summary();
    driver.log.append(
      some.map(({ id, probs }) => ({
        topic: 'predictions',
        partition: 0,
        key: id,
        value: Buffer.from(Float32Array.from(probs).buffer),
      })),
    );
    await driver.until(() => instance.summary().predictions === labelled + some.length);
    driver.sendLabels(some.map(labelOf));
    await driver.until(() => instance.summary().labelled === labelled + some.length);
  };
  await driver.until(instance.isReady);
  // A ticket also lists its set, which is every class until there is a threshold.
  await send(events.slice(0, 400));
  const append = vi.spyOn(driver.log, 'append');
  const written = { input: 0, internal: 0 };
  append.mockImplementation(function (messages, ...rest) {
    for (const { topic, value } of messages) {
      if (topic !== 'prediction-sets')
        written[topic.startsWith('coverset-') ? 'internal' : 'input'] += value.length;
    }
    return Object.getPrototypeOf(this).append.call(this, messages, ...rest);
  });
  await send(events.slice(400));
  expect(written.internal / written.input).toBeGreaterThan(1);
  expect(written.internal / written.input).toBeLessThan(1.2);
});

test.each([1, 2])(
  'restores from trimmed topics alone keep what waits and what can be corrected (seed %i)',
  async (seed) => {
    const driver = newDriver({ seed });
    const folder = scratchFolder();
    const start = (step) =>
      driver.start({ labelHorizon: '100s', joinPartitions: 2, stateDir: folder(`${step}`) });
    const steps = 24;
    const events = makeEvents(steps * 40);
    const slice = (step) => (step < 0 ? [] : events.slice(step * 40, (step + 1) * 40));
    // Of most steps one event in twenty is labelled, so that their tickets are copied forward.
    const labelledIn = (step) => slice(step).filter((_, at) => step % 4 === 0 || at % 20 === 0);
    const wrongly = (event) => ({ id: event.id, label: (event.label + 1) % 5 });
    let instance = await start(-1);
    for (let step = 0; step < steps + 8; step++) {
      driver.sendPredictions(slice(step).map(predictionOf));
      driver.sendLabels([...labelledIn(step - 4).map(wrongly), ...labelledIn(step - 8).map(labelOf)]);
      await driver.advance(15_000);
      if (driver.random() > 0.25) continue;
      await instance[driver.random() < 0.5 ? 'kill' : 'stop']();
      instance = await start(step);
      await driver.until(instance.isReady);
    }
    await driver.advance(130_000);
    const labelled = Array.from({ length: steps }, (_, step) => labelledIn(step)).flat();
    const summary = instance.summary();
    expect(summary).toMatchObject({ predictions: events.length, labelled: labelled.length });
    expect(summary.counters).toMatchObject({
      correctedLabels: labelled.length,
      expiredPredictions: events.length - labelled.length,
      waitingPredictions: 0,
      expiredLabels: 0,
      waitingLabels: 0,
    });
    const ids = new Set(labelled.map(({ id }) => id));
    const sets = driver.sets().filter(({ id }) => ids.has(id));
    expect(summary.models[0].total.labelled).toBe(sets.length);
    expect(bytesIn(driver, 'coverset-join') + bytesIn(driver, 'coverset-waiting')).toBeLessThan(5000);
  },
);

test('says so if the join topic has been trimmed under waiting predictions', async () => {
  const driver = newDriver();
  const folder = scratchFolder();
  const first = await driver.start({ joinPartitions: 1, stateDir: folder('first') });
  driver.sendPredictions(makeEvents(50).map(predictionOf));
  await driver.until(() => first.summary()?.predictions === 50);
  await first.stop();
  const holder = driver.log.messages('coverset-join').findLast(({ value }) => value.length > 500);
  driver.log.deleteBefore({ topic: 'coverset-join', partition: 0, offset: holder.offset + 1 });
  await driver.start({ stateDir: folder('second') });
  await expect(driver.advance(10_000)).rejects.toThrow(
    /"coverset-join" no longer holds offset \d+, where predictions/,
  );
});

test('an instance that loses its partition during a restore does not take newer pages for lost ones', async () => {
  const driver = newDriver();
  const folder = scratchFolder();
  const events = makeEvents(100);
  const first = await driver.start({ joinPartitions: 1, stateDir: folder('first') });
  driver.sendPredictions(events.slice(0, 50).map(predictionOf));
  await driver.until(() => first.summary()?.predictions === 50);
  await first.stop();

  // It freezes once it knows where both topics end, and before it has read either.
  const client = driver.connect();
  const offsetRanges = client.offsetRanges.bind(client);
  let [lastTopic, thaw] = [];
  client.offsetRanges = async (topic) => {
    const ranges = await offsetRanges(topic);
    if (!thaw && lastTopic === 'coverset-waiting' && topic === 'coverset-join')
      await new Promise((resolve) => {
        thaw = resolve;
      });
    if (['coverset-waiting', 'coverset-join'].includes(topic)) lastTopic = topic;
    return ranges;
  };
  await driver.start({ stateDir: folder('frozen') }, { client });
  await driver.until(() => thaw);
  for (const member of client.members) member.expel();

  const owner = await driver.start({ stateDir: folder('owner') });
  driver.sendPredictions(events.slice(50).map(predictionOf));
  await driver.until(() => owner.summary()?.predictions === 100);
  thaw();
  await driver.advance(10_000);
  driver.sendLabels(events.map(labelOf));
  await driver.until(() => owner.summary().labelled === 100);
  expect(owner.summary().counters).toMatchObject({ waitingPredictions: 0, waitingLabels: 0 });
});

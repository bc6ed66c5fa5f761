import { expect, test } from 'vitest';
import { describeWithBroker } from '../../support/broker.js';
import { newDeployment, PATIENTLY } from '../../support/service.js';
import { labelOf, makeEvents } from '../../support/traffic.js';

const withLimits = async (limits: Record<string, number>) => {
  const deployment = await newDeployment({ predictions: 1, labels: 1 });
  await deployment.client.createTopics(
    Object.entries(limits).map(([name, bytes]) => ({
      topic: `${deployment.appId}-${name}`,
      partitions: 1,
      config: { 'max.message.bytes': String(bytes) },
    })),
  );
  return deployment;
};

/** While the window is warming, its set names every class. */
const wide = (id: string, classes: number, model = id) => ({
  id,
  model,
  probs: Object.fromEntries(Array.from({ length: classes }, (_, i) => [`class-${i}`, 0.9 / classes])),
});

const reasonsOf = (letters) => letters.map(({ headers }) => String(headers['coverset-reason']));

describeWithBroker('a message too large for its topic', () => {
  test('makes a dead letter of a set, and leaves out a copy that the dead letters cannot take', async () => {
    const deployment = await withLimits({ sets: 5000, 'dead-letters': 50_000 });
    const [a, b, c] = makeEvents(3);
    await deployment.sendPredictions([a, wide('huge', 5000), b, wide('big', 1000), wide('fits', 100), c]);
    const service = await deployment.start();
    await expect
      .poll(() => service.summary(), PATIENTLY)
      .toMatchObject({ predictions: 4, labelled: 3, refused: 2 });

    expect((await deployment.readSets()).map(({ id }) => id)).toEqual([a.id, b.id, 'fits', c.id]);
    const letters = await deployment.readDeadLetters();
    expect(reasonsOf(letters)).toEqual([
      expect.stringMatching(
        /^its set takes \d+ bytes, too many for topic ".*-sets": raise .*too large to copy/,
      ),
      expect.stringMatching(/^its set takes \d+ bytes.*raise its max.message.bytes$/),
    ]);
    expect(letters.map(({ value }) => value && JSON.parse(String(value)).id)).toEqual([null, 'big']);
  });

  test('makes a dead letter of a ticket, and keeps one that fits only by itself', async () => {
    const deployment = await withLimits({ join: 550_000 });
    const events = makeEvents(150);
    await deployment.sendPredictions([
      wide('over', 26_000),
      wide('small', 8000),
      wide('fits', 20_000),
      ...events,
    ]);
    await deployment.sendLabels([{ id: 'fits', label: 'class-7' }]);
    const service = await deployment.start({ joinPartitions: 1 });
    await expect
      .poll(() => service.summary(), PATIENTLY)
      .toMatchObject({ predictions: 152, labelled: 151, refused: 1 });
    expect(reasonsOf(await deployment.readDeadLetters())).toEqual([
      expect.stringMatching(/^keeping it for its label takes \d+ bytes, too many for topic ".*-join"/),
    ]);
    expect(await deployment.readSets()).toHaveLength(152);
  });

  test('cuts a page into parts, which an empty disk is restored from', async () => {
    const deployment = await withLimits({ waiting: 600_000 });
    const models = Array.from({ length: 20 }, (_, model) => `model-${model}`);
    await deployment.sendPredictions(models.map((model) => wide('shared', 10_000, model)));
    const service = await deployment.start();
    await expect.poll(() => service.summary()?.counters.waitingPredictions, PATIENTLY).toBe(20);
    await service.stop();

    await deployment.sendLabels([labelOf({ id: 'shared', label: 'class-7' })]);
    const restored = await deployment.start({ stateDir: `${deployment.stateDir}/empty` });
    await expect
      .poll(() => restored.summary(), PATIENTLY)
      .toMatchObject({ labelled: 20, coverage: 1, refused: 0 });
  });

  test('stops the service, with nothing lost, where an internal topic is too small for ordinary work', async () => {
    const deployment = await withLimits({ join: 1000 });
    await deployment.sendPredictions(makeEvents(100));
    const service = await deployment.start({ joinPartitions: 1 });
    await expect(service.done).rejects.toThrow(/-join" refuses a message .* Raise its max.message.bytes/);
    expect(await deployment.readSets()).toEqual([]);
    expect(await deployment.readDeadLetters()).toEqual([]);
  });
});

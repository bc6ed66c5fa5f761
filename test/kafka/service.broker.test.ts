import { expect, test } from 'vitest';
import { WarmStart } from '../../src/calibrate/warm-start.js';
import { resolveSettings } from '../../src/records/settings.js';
import { describeWithBroker } from '../support/broker.js';
import { newDeployment, PATIENTLY } from '../support/service.js';
import { coverageOf, labelOf, makeEvents, predictionOf } from '../support/traffic.js';

const countWhere = (sets, matches) => sets.filter(matches).length;

describeWithBroker('the service', () => {
  test('calibrates early on a backlog, and never warms again after a restart', async () => {
    const deployment = await newDeployment({ predictions: 6, labels: 4 });
    const events = makeEvents(100_000);
    await deployment.sendPredictions(events.map(predictionOf));
    await deployment.sendLabels(events.map(labelOf).reverse());
    const service = await deployment.start();
    await expect.poll(() => service.summary()?.labelled, PATIENTLY).toBe(100_000);

    const sets = await deployment.readSets();
    expect(new Set(sets.map(({ id }) => id)).size).toBe(100_000);
    expect(sets.length).toBe(100_000);
    expect(countWhere(sets, ({ status }) => status === 'warming')).toBeLessThanOrEqual(2000);
    expect(countWhere(sets, ({ calibrationCount }) => calibrationCount < 2000)).toBeLessThanOrEqual(10_000);
    expect(service.summary().coverage).toBeCloseTo(coverageOf(sets, events), 10);
    expect(service.readiness()).toEqual({ ready: true });
    await service.stop();

    await deployment.sendPredictions(makeEvents(5000, { prefix: 'later' }).map(predictionOf));
    const restarted = await deployment.start();
    await expect.poll(() => restarted.summary()?.predictions, PATIENTLY).toBe(105_000);
    const later = (await deployment.readSets()).filter(({ id }) => id.startsWith('later'));
    expect(countWhere(later, (set) => set.status === 'calibrated' && set.calibrationCount === 2000)).toBe(
      5000,
    );
    expect(deployment.logs.filter(({ level, alert }) => level !== 'info' && !alert)).toEqual([]);
  });

  test('answers a backlog that has no labels', async () => {
    const deployment = await newDeployment();
    await deployment.sendPredictions(makeEvents(20_000).map(predictionOf));
    const service = await deployment.start();
    await expect.poll(() => service.summary()?.counters.waitingPredictions, PATIENTLY).toBe(20_000);
  });

  test('reads one topic that mixes predictions, labels and records with both', async () => {
    const deployment = await newDeployment();
    const [a, b, c] = makeEvents(3);
    await deployment.sendPredictions([labelOf(a), predictionOf(a), b, predictionOf(c), labelOf(c)]);
    const service = await deployment.start({ labelsTopic: deployment.predictionsTopic });
    await expect.poll(() => service.summary()?.labelled, PATIENTLY).toBe(3);
    expect(await deployment.readSets()).toHaveLength(3);
  });

  test('takes a warm start once, however often it is offered', async () => {
    const deployment = await newDeployment();
    const warmStart = new WarmStart(resolveSettings({}));
    for (const row of makeEvents(500, { prefix: 'held' })) warmStart.add(row);
    for (const run of [1, 2]) {
      await deployment.sendPredictions(makeEvents(1, { prefix: `run${run}` }).map(predictionOf));
      const service = await deployment.start({}, { warmStart });
      await expect.poll(() => service.summary()?.predictions, PATIENTLY).toBe(run);
      expect(service.summary().labelled).toBe(0);
      await service.stop();
    }
    const calibrated = { status: 'calibrated', calibrationCount: 500 };
    expect(await deployment.readSets()).toMatchObject([calibrated, calibrated]);
  });

  test('names a missing input topic, an unreachable broker and a changed join', async () => {
    const deployment = await newDeployment();
    await expect(deployment.start({ labelsTopic: 'no-such-topic' })).rejects.toThrow(
      'The input topic "no-such-topic" does not exist. Create it, as coverset run --create-input-topics does, or name another with --labels-topic.',
    );
    await expect(deployment.start({ brokers: ['127.0.0.1:1'] })).rejects.toThrow(/127\.0\.0\.1:1\b/);
    await expect(deployment.start({ setsTopic: deployment.labelsTopic })).rejects.toThrow(
      'both an input and an output',
    );
    await (await deployment.start({ joinPartitions: 2 })).stop();
    await expect(deployment.start({ joinPartitions: 3 })).rejects.toThrow('created with 2 partitions, not 3');
  });
});

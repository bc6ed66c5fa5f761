import { expect, test } from 'vitest';
import { describeWithBroker } from '../../support/broker.js';
import { hardTraffic, strongModel } from '../../support/labelling.js';
import { confidenceOf, randomFor } from '../../support/rows.js';
import { newDeployment, PATIENTLY } from '../../support/service.js';
import { coverageOf, labelOf, predictionOf } from '../../support/traffic.js';

const stream = strongModel(12_000, randomFor(4));
const named = (rows, prefix) => rows.map((row, at) => ({ ...row, id: `${prefix}${at}` }));
const events = named(stream, 'e');

/** A service that is fed in steps, each of which it has taken in before the next. */
async function newFeed() {
  const deployment = await newDeployment();
  let service = await deployment.start({ score: 'lac' });
  const sent = { predictions: 0, labelled: 0 };
  return {
    summary: () => service.summary(),
    readSets: deployment.readSets,
    async send(batch, step, isLabelled) {
      for (let at = 0; at < batch.length; at += step) {
        const part = batch.slice(at, at + step);
        const labels = part.filter(isLabelled).map(labelOf);
        await deployment.sendPredictions(part.map(predictionOf));
        if (labels.length > 0) await deployment.sendLabels(labels);
        sent.predictions += part.length;
        sent.labelled += labels.length;
        await expect.poll(() => service.summary(), { ...PATIENTLY, interval: 20 }).toMatchObject(sent);
      }
    },
    async label(batch) {
      await deployment.sendLabels(batch.map(labelOf));
      sent.labelled += batch.length;
      await expect.poll(() => service.summary(), { ...PATIENTLY, interval: 20 }).toMatchObject(sent);
    },
    /** Expects the figures to come back as they were. */
    async restart() {
      await service.stop();
      const { threshold, total, recent, unverifiedShare, estimatedCoverage } = service.summary().models[0];
      service = await deployment.start({ score: 'lac' });
      await expect.poll(() => service.readiness().ready, PATIENTLY).toBe(true);
      expect(service.summary().models[0]).toMatchObject({
        threshold,
        total,
        recent,
        unverifiedShare,
        estimatedCoverage,
      });
    },
  };
}

describeWithBroker('weights from the traffic', () => {
  test('keep the promise on skewed labels, and report it truly, across a restart', async () => {
    const feed = await newFeed();
    const isLabelled = (event, at) => confidenceOf(event) > 0.85 || at % 10 === 0;
    await feed.send(events.slice(0, 6000), 1000, isLabelled);
    await feed.restart();
    await feed.send(events.slice(6000), 1000, isLabelled);
    const sets = await feed.readSets();
    const { total } = feed.summary().models[0];
    expect(coverageOf(sets, events.slice(2000))).toBeGreaterThan(0.89);
    expect(Math.abs(total.coverage - coverageOf(sets, events))).toBeLessThan(0.015);
    expect(total.skew.labelledCoverage - total.coverage).toBeGreaterThan(0.02);
  });

  test('claim nothing for events that are never labelled, across a restart', async () => {
    const feed = await newFeed();
    const sent = events.slice(0, 4000);
    await feed.send(sent, 1000, (event) => confidenceOf(event) > 0.85);
    await feed.restart();
    const { coverage, models } = feed.summary();
    const truth = coverageOf(await feed.readSets(), sent);
    expect(coverage).toBeNull();
    expect(models[0].unverifiedShare).toBeGreaterThan(0.3);
    expect([models[0].total.low < truth, truth < models[0].total.high]).toEqual([true, true]);
  });

  test('widen sets before the labels of harder traffic come, across a restart', async () => {
    const feed = await newFeed();
    const hard = named(hardTraffic(stream, 4000, randomFor(5)), 'h');
    // Labels are usually this late. Had they been prompt, they would now count as having stopped.
    await feed.send(events.slice(0, 4000), 4000, () => false);
    await feed.label(events.slice(0, 4000));
    await feed.send(hard.slice(0, 400), 400, () => false);
    await feed.restart();
    await feed.send(hard.slice(400), 1200, () => false);
    const sets = await feed.readSets();
    const { alerts, models } = feed.summary();
    expect(coverageOf(sets, hard.slice(400))).toBeGreaterThan(0.885);
    expect(Math.abs(models[0].estimatedCoverage - coverageOf(sets, hard))).toBeLessThan(0.025);
    expect(alerts.map(({ kind }) => kind)).toContain('traffic-shift');
  });
});

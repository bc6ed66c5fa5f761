import { filter, firstValueFrom, lastValueFrom, map, mergeMap, toArray } from 'rxjs';
import { expect, it, onTestFinished } from 'vitest';
import { startService, subscribeToSets } from '../../src/kafka/index.js';
import { brokers, describeWithBroker } from '../support/broker.js';
import { newDeployment, PATIENTLY } from '../support/service.js';
import { labelOf, makeEvents, predictionOf } from '../support/traffic.js';

describeWithBroker('startService', () => {
  it('gives intervals over HTTP, and to a subscriber', async () => {
    const { appId, stateDir, predictionsTopic, labelsTopic, setsTopic } = await newDeployment();
    const options = { brokers, appId, stateDir, predictionsTopic, labelsTopic, setsTopic, port: 0 };
    const service = await startService({
      ...options,
      task: 'regression',
      apiToken: 'secret',
      logLevel: 'silent',
    });
    onTestFinished(() => service.stop());
    const post = async (path, body) => {
      const headers = { authorization: 'Bearer secret', 'content-type': 'application/json' };
      return (
        await fetch(`${service.url}/api/${path}`, { method: 'POST', headers, body: JSON.stringify(body) })
      ).json();
    };
    await expect.poll(async () => (await fetch(`${service.url}/readyz`)).status, PATIENTLY).toBe(200);
    const ids = Array.from({ length: 19 }, (_, id) => id);
    await post(
      'predictions',
      ids.map((id) => ({ id, prediction: 0 })),
    );
    await post(
      'labels',
      ids.map((id) => ({ id, label: id + 0.5 })),
    );
    await expect.poll(async () => (await firstValueFrom(service.summaries$)).labelled, PATIENTLY).toBe(19);
    const answer = await post('predictions', { id: 'next', prediction: 100 });
    expect(answer.interval).toEqual([82.5, 117.5]);
    expect((await post('predictions', { id: 'set', probs: [0.5, 0.5] })).error).toContain(
      '--task classification',
    );
    const sets$ = subscribeToSets({ brokers, topic: setsTopic, fromBeginning: true });
    expect(await firstValueFrom(sets$.pipe(filter(({ id }) => id === 'next')))).toEqual(answer);
  });

  it('runs a pipeline, and is still calibrated after a restart', async () => {
    const deployment = await newDeployment();
    const { appId, stateDir, predictionsTopic, labelsTopic, setsTopic, readJson } = deployment;
    const options = { brokers, appId, stateDir, predictionsTopic, labelsTopic, setsTopic, port: 0 };
    const enrich = async (record) => ({ ...record, tier: 'gold' });
    async function start() {
      const service = await startService(
        { ...options, maxError: 0.2, passFields: ['tier'], logLevel: 'silent' },
        (records$, toSets) =>
          records$.pipe(
            mergeMap(enrich, 16),
            toSets,
            map((set) => ({ topic: `${appId}-${set.decision === null ? 'review' : 'routed'}`, value: set })),
          ),
      );
      onTestFinished(() => service.stop());
      const labelled = async () => (await firstValueFrom(service.summaries$)).labelled;
      const [sets, alerts] = [service.sets$, service.alerts$].map((all$) =>
        lastValueFrom(all$.pipe(toArray())),
      );
      return { ...service, labelled, sets, alerts };
    }
    const events = makeEvents(3000);
    const first = await start();
    await deployment.sendPredictions(events.slice(0, 2000).map(predictionOf));
    await deployment.sendLabels(events.slice(0, 1500).map(labelOf));
    await expect.poll(first.labelled, PATIENTLY).toBe(1500);
    await expect.poll(async () => (await deployment.readSets()).length, PATIENTLY).toBe(2000);
    expect((await fetch(`${first.url}/readyz`)).status).toBe(200);
    await first.stop();
    await expect(fetch(`${first.url}/readyz`)).rejects.toThrow();

    const second = await start();
    await deployment.sendPredictions(events.slice(2000).map(predictionOf));
    await expect.poll(async () => (await deployment.readSets()).length, PATIENTLY).toBe(3000);
    // Wrong labels, for an alert.
    await deployment.sendLabels(
      events.slice(1500).map(({ id, probs }) => ({ id, label: probs.indexOf(Math.min(...probs)) })),
    );
    await expect.poll(second.labelled, PATIENTLY).toBe(3000);
    await second.stop();

    expect(await second.sets).toMatchObject(
      Array(1000).fill({ status: 'calibrated', passed: { tier: 'gold' } }),
    );
    expect((await second.alerts).length).toBeGreaterThan(0);
    const [review, routed] = [await readJson(`${appId}-review`), await readJson(`${appId}-routed`)];
    expect(routed.length).toBeGreaterThan(0);
    const byId = (sets) => sets.toSorted((a, b) => a.id.localeCompare(b.id));
    expect(byId([...review, ...routed])).toEqual(byId(await deployment.readSets()));
  });

  it('names an unknown option, and a pipeline that is no function', async () => {
    await expect(startService({ brokers, appid: 'typo' })).rejects.toThrow('unknown option "appid"');
    await expect(startService({ brokers }, {})).rejects.toThrow('must be a function');
  });
});

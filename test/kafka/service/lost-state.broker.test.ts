import { readdirSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { describeWithBroker } from '../../support/broker.js';
import { newDeployment, PATIENTLY } from '../../support/service.js';
import { labelOf, makeEvents, predictionOf } from '../../support/traffic.js';
import { plainAdmin } from '../client/helpers.js';

async function answerAll(deployment, events) {
  await deployment.sendPredictions(events.map(predictionOf));
  const service = await deployment.start();
  await expect.poll(() => service.summary()?.predictions, PATIENTLY).toBe(events.length);
  return service;
}

async function expectOneSetEach(deployment, service, events) {
  await expect.poll(() => service.summary()?.predictions, PATIENTLY).toBeGreaterThanOrEqual(events.length);
  const ids = (records) => records.map(({ id }) => id).sort();
  expect(ids(await deployment.readSets())).toEqual(ids(events));
}

async function deleteInput({ client, predictionsTopic: topic }) {
  await (await plainAdmin()).deleteTopics({ topics: [topic] });
  await expect.poll(() => client.partitionCount(topic), PATIENTLY).toBeUndefined();
  return () => client.createTopics([{ topic, partitions: 2, config: {} }]);
}

function cacheFiles({ stateDir }) {
  return readdirSync(stateDir, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.mdb'))
    .map((name) => join(stateDir, name));
}

describeWithBroker('the service, when state outside its topics is lost', () => {
  const before = makeEvents(100);
  const after = makeEvents(300, { prefix: 'after' });

  test("resumes where it stopped once the broker has forgotten the group's offsets", async () => {
    const deployment = await newDeployment();
    await (await answerAll(deployment, before)).stop();
    await (await plainAdmin()).deleteGroups([`${deployment.appId}-predict`]);
    await deployment.sendPredictions(after.map(predictionOf));
    await expectOneSetEach(deployment, await deployment.start(), [...before, ...after]);
    expect(deployment.logs.filter(({ message }) => message.includes('has expired'))).toHaveLength(2);
  });

  test('reads from its start an input topic that was made anew and has outgrown the old one', async () => {
    const deployment = await newDeployment();
    await (await answerAll(deployment, before)).stop();
    await (await deleteInput(deployment))();
    await deployment.sendPredictions(after.map(predictionOf));
    await expectOneSetEach(deployment, await deployment.start(), [...before, ...after]);
  });

  test('waits for an input topic that is deleted under it', async () => {
    const deployment = await newDeployment();
    const service = await answerAll(deployment, before);
    const createAgain = await deleteInput(deployment);
    const waits = () => deployment.logs.filter(({ message }) => /will retry. The input topic/.test(message));
    await expect.poll(waits, PATIENTLY).toHaveLength(2);
    await createAgain();
    await deployment.sendPredictions(after.map(predictionOf));
    await expectOneSetEach(deployment, service, [...before, ...after]);
  });

  test('restores a cache file that is garbage, and one so damaged that it kills the process', async () => {
    const deployment = await newDeployment();
    const events = makeEvents(4000);
    await (await answerAll(deployment, events)).stop();
    for (const file of cacheFiles(deployment)) writeFileSync(file, Buffer.alloc(100_000, 7));
    await deployment.sendLabels(events.slice(0, 2000).map(labelOf));
    const second = await deployment.start();
    await expect.poll(() => second.summary()?.labelled, PATIENTLY).toBe(2000);
    await second.stop();

    for (const file of cacheFiles(deployment)) truncateSync(file, statSync(file).size >> 3);
    await deployment.sendLabels(events.slice(2000).map(labelOf));
    const { child, done } = deployment.spawn();
    await done;
    expect(child.signalCode).toBe('SIGBUS');
    const third = await deployment.start();
    await expect.poll(() => third.summary()?.labelled, PATIENTLY).toBe(4000);
  });
});

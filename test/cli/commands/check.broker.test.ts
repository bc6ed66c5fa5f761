import { expect, test } from 'vitest';
import { localRegistry, serialized } from '../../formats/registry/local-registry.js';
import { brokers, describeWithBroker } from '../../support/broker.js';
import { runCli } from '../../support/cli.js';
import { newDeployment, PATIENTLY } from '../../support/service.js';
import { labelOf, makeEvents, predictionOf } from '../../support/traffic.js';

const check = ({ predictionsTopic, labelsTopic }, ...args: string[]) =>
  runCli([
    'check',
    '--brokers',
    brokers.join(),
    '--predictions-topic',
    predictionsTopic,
    '--labels-topic',
    labelsTopic,
    ...args,
  ]);

describeWithBroker('check on a broker', () => {
  test('it reads the newest messages of each topic, and creates no topic', async () => {
    const deployment = await newDeployment();
    await deployment.sendPredictions(Array.from({ length: 100 }, (_, id) => ({ id, probs: [0.7, 0.3] })));
    await deployment.sendLabels([{ id: 99, label: 0 }, { id: 3, label: 0 }, 'oops']);

    const { status, stdout } = await check(deployment, '--sample', '10');
    expect(stdout).toContain('(a sample): predictions 10, labels 0');
    expect(stdout).toContain('partition 0, offset 45: prediction: id "90"');
    expect(stdout).toContain('partition 0, offset 1: refused: not valid JSON');
    expect(stdout).toContain('1 of 2 label ids meet');
    expect(status).toBe(1);

    const missing = await check({ ...deployment, labelsTopic: deployment.setsTopic });
    expect(missing).toMatchObject({ status: 2, stderr: expect.stringContaining('does not exist') });
    expect(await deployment.client.partitionCount(deployment.setsTopic)).toBeUndefined();
  });

  test('it fails on labels of other events, which the service alerts on', async () => {
    const deployment = await newDeployment();
    const events = makeEvents(1000);
    await deployment.sendPredictions(events.map(predictionOf));
    await deployment.sendLabels(
      events.map((event, at) => ({ ...labelOf(event), id: events[(at + 1) % 1000].id })),
    );
    expect(await check(deployment)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('no better than chance'),
    });
    const service = await deployment.start();
    await expect
      .poll(() => service.summary()?.alerts.map(({ kind }) => kind), PATIENTLY)
      .toContain('labels-unrelated');
  });

  test('it names a registry that is down, where the service waits for it and loses nothing', async () => {
    let isDown = true;
    const { registryUrl, paths } = await localRegistry(() => (isDown ? [503, {}] : undefined));
    const deployment = await newDeployment();
    await deployment.sendPredictions([serialized('avroPrediction')]);
    await deployment.sendLabels([serialized('protobufLabel')]);
    expect(await check(deployment, '--registry-url', registryUrl)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('unavailable'),
    });

    const service = await deployment.start({ registryUrl });
    await expect.poll(() => paths.length, PATIENTLY).toBeGreaterThan(3);
    isDown = false;
    await expect.poll(() => service.summary()?.labelled, PATIENTLY).toBe(1);
    expect(await deployment.readSets()).toMatchObject([{ id: '9007199254740993123', model: 'm1' }]);
    expect(await deployment.readDeadLetters()).toEqual([]);
    expect(await check(deployment, '--registry-url', registryUrl)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('1 of 1 label ids'),
    });
  });
});

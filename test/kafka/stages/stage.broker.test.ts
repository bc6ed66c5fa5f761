import { expect, test } from 'vitest';
import { ConfigError } from '../../../src/errors.js';
import { describeWithBroker } from '../../support/broker.js';
import { scratchFolder } from '../../support/folders.js';
import { newDeployment, PATIENTLY } from '../../support/service.js';
import { makeEvents } from '../../support/traffic.js';

describeWithBroker("a stage's group", () => {
  test('stops a newcomer with other topics, and takes it once the others have stopped', async () => {
    const stateDir = scratchFolder()();
    const deployment = await newDeployment();
    const other = `${deployment.appId}-other`;
    await deployment.client.createTopics([{ topic: other, partitions: 1, config: {} }]);
    const incumbent = await deployment.start();
    await expect.poll(() => incumbent.readiness().ready, PATIENTLY).toBe(true);

    const startOther = (options = {}) => deployment.start({ predictionsTopic: other, stateDir, ...options });
    for (const options of [{}, { alpha: 0.3 }]) {
      const error = await (await startOther(options)).done.catch((failure) => failure);
      expect(error).toBeInstanceOf(ConfigError);
      expect(error.message).toMatch(
        new RegExp(`"${deployment.predictionsTopic}".*"${other}".*--app-id.*stop all`),
      );
    }
    await deployment.sendPredictions(makeEvents(10));
    await expect.poll(() => incumbent.summary().labelled, PATIENTLY).toBe(10);
    expect(incumbent.summary().models[0].alpha).toBe(0.1);

    await incumbent.stop();
    const successor = await startOther({ alpha: 0.3 });
    await expect.poll(() => successor.readiness().ready, PATIENTLY).toBe(true);
  });
});

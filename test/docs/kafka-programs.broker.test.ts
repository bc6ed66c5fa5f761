import { expect, test } from 'vitest';
import { brokers, describeWithBroker } from '../support/broker.js';
import { blocksOf, pagesOf } from '../support/manual.js';
import { readersFolder } from '../support/readers-folder.js';
import { newDeployment, PATIENTLY } from '../support/service.js';

/** What the pages leave to the reader. */
const OWN_FUNCTIONS = `
const enrich = async (record) => record;
const addTier = async (record) => ({ ...record, tier: 'gold' });
`;

const programs = pagesOf('.')
  .flatMap(blocksOf)
  .filter(({ kind }) => kind === 'ts kafka');

describeWithBroker("the manual's programs", () => {
  test.each(programs)('number $number of $page answers a prediction', async ({ code }) => {
    const { appId, predictionsTopic, labelsTopic, setsTopic, ...deployment } = await newDeployment();
    const own = { appId, predictionsTopic, labelsTopic, setsTopic, port: 0, logLevel: 'warn' };
    const program = code
      .replace('127.0.0.1:9092', brokers[0])
      .replace("'predictions', 'labels'", `'${predictionsTopic}', '${labelsTopic}'`)
      .replace("'prediction-sets'", `'${setsTopic}'`)
      .replace(/'(my-sets|review|routed)'/g, `'${appId}-$1'`)
      .replace("appId: 'tickets'", `...${JSON.stringify(own)}`);
    const { path, start } = readersFolder();
    path('program.mjs', OWN_FUNCTIONS + program);
    await deployment.sendPredictions([{ id: 't-17', probs: { bug: 0.7, billing: 0.3 } }]);
    start('node program.mjs');

    const topic = code.includes("'review'") ? `${appId}-review` : setsTopic;
    await expect
      .poll(() => deployment.readJson(topic), PATIENTLY)
      .toMatchObject([{ id: 't-17', set: ['bug', 'billing'] }]);
  });
});

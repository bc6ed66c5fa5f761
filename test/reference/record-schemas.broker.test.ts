import { expect, test } from 'vitest';
import { describeWithBroker } from '../support/broker.js';
import { newDeployment, PATIENTLY } from '../support/service.js';
import { checker } from './checker.js';

describeWithBroker('what the service writes', () => {
  test('sets, dead letters and summaries fit their schemas', async () => {
    const deployment = await newDeployment({ predictions: 1, labels: 1 });
    await deployment.sendPredictions([{ id: 1, probs: [0.7, 0.3], label: 0, tier: 'gold' }, '{']);
    await deployment.start({ passFields: ['tier'] });
    const readSummaries = () => deployment.readJson(`${deployment.appId}-coverage`);
    await expect.poll(async () => (await readSummaries()).length, PATIENTLY).toBeGreaterThan(0);
    await expect.poll(deployment.readDeadLetters, PATIENTLY).toHaveLength(1);

    const [[set], [{ headers }], [summary]] = await Promise.all([
      deployment.readSets(),
      deployment.readDeadLetters(),
      readSummaries(),
    ]);
    const texts = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));
    expect(set.passed).toEqual({ tier: 'gold' });
    expect(checker('prediction-set')(JSON.stringify(set))).toEqual([]);
    expect(checker('dead-letter')(JSON.stringify(texts))).toEqual([]);
    expect(checker('summary')(JSON.stringify(summary))).toEqual([]);
  });
});

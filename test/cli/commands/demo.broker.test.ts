import { expect, it } from 'vitest';
import { brokers, describeWithBroker } from '../../support/broker.js';
import { runCli } from '../../support/cli.js';
import { percent } from '../../support/figures.js';
import { newDeployment } from '../../support/service.js';
import { coverageOf } from '../../support/traffic.js';

describeWithBroker('coverset demo --brokers', () => {
  it('creates its topics, and serves its own traffic and that of --traffic-only', async () => {
    const { appId, stateDir, setsTopic, readJson, readSets } = await newDeployment();
    const [predictionsTopic, labelsTopic] = [`${appId}-new-p`, `${appId}-new-l`];
    const demo = (...args) =>
      runCli([
        ...['demo', '--brokers', brokers.join(), '--rate', '2000', ...args],
        ...['--predictions-topic', predictionsTopic, '--labels-topic', labelsTopic],
      ]);

    const service = ['--port', '0', '--app-id', appId, '--state-dir', stateDir, '--sets-topic', setsTopic];
    const served = await demo('--events', '2000', ...service);
    expect(served.status, served.stderr).toBe(0);
    const coverage = coverageOf(await readSets(), await readJson(labelsTopic));
    expect(served.stdout).toContain(`2,000 sets, 2,000 labelled. Coverage ${percent(coverage)}`);

    expect(await demo('--events', '700', '--traffic-only')).toMatchObject({ status: 0, stdout: '' });
    for (const topic of [predictionsTopic, labelsTopic]) {
      expect(new Set((await readJson(topic)).map(({ id }) => id)).size).toBe(2700);
    }
    expect(await readSets()).toHaveLength(2000);
  });
});

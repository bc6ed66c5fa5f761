import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { brokers, describeWithBroker } from '../../support/broker.js';
import { runCli } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';
import { newDeployment, PATIENTLY } from '../../support/service.js';
import { makeEvents } from '../../support/traffic.js';

/** Whole rows in one column, so that their classes have no names. */
const csvOf = (rows, classes = 5) =>
  ['probs,label', ...makeEvents(rows, { classes }).map(({ probs, label }) => `"[${probs}]",${label}`)].join(
    '\n',
  );

async function setUp() {
  const deployment = await newDeployment({ predictions: 1, labels: 1 });
  const path = scratchFolder();
  let probes = 0;
  return {
    deployment,
    path,
    /** With the options in a file, which the commands of a recipe share. */
    async start(options) {
      const config = path(
        'coverset.yaml',
        stringify({ brokers, appId: deployment.appId, joinPartitions: 1, ...options }),
      );
      const cli = deployment.spawn(['--config', config]);
      const readiness = async () => (await fetch(`${cli.url()}/readyz`)).json();
      await expect.poll(async () => (await readiness()).ready, PATIENTLY).toBe(true);
      const stop = async () => expect((await (cli.child.kill() && cli.done)).status).toBe(0);
      return { ...cli, readiness, stop };
    },
    async probe(fields = {}) {
      const id = `probe-${probes++}`;
      await deployment.sendPredictions([{ id, probs: [0.6, 0.1, 0.1, 0.1, 0.1], ...fields }]);
      const find = async () => (await deployment.readSets()).find((set) => set.id === id);
      await expect.poll(find, PATIENTLY).toBeDefined();
      return find();
    },
  };
}

describeWithBroker('the recipes in docs/retraining.md', () => {
  test('roll out, and roll back', async () => {
    const { deployment, path, start, probe } = await setUp();
    const old = { alpha: 0.1, calibration: path('held-out.csv', csvOf(300)) };
    const edited = { ...old, alpha: 0.2 };
    let [first, second] = [await start(old), await start(old)];
    const restart = (instance, options) => instance.stop().then(() => start(options));

    const wrongFile = path('other.csv', csvOf(100, 3));
    const refused = await deployment.spawn(['--alpha', '0.3', '--window', '50', '--calibration', wrongFile])
      .done;
    expect([refused.status, refused.stderr]).toEqual([2, expect.stringContaining('have 3 values')]);
    expect(await probe()).toMatchObject({ alpha: 0.1, calibrationCount: 300 });

    first = await restart(first, edited);
    expect((await probe()).alpha).toBe(0.2);
    second = await restart(second, old);
    expect((await probe()).alpha).toBe(0.2);
    expect((await second.readiness()).overruled).toContain('alpha 0.2');
    expect(second.output.stderr).toContain('other settings (alpha 0.2)');
    second = await restart(second, edited);

    await restart(first, old);
    expect((await probe()).alpha).toBe(0.2);
    await restart(second, old);
    expect(await probe()).toMatchObject({ alpha: 0.1, calibrationCount: 300 });
  });

  test('bring in a retrained model', async () => {
    const { path, start, probe } = await setUp();
    const page = readFileSync('docs/retraining.md', 'utf8');
    const [calibrate, reset] = [/^coverset (calibrate .*)$/m, /`coverset (reset --model triage.*?)`/].map(
      (pattern) => () =>
        runCli(
          pattern
            .exec(page)[1]
            .split(' ')
            .map((word) => (word.includes('.') ? path(word) : word)),
        ),
    );
    await start({ score: 'lac' });
    path('held-out.csv', csvOf(300));
    expect(await calibrate()).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/"triage".* 300 rows/),
    });
    expect(await probe({ model: 'triage' })).toMatchObject({ status: 'calibrated', calibrationCount: 300 });

    path('held-out.csv', csvOf(200, 3));
    expect(await calibrate()).toMatchObject({ status: 2, stderr: expect.stringContaining('reset it first') });
    expect([(await reset()).status, (await calibrate()).status]).toEqual([0, 0]);
    expect((await probe({ model: 'triage', probs: [0.5, 0.3, 0.2] })).calibrationCount).toBe(200);
  });
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { startBroker } from '../../scripts/broker/local-broker.js';
import { freePort } from '../../scripts/broker/ports.js';
import { describeWithBroker } from '../support/broker.js';
import { percent } from '../support/figures.js';
import { newDeployment, PATIENTLY } from '../support/service.js';
import { labelOf, makeEvents, predictionOf } from '../support/traffic.js';
import { expectText, useBrowser } from './browser.js';
import { describeWith, sampleOf } from './helpers.js';

const getJson = async (url) => (await fetch(url)).json();

async function startInstance(deployment, cliOptions = {}) {
  const cli = deployment.spawn([], cliOptions);
  await expect.poll(cli.url, PATIENTLY).toBeDefined();
  return { ...cli, url: cli.url() };
}

describeWithBroker('the monitor of coverset run', () => {
  describeWith('chromium')('in a browser', () => {
    const open = useBrowser();

    it('agrees with the topics, on every instance and after a restart', async () => {
      const deployment = await newDeployment();
      const first = await startInstance(deployment);
      const labelledAt = async ({ url }) => (await getJson(`${url}/api/summary`)).labelled;
      const events = makeEvents(4000);
      const labels = events.map((event, i) => ({ ...labelOf(event), sampleRate: i % 2 ? 1 : 0.2 }));
      for (let sent = 0; sent < events.length; sent += 1000) {
        await deployment.sendPredictions(events.slice(sent, sent + 1000).map(predictionOf));
        await deployment.sendLabels(labels.slice(sent, sent + 1000));
        await expect.poll(() => labelledAt(first), PATIENTLY).toBe(sent + 1000);
      }

      const sets = new Map((await deployment.readSets()).map(({ id, set }) => [id, set]));
      let [weight, coveredWeight] = [0, 0];
      for (const { id, label, sampleRate } of await deployment.readJson(deployment.labelsTopic)) {
        weight += 1 / sampleRate;
        if (sets.get(id).includes(label)) coveredWeight += 1 / sampleRate;
      }
      const coverage = coveredWeight / weight;
      expect(coverage).toBeLessThan(0.99);
      const { history } = (await getJson(`${first.url}/api/summary`)).models[0];

      async function expectAgreement(instance) {
        await expect.poll(() => labelledAt(instance), PATIENTLY).toBe(events.length);
        const summary = await getJson(`${instance.url}/api/summary`);
        expect(summary.coverage).toBeCloseTo(coverage, 12);
        expect(summary.models[0].history).toEqual(history);
        const metrics = await (await fetch(`${instance.url}/metrics`)).text();
        expect(sampleOf(metrics, 'coverset_coverage_ratio{model="default"}')).toBeCloseTo(coverage, 12);
        // An instance has the figures before it has joined the others.
        await expect.poll(() => getJson(`${instance.url}/readyz`), PATIENTLY).toMatchObject({ ready: true });
        const page = await open(instance.url);
        await expectText(page, '.facts.total').toContain(`Covered, target 90%\n${percent(coverage)}`);
        expect(await page.innerText('.status')).toBe('Live');
      }
      await expectAgreement(first);
      const second = await startInstance(deployment);
      await expectAgreement(second);
      for (const { child } of [first, second]) child.kill('SIGTERM');
      await Promise.all([first.done, second.done]);
      await expectAgreement(await startInstance(deployment));
    });
  });

  describeWith('prometheus')('with a real Prometheus', () => {
    it("gives data to every query of Grafana's dashboard", async () => {
      const deployment = await newDeployment();
      const { url } = await startInstance(deployment, {
        env: {
          COVERSET_TOKEN: 'secret',
          COVERSET_MAX_ERROR: '0.6',
          COVERSET_MODELS: '{ "eta": { "task": "regression" } }',
        },
      });
      const inFolder = (name) => join(deployment.stateDir, name);
      const config = readFileSync('config/prometheus/prometheus.yml', 'utf8')
        .replace('/run/secrets/coverset_token', inFolder('token'))
        .replace('coverset:8080', new URL(url).host)
        .replace(/_interval: \w+/g, '_interval: 1s');
      writeFileSync(inFolder('prometheus.yml'), config);
      writeFileSync(inFolder('token'), 'secret');
      copyFileSync('config/prometheus/alerts.yml', inFolder('alerts.yml'));
      const address = `127.0.0.1:${await freePort()}`;
      const prometheus = spawn(
        'prometheus',
        [`--config.file=prometheus.yml`, `--web.listen-address=${address}`, '--storage.tsdb.path=series'],
        {
          cwd: deployment.stateDir,
          stdio: 'ignore',
        },
      );
      onTestFinished(() => prometheus.kill('SIGKILL') && once(prometheus, 'exit'));

      const { panels } = JSON.parse(readFileSync('config/grafana/dashboards/coverset.json', 'utf8'));
      const queries = panels
        .flatMap(({ targets }) => targets)
        .map(({ expr }) => expr.replaceAll('$job', 'coverset').replaceAll('$__rate_interval', '1m'));
      expect(queries.length).toBeGreaterThan(10);
      let round = 0;
      const unanswered = async () => {
        const events = makeEvents(50, { prefix: `${round++}-`, sharpness: 12 });
        await deployment.sendPredictions(events.map(predictionOf));
        await deployment.sendLabels(events.map(labelOf));
        await deployment.sendPredictions(
          events.map(({ id, label }) => ({ id: `eta ${id}`, model: 'eta', prediction: 1, label })),
        );
        const answers = await Promise.all(
          queries.map((query) => getJson(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)),
        );
        return queries.filter((_query, i) => !Number.isFinite(Number(answers[i].data.result[0]?.value[1])));
      };
      await expect.poll(unanswered, { ...PATIENTLY, interval: 1000 }).toEqual([]);

      const ruleHealth = async () => {
        const { data } = await getJson(`http://${address}/api/v1/rules`);
        return [...new Set(data.groups.flatMap(({ rules }) => rules.map(({ health }) => health)))];
      };
      await expect.poll(ruleHealth, PATIENTLY).toEqual(['ok']);
    });
  });

  it('is not ready within 15 seconds of losing the broker, and recovers by itself', async () => {
    const broker = await startBroker();
    onTestFinished(() => broker.remove());
    const deployment = await newDeployment({ brokers: [broker.address] });
    const { url } = await startInstance(deployment);
    const statusOf = async (path) => (await fetch(url + path)).status;
    const answer = async (prefix, total) => {
      await deployment.sendPredictions(makeEvents(10, { prefix }).map(predictionOf));
      await expect.poll(async () => (await getJson(`${url}/api/summary`)).predictions, PATIENTLY).toBe(total);
      await expect.poll(() => statusOf('/readyz'), PATIENTLY).toBe(200);
    };
    await answer('before', 10);

    await broker.stop();
    await expect.poll(() => statusOf('/readyz'), { timeout: 15_000, interval: 200 }).toBe(503);
    expect(await statusOf('/healthz')).toBe(200);

    await broker.start();
    await expect.poll(() => statusOf('/readyz'), PATIENTLY).toBe(200);
    await answer('after', 20);
  });
});

import { mkdirSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { freePort } from '../../scripts/broker/ports.js';
import { brokers, describeWithBroker } from '../support/broker.js';
import { runCli, startCli } from '../support/cli.js';
import { scratchFolder } from '../support/folders.js';
import { newDeployment, PATIENTLY } from '../support/service.js';
import { makeEvents } from '../support/traffic.js';

describeWithBroker('the pod of config/kubernetes, as a plain process', () => {
  test('passes its probes, takes its secrets from files, and can be calibrated', async () => {
    const pod = parse(readFileSync('config/kubernetes/statefulset.yaml', 'utf8')).spec.template.spec;
    const [{ args, ports, volumeMounts, readinessProbe, livenessProbe }] = pod.containers;
    const [path, port] = [scratchFolder(), await freePort()];
    for (const { name } of volumeMounts) mkdirSync(path(name));
    const onThisHost = (text) =>
      volumeMounts
        .reduce((moved, { name, mountPath }) => moved.replaceAll(mountPath, path(name)), text)
        .replace('0.0.0.0', '127.0.0.1')
        .replace(`--port=${ports[0].containerPort}`, `--port=${port}`);
    const { appId, predictionsTopic, labelsTopic, setsTopic } = await newDeployment();
    const options = parse(onThisHost(readFileSync('config/kubernetes/coverset.yaml', 'utf8')));
    path(
      'options/coverset.yaml',
      stringify({ ...options, brokers, appId, predictionsTopic, labelsTopic, setsTopic }),
    );
    const page = readFileSync('docs/kubernetes.md', 'utf8');
    for (const [, key] of page.matchAll(/--from-literal=([\w-]+)=/g)) path(`secrets/${key}`, `the-${key}`);

    const { child, done } = startCli(args.map(onThisHost));
    onTestFinished(() => void child.kill('SIGKILL'));
    const ask = (at, token?, body?) =>
      fetch(`http://127.0.0.1:${port}${at}`, {
        method: body ? 'POST' : 'GET',
        headers: token && { authorization: `Bearer ${token}` },
        body,
      });
    for (const { httpGet } of [livenessProbe, readinessProbe])
      await expect.poll(async () => (await ask(httpGet.path)).status, PATIENTLY).toBe(200);
    expect([(await ask('/metrics')).status, (await ask('/metrics', 'the-token')).status]).toEqual([401, 200]);

    const input = makeEvents(100)
      .map((row) => JSON.stringify(row))
      .join('\n');
    const calibrate = onThisHost(/-- coverset (calibrate .*) < /.exec(page)[1]).split(' ');
    expect((await runCli(calibrate, { input })).status).toBe(0);
    let id = 0;
    const predict = async () =>
      (
        await ask('/api/predictions', 'the-api-token', JSON.stringify({ id: ++id, probs: [1, 0, 0, 0, 0] }))
      ).json();
    await expect.poll(predict, PATIENTLY).toMatchObject({ calibrationCount: 100 });
    child.kill('SIGTERM');
    expect((await done).status).toBe(0);
  });
});

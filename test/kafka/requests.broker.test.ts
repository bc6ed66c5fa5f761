import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { describeWithBroker } from '../support/broker.js';
import { newDeployment, PATIENTLY } from '../support/service.js';
import { coverageOf, labelOf, makeEvents, predictionOf } from '../support/traffic.js';

const env = { COVERSET_API_TOKEN: 'secret' };

async function spawnReady(deployment) {
  const instance = deployment.spawn([], { env });
  await expect.poll(async () => (await fetch(`${instance.url()}/readyz`)).status, PATIENTLY).toBe(200);
  const url = instance.url();
  async function post(path, body) {
    const headers = { authorization: 'Bearer secret' };
    const reply = await fetch(`${url}/api/${path}`, { method: 'POST', headers, body: JSON.stringify(body) });
    expect(reply.status).toBe(200);
    return reply.json();
  }
  return { ...instance, url, post, summary: async () => (await fetch(`${url}/api/summary`)).json() };
}

describeWithBroker('the HTTP paths of coverset run', () => {
  test('publish and judge the sets that they returned, and give a retry elsewhere the same one', async () => {
    const deployment = await newDeployment();
    const [a, b] = await Promise.all([spawnReady(deployment), spawnReady(deployment)]);
    const events = makeEvents(400);
    const [early, late] = [events.slice(0, 300), events.slice(300)];
    const returned = await a.post('predictions', early.map(predictionOf));
    await deployment.sendLabels(early.slice(0, 150).map(labelOf));
    expect(await b.post('labels', early.slice(150).map(labelOf))).toEqual({ accepted: 150 });
    await expect.poll(async () => (await b.summary()).labelled, PATIENTLY).toBe(300);
    returned.push(...(await Promise.all(late.map((event) => b.post('predictions', event)))));
    expect([returned[0].status, returned.at(-1).status]).toEqual(['warming', 'calibrated']);
    b.child.kill('SIGTERM');
    expect((await b.done).status).toBe(0);

    expect(await a.post('predictions', events)).toEqual(returned);
    await expect.poll(async () => (await a.summary()).counters.repeatedLabels, PATIENTLY).toBe(400);
    const summary = await a.summary();
    expect(summary).toMatchObject({ predictions: 400, labelled: 400 });
    expect(summary.coverage).toBeCloseTo(coverageOf(returned, events), 9);
    const inOrder = (sets) => sets.toSorted((one, other) => one.id.localeCompare(other.id));
    expect(inOrder(await deployment.readSets())).toEqual(inOrder(returned));
  });

  test("answer the manual's curl", async () => {
    const instance = await spawnReady(await newDeployment());
    const manual = readFileSync('docs/http.md', 'utf8').replaceAll('http://127.0.0.1:9464', instance.url);
    const example = (start) => new RegExp(`\`\`\`\\w+\\n(${start}.*?)\`\`\``, 's').exec(manual)[1];
    const run = async (command, script) =>
      (await promisify(execFile)(command, ['-c', script], { env: { PATH: process.env.PATH, ...env } }))
        .stdout;
    expect(await run('sh', example('curl'))).toMatch(/^\{"id":"t-17".*\{"accepted":1\}$/);
    await expect.poll(async () => (await instance.summary()).labelled, PATIENTLY).toBe(1);
  });
});

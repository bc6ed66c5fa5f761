import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import Ajv from 'ajv/dist/2020.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RecordError, RollingConformalClassifier, UnavailableError } from '../../src/index.js';
import { API_LIMITS } from '../../src/monitor/api/backend.js';
import { InstanceStats } from '../../src/monitor/instance-stats.js';
import { startMonitor } from '../../src/monitor/server.js';
import { scratchFolder } from '../support/folders.js';

async function setUp({ token = 'writer', dashboardToken = 'reader', files = {} } = {}) {
  const accept = vi.fn(async () => ({ sets: ['{"id":"a"}'], records: 1, isList: false }));
  const source = {
    instance: new InstanceStats(),
    summary: () => undefined,
    readiness: () => ({ ready: true }),
  };
  const options = {
    host: '127.0.0.1',
    port: 0,
    token: dashboardToken || undefined,
    tokenFile: files.dashboard,
  };
  const { url, close } = await startMonitor(options, source, {
    token: token || undefined,
    tokenFile: files.api,
    backend: { accept },
  });
  onTestFinished(close);
  const post = (path, body = '{}', headers = {}) =>
    fetch(`${url}/api/${path}`, {
      method: 'POST',
      body,
      duplex: 'half',
      headers: { authorization: 'Bearer writer', ...headers },
    });
  return { url, accept, post };
}

test('only the API token writes, only as a bearer token, and it reads nothing', async () => {
  const { url, post, accept } = await setUp();
  for (const authorization of ['', 'Bearer reader', 'Bearer writer2', `Basic ${btoa('user:writer')}`])
    for (const path of ['predictions', 'labels'])
      expect((await post(path, '{}', { authorization })).status).toBe(401);
  expect(accept).not.toHaveBeenCalled();
  expect((await fetch(`${url}/metrics`, { headers: { authorization: 'Bearer writer' } })).status).toBe(401);
  expect((await fetch(`${url}/api/labels`)).status).toBe(405);
  await expect(setUp({ token: 'reader' })).rejects.toThrow('must differ');
  expect((await (await setUp({ token: '' })).post('predictions')).status).toBe(404);
});

test('hands on the body, the id and the headers, but no credentials', async () => {
  const { post, accept } = await setUp();
  expect(
    await (await post('predictions?id=k%201', 'body', { traceparent: 't', cookie: 'c' })).json(),
  ).toEqual({ id: 'a' });
  const [{ key, value, headers }, role] = accept.mock.lastCall;
  expect([key, value, headers.traceparent, role].map(String)).toEqual(['k 1', 'body', 't', 'predictions']);
  expect([headers.authorization, headers.cookie]).toEqual([undefined, undefined]);
  expect(await (await post('labels')).json()).toEqual({ accepted: 1 });
});

test.each([
  [new RecordError('probs is empty'), 400],
  [new UnavailableError('Kafka is down.'), 503],
])('gives the cause of %s', async (error, status) => {
  const { post, accept } = await setUp();
  accept.mockRejectedValue(error);
  const reply = await post('predictions');
  expect([reply.status, await reply.json()]).toEqual([status, { error: error.message }]);
});

test('takes a body at the limit, and refuses a longer one whether or not it says its length', async () => {
  const { post } = await setUp();
  const tooLong = Buffer.alloc(API_LIMITS.bodyBytes + 1);
  expect((await post('labels', tooLong.subarray(1))).status).toBe(200);
  expect((await post('labels', tooLong)).status).toBe(413);
  expect((await post('labels', ReadableStream.from([tooLong]))).status).toBe(413);
});

test.each([
  ['requests', API_LIMITS.requestsInFlight, 2],
  ['bytes', API_LIMITS.bytesInFlight / API_LIMITS.bodyBytes, API_LIMITS.bodyBytes],
])('refuses at once past the limit of %s in flight, and recovers', async (_, count, bytes) => {
  const { url, post, accept } = await setUp();
  const releases = [];
  accept.mockImplementation(() => new Promise((resolve) => releases.push(() => resolve({ records: 1 }))));
  const held = [];
  for (let i = 0; i < count; i++) {
    const options = { method: 'POST', agent: false, headers: { authorization: 'Bearer writer' } };
    held.push(
      new Promise((resolve) =>
        request(`${url}/api/labels`, options, (reply) => resolve(reply.resume().statusCode)).end(
          Buffer.alloc(bytes),
        ),
      ),
    );
    if (i % 200 === 199 || i === count - 1)
      await vi.waitFor(() => expect(releases).toHaveLength(i + 1), 20_000);
  }
  const refused = await post('labels');
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '1']);
  accept.mockResolvedValue({ records: 1 });
  for (const release of releases) release();
  expect(new Set(await Promise.all(held))).toEqual(new Set([200]));
  expect((await post('labels')).status).toBe(200);
});

test('describes real records and sets in OpenAPI', async () => {
  const { url } = await setUp();
  const description = await (await fetch(`${url}/api/openapi.json`)).json();
  const ajv = new Ajv({ strict: false }).addSchema(description, 'api');
  const fits = (path, part, value) =>
    ajv.validate(`api#/paths/~1api~1${path}/post/${part}/content/application~1json/schema`, value);
  const prediction = { id: 7, probs: { a: 0.5, b: 0.5 } };
  const set = new RollingConformalClassifier().predict(prediction);
  expect(
    [prediction, [prediction], { id: 7 }].map((body) => fits('predictions', 'requestBody', body)),
  ).toEqual([true, true, false]);
  expect([set, [set], {}].map((reply) => fits('predictions', 'responses/200', reply))).toEqual([
    true,
    true,
    false,
  ]);
  const labels = [{ id: 7, label: 'a' }, { id: 7, retract: true }, prediction];
  expect(labels.map((body) => fits('labels', 'requestBody', body))).toEqual([true, true, false]);
});

test('unzips a body, within the same limit', async () => {
  const { post, accept } = await setUp();
  const statusOf = async (body, encoding = 'gzip') =>
    (await post('labels', body, { 'content-encoding': encoding })).status;
  expect(await statusOf(gzipSync('body'))).toBe(200);
  expect(String(accept.mock.lastCall[0].value)).toBe('body');
  expect(await statusOf(gzipSync(Buffer.alloc(API_LIMITS.bodyBytes + 1)))).toBe(413);
  expect([await statusOf('body'), await statusOf('body', 'br')]).toEqual([400, 415]);
});

test('stalled uploads give way to a request that arrives whole', async () => {
  const { url, post } = await setUp();
  const headers = { authorization: 'Bearer writer', 'content-length': API_LIMITS.bodyBytes };
  const statuses = [];
  for (let held = 0; held < API_LIMITS.bytesInFlight; held += API_LIMITS.bodyBytes) {
    const upload = request(`${url}/api/labels`, { method: 'POST', agent: false, headers });
    upload.on('response', ({ statusCode }) => statuses.push(statusCode)).on('error', () => {});
    await new Promise((resolve) => upload.write(Buffer.alloc(API_LIMITS.bodyBytes - 1), resolve));
  }
  // The server may still be reading them, so the room runs out during one of these.
  while (statuses.length === 0) expect((await post('predictions', 'x'.repeat(100))).status).toBe(200);
  expect(statuses).toEqual([429]);
});

test('keeps an idle connection for longer than load balancers do', async () => {
  const reply = await (await setUp()).post('labels');
  expect(Number(/timeout=(\d+)/.exec(reply.headers.get('keep-alive'))[1])).toBeGreaterThan(600);
});

test('takes both tokens from files, and follows a change to them', async () => {
  const inFolder = scratchFolder();
  const files = { api: inFolder('api'), dashboard: inFolder('dashboard') };
  const fromFiles = { token: '', dashboardToken: '', files };
  await expect(setUp(fromFiles)).rejects.toThrow('The file named by tokenFile cannot be read (ENOENT).');
  writeFileSync(files.dashboard, '\uFEFFreader\r\n');
  writeFileSync(files.api, '\n');
  await expect(setUp(fromFiles)).rejects.toThrow('apiTokenFile must hold one word');
  writeFileSync(files.api, 'writer\n');
  await expect(setUp({ files })).rejects.toThrow('only one of token and tokenFile');
  const { url, post } = await setUp(fromFiles);
  const look = async (token) =>
    (await fetch(`${url}/api/frame`, { headers: { authorization: `Bearer ${token}` } })).status;
  expect([await look('reader'), await look('writer'), (await post('labels')).status]).toEqual([
    200, 401, 200,
  ]);
  writeFileSync(files.api, 'next');
  await expect.poll(async () => (await post('labels')).status, { timeout: 5000 }).toBe(401);
  expect((await post('labels', '{}', { authorization: 'Bearer next' })).status).toBe(200);
});

import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { runCli } from '../../support/cli.js';

/** Each request's key, and its lowest and highest version, as Azure Event Hubs has advertised them. */
const OFFERED = [0, 3, 7, 1, 4, 6, 3, 0, 5, 18, 0, 2];

test('brokers that are too old are refused, with the request and both of its versions', async () => {
  const server = createServer((socket) => {
    socket.on('error', () => {});
    socket.on('data', (request) => {
      const answer = Buffer.alloc(18 + 2 * OFFERED.length);
      answer.writeInt32BE(answer.length - 4);
      request.copy(answer, 4, 8, 12);
      answer.writeInt32BE(OFFERED.length / 3, 10);
      for (const [at, number] of OFFERED.entries()) answer.writeInt16BE(number, 14 + 2 * at);
      socket.write(answer);
    });
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  expect(await runCli(['check', '--brokers', `127.0.0.1:${server.address().port}`])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/Metadata is needed in version 7.*only up to version 5/),
  });
});

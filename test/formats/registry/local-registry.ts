import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { fixture } from '../support.js';

const { messages, responses } = fixture('confluent');

/** A message that confluent-kafka's serializers wrote. */
export const serialized = (name: string) => Buffer.from(messages[name], 'base64');
export const SERIALIZED_NAMES = Object.keys(messages);

type Answer = [status: number, body: unknown];

/** Stands in for the registry: serves the fixture's schemas on loopback, unless `intercept` answers first. */
export async function localRegistry(
  intercept: (request: IncomingMessage) => Answer | 'drop' | undefined = () => undefined,
) {
  const paths: string[] = [];
  const server = createServer((request, response) => {
    const [path] = request.url.split('?');
    paths.push(path);
    const stored: Answer = responses[path]
      ? [200, responses[path]]
      : [404, { error_code: 40403, message: 'Schema not found' }];
    const answer = intercept(request) ?? stored;
    if (answer === 'drop') request.socket.destroy();
    else response.writeHead(answer[0]).end(JSON.stringify(answer[1]));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { registryUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, paths };
}

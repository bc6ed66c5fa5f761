import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { freePort } from '../../../scripts/broker/ports.js';
import { ConfigError, UnavailableError } from '../../../src/errors.js';
import { connectKafka } from '../../../src/kafka/client/connect.js';
import { connectionShape, parseAddress } from '../../../src/kafka/client/options.js';

const notPem = import.meta.filename;

it('names a broker that is not there', async () => {
  const address = `127.0.0.1:${await freePort()}`;
  await expect(connectKafka({ brokers: [address] })).rejects.toEqual(
    new UnavailableError(`Kafka at ${address} cannot be reached: nothing is listening there.`),
  );
});

it('gives up on a server that never answers', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const brokers = [`127.0.0.1:${(server.address() as AddressInfo).port}`];
  await expect(connectKafka({ brokers })).rejects.toThrow('no answer in 5 s');
});

it.each([
  [{ brokers: ['PLAINTEXT://127.0.0.1:9092'] }, 'host:port'],
  [{ brokers: ['127.0.0.1'] }, 'host:port'],
  [{ saslPassword: 'secret' }, 'saslPassword needs saslMechanism'],
  [{ saslMechanism: 'plain', saslPassword: 'secret' }, 'needs saslUsername'],
  [{ saslMechanism: 'plain', saslUsername: 'a' }, 'exactly one of saslPassword and saslPasswordFile'],
  [
    { saslMechanism: 'plain', saslUsername: 'a', saslPasswordFile: 'secret' },
    'saslPasswordFile cannot be read',
  ],
  [{ saslMechanism: 'plain', oauthToken: 'secret' }, 'oauthToken needs saslMechanism oauthbearer'],
  [{ saslMechanism: 'oauthbearer' }, 'exactly one of oauthToken'],
  [{ tlsCertFile: notPem }, 'both tlsCertFile and tlsKeyFile'],
  [{ tlsCaFile: notPem }, 'no PEM certificate'],
])('refuses %j before connecting', async (options, cause) => {
  const error = await connectKafka({ brokers: [`127.0.0.1:${await freePort()}`], ...options }).catch(
    (failure) => failure,
  );
  expect(error).toBeInstanceOf(ConfigError);
  expect(error.message).toContain(cause);
  expect(error.message).not.toContain('secret');
});

it('reads IPv6 addresses', () => {
  expect(parseAddress('[::1]:9092')).toEqual({ host: '::1', port: 9092 });
});

it('marks its secret options', () => {
  const secrets = Object.keys(connectionShape).filter((name) => connectionShape[name].meta().secret);
  expect(secrets).toEqual(['tlsKeyPassphrase', 'saslPassword', 'oauthToken']);
});

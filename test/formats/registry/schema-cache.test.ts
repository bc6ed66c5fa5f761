import { expect, test } from 'vitest';
import { ConfigError } from '../../../src/errors.js';
import { createDecoder } from '../../../src/formats/decoder.js';
import { fixture, message, optionsOf, throughClassifier } from '../support.js';
import { localRegistry, serialized } from './local-registry.js';

const never = new AbortController().signal;
const avro = message(serialized('avroPrediction'));

async function prepared(options, messages, hooks?) {
  const decoder = createDecoder(optionsOf(options), hooks);
  await decoder.prepare(messages, never);
  return decoder;
}

test.each([
  ['avroPrediction', 'avroLabel'],
  ['protobufPrediction', 'protobufLabel'],
  ['jsonPrediction', 'protobufLabel'],
])('%s and %s give a set, and join on a 19-digit id with label 0', async (...names) => {
  const { registryUrl } = await localRegistry();
  const messages = names.map((name) => message(serialized(name)));
  expect(throughClassifier({}, messages, await prepared({ registryUrl }, messages))).toEqual({
    sets: ['9007199254740993123: 1,2'],
    models: ['m1'],
    labelled: 1,
    coverage: 0,
  });
});

test.each(['avro', 'protobuf'])('%s maps, framed keys and referenced schemas', async (format) => {
  const { registryUrl } = await localRegistry();
  const messages = [
    message(serialized(`${format}Named`), serialized('avroKey')),
    message(serialized(`${format}Prediction`)),
  ];
  const decoder = await prepared({ registryUrl, groupFrom: 'value.origin.region' }, messages);
  expect(decoder.decode(messages[0], 'predictions')).toEqual([
    { id: 'k-1', probs: { bug: 0.25, billing: 0.5 } },
  ]);
  expect(decoder.decode(messages[1], 'predictions')).toMatchObject([{ group: 'eu' }]);
});

test.each(['avro', 'protobuf'])('%s with its schema in a header, by GUID', async (format) => {
  const guidOf = (id) => `${String(id).padStart(8, '0')}-0000-0000-0000-00000000000a`;
  const { registryUrl } = await localRegistry((request) => {
    request.url = request.url.replace(/guids\/0+(\w+)-0000-0000-0000-00000000000a/, 'ids/$1');
    const stored = fixture('confluent').responses[request.url];
    return stored && [200, stored];
  });
  const [key, value] = ['avroKey', `${format}Named`].map(serialized);
  const headerOf = (framed) => Buffer.from(`01${guidOf(framed[4]).replaceAll('-', '')}`, 'hex');
  const headers = { __key_schema_id: headerOf(key), __value_schema_id: headerOf(value) };
  const moved = { key: key.subarray(5), value: value.subarray(5), headers };
  expect((await prepared({ registryUrl }, [moved])).decode(moved, 'predictions')).toEqual([
    { id: 'k-1', probs: { bug: 0.25, billing: 0.5 } },
  ]);
  for (const each of [moved, { ...moved, value: Buffer.from('{"probs":[1,0]}') }])
    expect(() => createDecoder(optionsOf()).decode(each, 'predictions')).toThrow(
      /header holds a schema id.*--registry-url/,
    );
});

test("a token goes with Confluent Cloud's two headers", async () => {
  const { registryUrl } = await localRegistry(({ headers }) =>
    headers['target-sr-cluster'] === 'lsrc-1' && headers['confluent-identity-pool-id'] === 'pool-2'
      ? undefined
      : [401, {}],
  );
  const options = { registryUrl, registryToken: 't' };
  await expect(prepared(options, [avro])).rejects.toThrow('registryCluster and registryIdentityPool');
  const decoder = await prepared({ ...options, registryCluster: 'lsrc-1', registryIdentityPool: 'pool-2' }, [
    avro,
  ]);
  expect(decoder.decode(avro, 'predictions')).toHaveLength(1);
});

test('each schema is fetched once, and plain JSON on the same topic needs none', async () => {
  const { registryUrl, paths } = await localRegistry();
  const messages = [avro, message({ id: 1, label: 0 }), avro];
  const decoder = await prepared({ registryUrl }, messages);
  await decoder.prepare(messages, never);
  expect(paths).toEqual(['/schemas/ids/2', '/subjects/origin/versions/1']);
  expect(decoder.decode(messages[1], 'labels')).toEqual([{ id: 1, label: 0 }]);
});

test('it waits out a registry that is down, and then reads the record', async () => {
  const failures = ['drop', [503, {}], [429, {}]];
  const { registryUrl } = await localRegistry(() => failures.shift());
  const reasons = [];
  const decoder = await prepared({ registryUrl }, [avro], {
    onRegistryWait: (reason) => reasons.push(reason),
  });
  expect(reasons).toEqual([
    expect.stringContaining('unavailable'),
    expect.stringContaining('503'),
    expect.stringContaining('429'),
  ]);
  expect(decoder.decode(avro, 'predictions')).toHaveLength(1);
});

test('the wait ends when it is aborted', async () => {
  const { registryUrl } = await localRegistry(() => [500, {}]);
  const stop = new AbortController();
  const decoder = createDecoder(optionsOf({ registryUrl }), { onRegistryWait: () => stop.abort() });
  await expect(decoder.prepare([avro], stop.signal)).rejects.toMatchObject({ name: 'AbortError' });
});

test.each([
  [{ registryUsername: 'key', registryPassword: 'p:ss' }, `Basic ${btoa('key:p:ss')}`],
  [{ registryToken: 'abc' }, 'Bearer abc'],
])('it logs in with %j, and a refused login stops it without refusing records', async (login, header) => {
  const { registryUrl } = await localRegistry(({ headers }) =>
    headers.authorization === header ? undefined : [401, {}],
  );
  expect((await prepared({ registryUrl, ...login }, [avro])).decode(avro, 'predictions')).toHaveLength(1);
  await expect(prepared({ registryUrl }, [avro])).rejects.toThrow(/refused the login/);
});

test.each([
  [404, { error_code: 404 }],
  [200, '<html>'],
])('a wrong address (status %i) stops it too', async (...answer) => {
  const { registryUrl } = await localRegistry(() => answer);
  await expect(prepared({ registryUrl }, [avro])).rejects.toThrow(ConfigError);
});

test('a schema that the registry lacks, or that does not compile, refuses only its own messages', async () => {
  const { registryUrl } = await localRegistry(({ url }) =>
    url.endsWith('/98') ? [200, { schema: '{"type":"nonsense"}' }] : undefined,
  );
  const [broken, unknown] = [98, 99].map((id) => message(Buffer.of(0, 0, 0, 0, id, 0)));
  const decoder = await prepared({ registryUrl }, [broken, unknown, avro]);
  expect(() => decoder.decode(broken, 'mixed')).toThrow('cannot be read with schema 98');
  expect(() => decoder.decode(unknown, 'mixed')).toThrow('has no schema 99');
  expect(decoder.decode(avro, 'mixed')).toHaveLength(1);
});

test('an Avro array that claims a trillion items is refused at once', async () => {
  const { registryUrl } = await localRegistry();
  const huge = message(Buffer.of(0, 0, 0, 0, 2, 2, 0x80, 0x80, 0x80, 0x80, 0x80, 0x40));
  const decoder = await prepared({ registryUrl }, [huge]);
  expect(() => decoder.decode(huge, 'mixed')).toThrow('damaged');
});

test.each([
  ['int32', [], { probs: [1] }],
  ['int32', [0x18, 1], 'declare the field "optional"'],
  ['optional int32', [], { probs: [1] }],
  ['optional int32', [0x18, 0], { probs: [1], label: 0 }],
])('a Protobuf %s label sent as %j beside probs is never made up', async (type, labelBytes, expected) => {
  const schema = `syntax = "proto3"; message Event { repeated float probs = 2; ${type} label = 3; }`;
  const { registryUrl } = await localRegistry(() => [200, { schemaType: 'PROTOBUF', schema }]);
  const raw = message(Buffer.of(0, 0, 0, 0, 1, 0, 0x12, 4, 0, 0, 0x80, 0x3f, ...labelBytes), 'k');
  const decoder = await prepared({ registryUrl }, [raw]);
  if (typeof expected === 'string') expect(() => decoder.decode(raw, 'mixed')).toThrow(expected);
  else expect(decoder.decode(raw, 'mixed')).toEqual([{ id: 'k', ...expected }]);
});

test('a Java long whose bytes spell a known schema id is still a key', async () => {
  const { registryUrl } = await localRegistry();
  const raw = message({ label: 0 }, Buffer.of(0, 0, 0, 0, 2, 9, 9, 9));
  expect((await prepared({ registryUrl }, [raw])).decode(raw, 'labels')[0].id).toBe('0x0000000002090909');
});

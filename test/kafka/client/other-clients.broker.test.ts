import { beforeEach, describe, expect, it, vi } from 'vitest';
import { decompress } from '../../../src/kafka/client/codecs.js';
import { describeWithBroker } from '../../support/broker.js';
import { kcat, lacksKcat } from '../../support/kcat.js';
import { connect, messagesFor, newTopic, numbered, readAll, readValues, write } from './helpers.js';

vi.mock('../../../src/kafka/client/codecs.js', { spy: true });

const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'].map((name, index) => ({ name, number: index + 1 }));
// Several hundred kilobytes, so that each codec's framing has several blocks.
const VALUES = numbered(5000).map((id) =>
  JSON.stringify({ id, probs: [0.7, 0.2, 0.1], note: 'é'.repeat(30) }),
);

const codecsSeen = () => vi.mocked(decompress).mock.calls.map(([codec]) => codec);

beforeEach(() => {
  vi.mocked(decompress).mockClear();
});

describeWithBroker("Java's codecs, as the broker writes them", () => {
  it.each(CODECS)('reads $name', async ({ name, number }) => {
    const client = await connect();
    const topic = await newTopic(client, 1, { 'compression.type': name });
    await write(client, messagesFor(topic, VALUES));
    expect(await readValues(client, topic)).toEqual(VALUES);
    expect(codecsSeen()).toContain(number);
    const [, bytes] = vi.mocked(decompress).mock.calls[0];
    expect(bytes.toString('latin1', 1, 7) === 'SNAPPY').toBe(name === 'snappy');
  });
});

describeWithBroker('librdkafka', () => {
  describe.skipIf(lacksKcat)('through kcat', () => {
    it.each(CODECS)('writes $name that we read', async ({ name, number }) => {
      const client = await connect();
      const topic = await newTopic(client);
      await kcat(topic, ['-P', '-X', `compression.codec=${name}`, '-X', 'linger.ms=200'], VALUES);
      expect(await readValues(client, topic)).toEqual(VALUES);
      expect(codecsSeen()).toContain(number);
    });

    it('writes one batch of 130,000 records that we read', async () => {
      const client = await connect();
      const topic = await newTopic(client, 1, { 'max.message.bytes': '10000000' });
      const settings = [
        'batch.num.messages=130000',
        'queue.buffering.max.messages=200000',
        'batch.size=9000000',
        'message.max.bytes=9000000',
        'linger.ms=5000',
      ];
      await kcat(topic, ['-P', ...settings.flatMap((setting) => ['-X', setting])], numbered(130_000));
      const messages = await readAll(client, topic);
      expect(decompress).toHaveBeenCalledOnce();
      expect(messages.map(({ value }) => String(value)).join()).toBe(numbered(130_000).join());
    });

    it('reads what we committed, checksums included, and nothing that we aborted', async () => {
      const client = await connect();
      const topic = await newTopic(client);
      const aborting = await client.openTransactionalWriter(topic, 30_000);
      await (await aborting.begin()).send(messagesFor(topic, ['aborted']));
      const transaction = await (await client.openTransactionalWriter(topic, 30_000)).begin();
      await transaction.send([
        { topic, partition: 0, key: 'clé', value: 'kept', headers: { reason: 'why' } },
      ]);
      await transaction.commit();
      expect(await kcat(topic, ['-C', '-c', '1', '-X', 'check.crcs=true', '-f', '%k %s %h'])).toBe(
        'clé kept reason=why',
      );
    });
  });
});

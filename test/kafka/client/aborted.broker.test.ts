import seedrandom from 'seedrandom';
import { expect, it, onTestFinished, vi } from 'vitest';
import { describeWithBroker, uniqueName } from '../../support/broker.js';
import {
  connect,
  FETCH,
  messagesFor,
  newTopic,
  plainKafkaJs,
  readAll,
  readValues,
  SOON,
  write,
} from './helpers.js';

async function setUp() {
  const client = await connect();
  const topic = await newTopic(client);
  async function begin(id = uniqueName('upstream')) {
    const transaction = await (await client.openTransactionalWriter(id, 60_000)).begin();
    // Taking the id again resolves only once the marker is in the log, which fixes the order of the markers.
    const settle = async () => (await client.openTransactionalWriter(id, 60_000)).close();
    return {
      send: (value: string, key?: Buffer) => transaction.send([{ topic, partition: 0, key, value }]),
      commit: () => transaction.commit().then(settle),
      abort: settle,
    };
  }
  return { client, topic, begin, end: () => write(client, messagesFor(topic, ['end'])) };
}

async function readWithPlainKafkaJs(topic: string, from: number) {
  const groupId = uniqueName('plain');
  // kafkajs gives up on a new broker's group coordinator before it is ready, so wait for it here.
  await (await connect()).committedOffsets(groupId, [{ topic, partition: 0 }]);
  const consumer = plainKafkaJs().consumer({ groupId, maxWaitTimeInMs: 100 });
  onTestFinished(() => consumer.disconnect());
  await consumer.connect();
  await consumer.subscribe({ topic });
  const values: string[] = [];
  await consumer.run({
    eachMessage: async ({ message }) => {
      values.push(String(message.value));
    },
  });
  consumer.seek({ topic, partition: 0, offset: String(from) });
  await vi.waitFor(() => expect(values).toContain('end'), SOON);
  return values;
}

describeWithBroker('aborted records, which plain kafkajs lets through', () => {
  it('are dropped when overlapping transactions abort out of start order', async () => {
    const { client, topic, begin, end } = await setUp();
    const [first, second] = [await begin(), await begin()];
    await first.send('aborted 1');
    await second.send('aborted 2');
    await second.abort();
    await first.abort();
    await end();
    expect(await readValues(client, topic)).toEqual(['end']);
    expect(await readWithPlainKafkaJs(topic, 0)).toContain('aborted 1');
  });

  it('are dropped when a fetch starts inside two aborted transactions', async () => {
    const { client, topic, begin, end } = await setUp();
    const [first, second] = [await begin(), await begin()];
    for (const transaction of [first, second, second, first]) await transaction.send('aborted');
    await first.abort();
    await second.abort();
    await end();
    expect(await readValues(client, topic, { from: 2 })).toEqual(['end']);
    expect(await readWithPlainKafkaJs(topic, 2)).toContain('aborted');
  });

  it('are dropped after a key of four zero bytes, which looks like an abort marker', async () => {
    const { client, topic, begin, end } = await setUp();
    const transaction = await begin();
    await transaction.send('aborted 1');
    await transaction.send('aborted 2', Buffer.alloc(4));
    await transaction.send('aborted 3');
    await transaction.abort();
    await end();
    expect(await readValues(client, topic)).toEqual(['end']);
    expect(await readWithPlainKafkaJs(topic, 0)).toContain('aborted 3');
  });

  it('are dropped among four interleaved writers, from any offset and in fetches of any size', async () => {
    const { client, topic, begin } = await setUp();
    const random = seedrandom('interleaved');
    const ids = Array.from({ length: 4 }, () => uniqueName('upstream'));
    const open = new Map();
    const committed: number[] = [];
    async function finish(id: string) {
      const { transaction, offsets } = open.get(id);
      open.delete(id);
      if (random() < 0.5) return transaction.abort();
      committed.push(...offsets);
      return transaction.commit();
    }
    for (let step = 0; step < 150; step++) {
      const id = ids[Math.floor(random() * ids.length)];
      if (!open.has(id)) open.set(id, { transaction: await begin(id), offsets: [] });
      const [{ offset }] = await open
        .get(id)
        .transaction.send('record', random() < 0.3 ? Buffer.alloc(4) : undefined);
      open.get(id).offsets.push(offset - 1);
      if (random() < 0.3) await finish(id);
    }
    for (const id of [...open.keys()]) await finish(id);
    committed.sort((a, b) => a - b);
    expect(committed.length).toBeGreaterThan(30);
    expect(committed.length).toBeLessThan(120);

    for (let from = 0; from < 150; from += 13) {
      for (const maxBytesPerPartition of from === 0 ? [1, 500, 1 << 20] : [500, 1 << 20]) {
        const messages = await readAll(client, topic, { from, fetch: { ...FETCH, maxBytesPerPartition } });
        expect(messages.map(({ offset }) => offset)).toEqual(committed.filter((offset) => offset >= from));
      }
    }
  });
});

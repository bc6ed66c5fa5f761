import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { describeWithBroker, uniqueName } from '../../support/broker.js';
import { connect, newTopic, plainKafkaJs } from './helpers.js';

describeWithBroker("a group's offsets", () => {
  it('are not read while a transaction holds newer ones', async () => {
    const client = await connect();
    const where = { topic: await newTopic(client), partition: 0 };
    const groupId = uniqueName('group');
    const producer = plainKafkaJs().producer({ transactionalId: groupId, maxInFlightRequests: 1 });
    await producer.connect();
    onTestFinished(() => producer.disconnect());
    const transaction = await producer.transaction();
    const topics = [{ topic: where.topic, partitions: [{ partition: 0, offset: '7' }] }];
    await transaction.sendOffsets({ consumerGroupId: groupId, topics });

    const asked = client.committedOffsets(groupId, [where]);
    await Promise.race([asked, sleep(500)]);
    await transaction.commit();
    expect(await asked).toEqual([{ ...where, offset: 7 }]);
  });
});

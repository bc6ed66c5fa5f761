import { UnavailableError } from '../../errors.js';
import type { Cluster, Coordinated } from './cluster.js';
import type { ProducerIdentity } from './encode-batch.js';
import { explaining, PATIENCE_MS, RebalancedError } from './failures.js';
import type { Exchange } from './kafkajs.js';
import { byTopic, partitionKey } from './partitions.js';
import { Producer, type Queue, toQueues, writeAction } from './producer.js';
import { CODE, hasCode, throwFirstError } from './protocol/error-codes.js';
import { txnOffsetCommitRequest } from './protocol/txn-offset-commit.js';
import type { GroupMetadata, Position, Transaction, TransactionalWriter } from './types.js';
import { Alarm, bestEffort, inTurn } from './waiting.js';

const ABORT_WAIT_MS = 1000;
const NO_SUCH_PARTITION = 2 ** 31 - 1;

export async function openTransactionalWriter(
  cluster: Cluster,
  transactionalId: string,
  transactionTimeout: number,
): Promise<TransactionalWriter> {
  // The coordinator answers CONCURRENT_TRANSACTIONS until the last holder's transaction is settled.
  const { producerId, producerEpoch } = await explaining(
    `take the transactional id "${transactionalId}"`,
    cluster.askCoordinator(
      { kind: 'transaction', id: transactionalId },
      (connection) =>
        connection.request<ProducerIdentity>('InitProducerId', { transactionalId, transactionTimeout }),
      2 * PATIENCE_MS,
    ),
  );
  return new ClusterTransactionalWriter(cluster, { transactionalId, producerId, producerEpoch });
}

/** A transaction with one send and offsets takes five round trips, the fewest that the protocol allows. */
class ClusterTransactionalWriter implements TransactionalWriter {
  readonly #inTurn = inTurn();
  readonly #alarm = new Alarm();
  readonly #producer: Producer;
  readonly #coordinated: Coordinated;
  readonly #addedPartitions = new Set<string>();
  #current?: Transaction;
  #isOpenOnBroker = false;
  #failure?: unknown;

  constructor(
    private readonly cluster: Cluster,
    private readonly identity: ProducerIdentity & { transactionalId: string },
  ) {
    this.#producer = new Producer(cluster, identity);
    this.#coordinated = { kind: 'transaction', id: identity.transactionalId };
  }

  begin(): Promise<Transaction> {
    return this.#step(undefined, async () => {
      // A transaction that was opened under a throttle could time out before its first write.
      const { throttledForMs } = this.cluster;
      if (throttledForMs > 0) await this.#alarm.sleep(throttledForMs);
      const transaction: Transaction = {
        send: (messages) => {
          const queues = toQueues(messages);
          return this.#step(transaction, () => this.#send(queues));
        },
        commit: (group) =>
          this.#step(transaction, () => this.#commit(group?.groupMetadata, group?.offsets ?? [])),
      };
      this.#current = transaction;
      return transaction;
    });
  }

  /** A broker looks at the ACLs before it looks for the partition, so even an abort marker is not written. */
  async checkAccess(topic: string): Promise<void> {
    const fields = { ...this.identity, topics: [{ topic, partitions: [NO_SUCH_PARTITION] }] };
    const asked = this.cluster.askCoordinator(this.#coordinated, (connection) =>
      connection.request('AddPartitionsToTxn', fields).catch((error) => {
        if (!hasCode(error, CODE.UNKNOWN_TOPIC_OR_PARTITION)) throw error;
      }),
    );
    await explaining(`write to topic "${topic}"`, asked);
  }

  /** Aborts an open transaction if it can, so that readers need not wait for its timeout. */
  async close(): Promise<void> {
    this.#alarm.ring();
    const abort = this.#inTurn(async () => {
      // After a lost connection a write may still be on its way, and must not land behind the abort marker.
      const mayBeWriting =
        this.#failure instanceof UnavailableError && !(this.#failure instanceof RebalancedError);
      if (this.#isOpenOnBroker && !mayBeWriting) await this.#end(false);
    });
    await bestEffort(abort, ABORT_WAIT_MS);
    this.cluster.close();
  }

  #step<Result>(transaction: Transaction | undefined, work: () => Promise<Result>): Promise<Result> {
    return this.#inTurn(async () => {
      if (this.#failure) throw this.#failure;
      if (transaction !== this.#current) {
        throw new Error(transaction ? 'The transaction has ended.' : 'A transaction is already open.');
      }
      try {
        return await work();
      } catch (error) {
        this.#failure = error;
        throw error;
      }
    });
  }

  async #send(queues: Queue[]): Promise<Position[]> {
    const added = queues.filter((queue) => !this.#addedPartitions.has(partitionKey(queue)));
    if (added.length > 0) {
      const topics = byTopic(added).map(({ topic, partitions }) => ({
        topic,
        partitions: partitions.map(({ partition }) => partition),
      }));
      await explaining(writeAction(added), this.#ask('AddPartitionsToTxn', { topics }, reportTheCause));
      this.#isOpenOnBroker = true;
      for (const queue of added) this.#addedPartitions.add(partitionKey(queue));
    }
    return this.#producer.send(queues);
  }

  async #commit(groupMetadata: GroupMetadata | undefined, offsets: readonly Position[]): Promise<void> {
    if (groupMetadata && offsets.length > 0)
      await explaining(
        `commit offsets for group "${groupMetadata.groupId}"`,
        this.#sendOffsets(groupMetadata, offsets),
      );
    if (this.#isOpenOnBroker)
      await explaining(`commit as "${this.identity.transactionalId}"`, this.#end(true));
    this.#current = undefined;
  }

  async #sendOffsets(groupMetadata: GroupMetadata, offsets: readonly Position[]): Promise<void> {
    const { groupId } = groupMetadata;
    await this.#ask('AddOffsetsToTxn', { groupId });
    this.#isOpenOnBroker = true;
    await this.cluster.askCoordinator({ kind: 'group', id: groupId }, (connection) =>
      connection.send(txnOffsetCommitRequest(this.identity, groupMetadata, offsets)),
    );
  }

  async #end(isCommit: boolean): Promise<void> {
    this.#isOpenOnBroker = false;
    this.#addedPartitions.clear();
    await this.#ask('EndTxn', { transactionResult: isCommit });
  }

  #ask(api: string, fields: object, adapt?: (exchange: Exchange) => Exchange): Promise<unknown> {
    return this.cluster.askCoordinator(this.#coordinated, (connection) =>
      connection.request(api, { ...this.identity, ...fields }, { adapt }),
    );
  }
}

/** When one partition is refused, the others are "not attempted", and kafkajs reports whichever comes first. */
function reportTheCause({ request, response }: Exchange): Exchange {
  const parse = async (decoded: unknown): Promise<unknown> => {
    const { errors } = decoded as { errors: { partitionErrors: { errorCode: number }[] }[] };
    const codes = errors.flatMap(({ partitionErrors }) => partitionErrors.map(({ errorCode }) => errorCode));
    throwFirstError(codes.filter((code) => code !== CODE.OPERATION_NOT_ATTEMPTED));
    return response.parse(decoded);
  };
  return { request, response: { ...response, parse } };
}

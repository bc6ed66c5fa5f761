import { Arena } from '../../../codec/arena.js';
import { findGap } from '../../client/gaps.js';
import type { Fetched, GroupMetadata, Membership, TransactionalWriter } from '../../client/types.js';
import type { RequestLog } from '../../requests/request-log.js';
import { rangeOf } from '../../topics/logs.js';
import { JoinBatch, type Watermark } from '../../topics/messages/join-batch.js';
import { type Context, TIMEOUT_MS } from '../context.js';
import { NO_MESSAGE } from '../dead-letters.js';
import type { StageTask } from '../stage.js';
import type { Answerer } from './answerer.js';
import { ForwardingPace, forwardRequests } from './forward-requests.js';
import { Input } from './input.js';
import { positionWithoutGroup, toPositionMessage } from './last-read.js';
import type { Output } from './output.js';
import type { Pacer } from './pacer.js';
import type { PipedAnswerer } from './piped-answerer.js';

const PARTITION_CHECK_MS = 10_000;
const MISSING_TOPIC_CHECK_MS = 1000;
/** Well under the minute after which the dashboard calls a service behind. */
const LONGEST_WATERMARK_GAP_MS = 20_000;

/** What the tasks of one instance share. */
export interface PredictShared {
  context: Context;
  answerer: Answerer;
  piped: PipedAnswerer | undefined;
  pacer: Pacer;
  requests: RequestLog;
}

/** Reads one partition number of every input topic, for one generation of the group. Number 0 also reads the requests. */
export class PredictTask implements StageTask {
  readonly inputs: Input[] = [];
  readonly arena = new Arena();
  private readonly forwarding = new ForwardingPace();
  private taskCount = 0;
  private checkPartitionsAtMs = 0;
  private missingTopics: string[] = [];
  /** When every join partition last heard its time. */
  private watermarkSentAtMs: number | undefined;
  private batches: JoinBatch[] | undefined;

  private constructor(
    private readonly shared: PredictShared,
    readonly partition: number,
    readonly writer: TransactionalWriter,
    private readonly membership: Membership,
    /**
     * The group's generation, as confirmed before the offsets were read. While it lasts, no other member can commit
     * them.
     */
    readonly groupMetadata: GroupMetadata,
  ) {}

  static async open(shared: PredictShared, partition: number, membership: Membership): Promise<PredictTask> {
    const { client, appId } = shared.context;
    const { groupMetadata } = membership;
    const writer = await client.openTransactionalWriter(`${appId}-predict-${partition}`, TIMEOUT_MS);
    const task = new PredictTask(shared, partition, writer, membership, groupMetadata);
    try {
      await task.findInputs();
      return task;
    } catch (error) {
      await writer.close();
      throw error;
    }
  }

  get positions(): Input[] {
    const { requests } = this.shared.context.topics;
    return this.restsForMs === undefined
      ? this.inputs
      : this.inputs.filter(({ topic }) => topic !== requests);
  }

  get restsForMs(): number | undefined {
    return this.forwarding.restsForMs;
  }

  get lag(): number {
    return this.inputs.reduce((sum, input) => sum + input.lag, 0);
  }

  /** For the rounds that it leads. What a failed one leaves in them is thrown away with the task. */
  get joinBatches(): JoinBatch[] {
    this.batches ??= Array.from(
      { length: this.shared.context.topics.joinPartitions },
      () => new JoinBatch(this.arena),
    );
    return this.batches;
  }

  get isStale(): boolean {
    return this.groupMetadata !== this.membership.groupMetadata;
  }

  /** Whether every join partition should hear its time now. */
  get isWatermarkDue(): boolean {
    const { horizonMs } = this.shared.context.settings;
    const intervalMs = Math.min(
      Math.max(horizonMs / 10, 500),
      Math.max(10_000, this.taskCount * 1000),
      LONGEST_WATERMARK_GAP_MS,
    );
    const { watermarkSentAtMs: sentAtMs } = this;
    return (
      (sentAtMs === undefined || performance.now() - sentAtMs >= intervalMs) &&
      this.watermark().watermarkMs > 0
    );
  }

  watermark(): Watermark {
    const watermarkMs = Math.min(...this.inputs.map((input) => input.watermarkMs), Date.now());
    return { task: this.partition, taskCount: this.taskCount, watermarkMs };
  }

  noteWatermarkSent(): void {
    if (this.watermark().watermarkMs > 0) this.watermarkSentAtMs = performance.now();
  }

  async answer(fetched: readonly Fetched[], fetchedAtMs: number, output: Output): Promise<void> {
    const { answerer, piped, context, requests } = this.shared;
    const requestsTopic = context.topics.requests;
    output.allowances.clear();
    for (const each of fetched) {
      if (each.outOfRange) await this.skipMissing(this.inputFor(each), output);
      else if (each.topic === requestsTopic) await requests.reach(each.nextOffset);
      else await answerer.decoder.prepare(each.messages, context.signal, each.topic);
    }
    for (const each of fetched) {
      if (each.outOfRange) continue;
      const input = this.inputFor(each);

      const taken =
        each.topic === requestsTopic
          ? forwardRequests(context, requests, each.messages, output)
          : (piped?.take(input, each.messages) ?? answerer.answer(input, each.messages, output));
      input.advance(each, taken, fetchedAtMs);
      if (each.topic === requestsTopic) this.noteForwarded(input, taken);
      if (taken > 0)
        output.positionMessages.push(toPositionMessage(context, input, each.messages[taken - 1]));
    }
    if (performance.now() >= this.checkPartitionsAtMs) await this.findInputs();
    if (this.partition === 0 && requests.state === 'following' && !this.reads(requestsTopic))
      this.inputs.push(await this.openInput(requestsTopic, 'mixed'));
  }

  close(): Promise<void> {
    return this.writer.close();
  }

  private noteForwarded(input: Input, taken: number): void {
    this.shared.requests.trimBefore(input.committedOffset);
    if (taken > 0 && input.lag === 0) this.forwarding.noteCaughtUp(taken);
  }

  private reads(topic: string): boolean {
    return this.inputs.some((input) => input.topic === topic);
  }

  private inputFor({ topic }: Fetched): Input {
    return this.inputs.find((input) => input.topic === topic) as Input;
  }

  /** Input topics may grow, vanish or be made anew, so this runs again from time to time. */
  private async findInputs(): Promise<void> {
    const { client, topics, log } = this.shared.context;
    const missing: string[] = [];
    this.taskCount = 0;
    for (const [topic, role] of topics.inputs) {
      const count = (await client.partitionCount(topic)) ?? 0;
      this.taskCount = Math.max(this.taskCount, count);
      if (count === 0) missing.push(topic);
      if (this.partition < count && !this.reads(topic)) this.inputs.push(await this.openInput(topic, role));
    }
    for (const topic of missing) {
      if (this.partition === 0 && !this.missingTopics.includes(topic))
        log.warn({ topic }, `The input topic "${topic}" does not exist. The others are read meanwhile`);
    }
    this.missingTopics = missing;
    this.checkPartitionsAtMs =
      performance.now() + (missing.length > 0 ? MISSING_TOPIC_CHECK_MS : PARTITION_CHECK_MS);
  }

  private async openInput(topic: string, role: Input['role']): Promise<Input> {
    const { context } = this.shared;
    const where = { topic, partition: this.partition };
    const range = await rangeOf(context, where);
    const [committed] = await context.client.committedOffsets(this.groupMetadata.groupId, [where]);
    const { offset, topicId } = committed ?? (await positionWithoutGroup(context, where, range));
    return new Input(topic, this.partition, role, offset, topicId ?? range.topicId);
  }

  /** Retention, or a topic made anew, has taken records that were never read. A dead letter marks the gap. */
  private async skipMissing(input: Input, output: Output): Promise<void> {
    const { context } = this.shared;
    const { topic, partition, offset } = input;
    if (partition >= ((await context.client.partitionCount(topic)) ?? 0)) {
      // Its position is committed, so the gap is reported if the partition comes back.
      this.inputs.splice(this.inputs.indexOf(input), 1);
      this.checkPartitionsAtMs = 0;
      return;
    }
    const range = await rangeOf(context, input);
    const reason = findGap(input, range);
    if (!reason) return;
    output.deadLetters.push({ source: { topic, partition, offset }, original: NO_MESSAGE, reason });
    input.offset = range.low;
    input.topicId = range.topicId;
    output.positionMessages.push(toPositionMessage(context, input, { offset: range.low - 1, timeMs: 0 }));
  }
}

import { UnavailableError } from '../../../errors.js';
import type { Fetched, OutgoingMessage, TransactionalWriter } from '../../client/types.js';
import { type Context, TIMEOUT_MS } from '../context.js';
import { NO_MESSAGE, reportDeadLetters, toDeadLetterMessage } from '../dead-letters.js';
import { rangeOf } from '../logs.js';
import { JoinBatch } from '../messages/join-batch.js';
import type { StageTask } from '../stage.js';
import { countInputPartitions } from '../topics.js';
import type { Answerer } from './answerer.js';
import { Input } from './input.js';
import { offsetWithoutGroup, toPositionMessage } from './last-read.js';
import { Output } from './output.js';
import type { Pacer } from './pacer.js';

const PARTITION_CHECK_MS = 10_000;

/** What the tasks of one instance share. */
export interface PredictShared {
  context: Context;
  answerer: Answerer;
  pacer: Pacer;
}

/** Answers one partition number of every input topic. Sets, join items and offsets commit together. */
export class PredictTask implements StageTask {
  readonly positions: Input[] = [];
  private taskCount = 0;
  private partitionsCheckedMs = 0;
  private markedAllMs = -Infinity;
  private readonly groupId: string;
  private readonly joinBatches: JoinBatch[];

  private constructor(
    private readonly shared: PredictShared,
    readonly partition: number,
    private readonly writer: TransactionalWriter,
  ) {
    this.groupId = `${shared.context.appId}-predict`;
    this.joinBatches = Array.from({ length: shared.context.topics.joinPartitions }, () => new JoinBatch());
  }

  static async open(shared: PredictShared, partition: number): Promise<PredictTask> {
    const { client, appId } = shared.context;
    const writer = await client.openTransactionalWriter(`${appId}-predict-${partition}`, TIMEOUT_MS);
    const task = new PredictTask(shared, partition, writer);
    try {
      await task.findInputs();
      return task;
    } catch (error) {
      await writer.close();
      throw error;
    }
  }

  get lag(): number {
    return this.positions.reduce((sum, input) => sum + input.lag, 0);
  }

  async process(fetched: readonly Fetched[], fetchedAtMs: number): Promise<void> {
    const { answerer, context } = this.shared;
    const output = new Output(this.joinBatches);
    for (const each of fetched) {
      if (each.outOfRange) await this.skipMissing(this.inputFor(each), output);
      else await answerer.decoder.prepare(each.messages, context.signal);
    }
    for (const each of fetched) {
      if (each.outOfRange) continue;
      const input = this.inputFor(each);
      const taken = answerer.answer(input, each.messages, output);
      input.advance(each, taken, fetchedAtMs);
      if (taken > 0)
        output.positionMessages.push(toPositionMessage(context, input, each.messages[taken - 1]));
    }
    await this.commit(output, this.takeJoinMessages(output.refused));
    if (performance.now() - this.partitionsCheckedMs > PARTITION_CHECK_MS) await this.findInputs();
  }

  close(): Promise<void> {
    return this.writer.close();
  }

  private inputFor({ topic }: Fetched): Input {
    return this.positions.find((input) => input.topic === topic) as Input;
  }

  /** Input topics may grow, or be made anew, so this runs again from time to time. */
  private async findInputs(): Promise<void> {
    const { context } = this.shared;
    const { partition } = this;
    const counts = await countInputPartitions(context.client, context.topics.inputs, UnavailableError);
    this.taskCount = Math.max(...counts.values());
    for (const [topic, role] of context.topics.inputs) {
      if (partition >= (counts.get(topic) ?? 0) || this.positions.some((input) => input.topic === topic))
        continue;
      const [committed] = await context.client.committedOffsets(this.groupId, [{ topic, partition }]);
      const offset = committed?.offset ?? (await offsetWithoutGroup(context, { topic, partition }));
      this.positions.push(new Input(topic, partition, role, offset));
    }
    this.partitionsCheckedMs = performance.now();
  }

  /** Retention, or a topic made anew, has taken records that were never read. A dead letter marks the gap. */
  private async skipMissing(input: Input, output: Output): Promise<void> {
    const { low, high } = await rangeOf(this.shared.context, input);
    const { topic, partition, offset } = input;
    if (offset >= low && offset <= high) return;
    const reason =
      offset < low
        ? `offsets ${offset} to ${low - 1} were deleted before they were read`
        : `the partition ends at offset ${high}, so it was truncated or made anew; reading again from ${low}`;
    output.deadLetters.push({ source: { topic, partition, offset }, original: NO_MESSAGE, reason });
    input.offset = low;
  }

  /** Join partitions that get no items still hear the time now and then, or nothing there would expire. */
  private takeJoinMessages(refused: number): OutgoingMessage[] {
    const { context } = this.shared;
    const { partition: task, taskCount } = this;
    const intervalMs = Math.min(
      Math.max(context.settings.horizonMs / 10, 500),
      Math.max(10_000, taskCount * 1000),
    );
    const marksAll = performance.now() - this.markedAllMs >= intervalMs;
    const watermarkMs = Math.min(...this.positions.map((input) => input.watermarkMs), Date.now());
    if (marksAll && watermarkMs > 0) this.markedAllMs = performance.now();
    return this.joinBatches.flatMap((batch, partition) => {
      const refusedHere = partition === 0 ? refused : 0;
      if (batch.isEmpty && refusedHere === 0 && !(marksAll && watermarkMs > 0)) return [];
      batch.mark({ task, taskCount, watermarkMs, refused: refusedHere });
      return batch.takeMessages().map((value) => ({ topic: context.topics.join, partition, value }));
    });
  }

  private async commit(output: Output, joinMessages: OutgoingMessage[]): Promise<void> {
    const { context, pacer } = this.shared;
    const { topics } = context;
    const moved = this.positions.filter((input) => input.offset !== input.committedOffset);
    if (moved.length === 0 && joinMessages.length === 0) return;
    const deadLetters = output.deadLetters.map((letter) => toDeadLetterMessage(context, letter));
    const transaction = await this.writer.begin();
    const ends = await transaction.send(
      output.setMessages.concat(joinMessages, deadLetters, output.positionMessages),
    );
    // Idle partitions are committed too, or the broker would in time forget their offsets.
    const offsets = this.positions.map(({ topic, partition, offset }) => ({ topic, partition, offset }));
    await transaction.commit({ groupId: this.groupId, offsets });

    for (const input of moved) input.committedOffset = input.offset;
    for (const end of ends) if (end.topic === topics.join) pacer.noteWritten(end);
    const nowMs = Date.now();
    context.instance?.answered(
      output.sets,
      output.producedAtMs.map((producedAtMs) => nowMs - producedAtMs),
    );
    reportDeadLetters(context, output.deadLetters);
  }
}

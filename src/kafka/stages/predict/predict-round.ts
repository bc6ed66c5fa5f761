import { copyPosition } from '../../client/partitions.js';
import type { OutgoingMessage } from '../../client/types.js';
import type { Writes } from '../../rounds/sink.js';
import { reportDeadLetters, toDeadLetterMessage } from '../dead-letters.js';
import type { TaskRound } from '../stage.js';
import { Output } from './output.js';
import type { PredictShared, PredictTask } from './predict-task.js';

interface Answered {
  tasks: PredictTask[];
  output: Output;
}

export async function answerRound(
  { piped, pacer }: PredictShared,
  { shares, fetchedAtMs }: TaskRound<PredictTask>,
): Promise<Answered> {
  const tasks = shares.map(({ task }) => task);
  const output = new Output(tasks[0].joinBatches);
  piped?.begin(shares.flatMap(({ fetched }) => fetched));
  for (const { task, fetched } of shares) await task.answer(fetched, fetchedAtMs, output);
  await piped?.run(output, tasks.length >= pacer.taskCount);
  return { tasks, output };
}

/**
 * The sets, join items and offsets of all of an instance's tasks commit in one transaction, because a broker's
 * work on small ones is most of the latency. It goes out under the first task's id, and the group's generation
 * fences the others.
 */
export function toWrites({ context, pacer }: PredictShared, { tasks, output }: Answered): Writes | undefined {
  const { topics } = context;
  const [{ writer, groupMetadata, arena }] = tasks;
  const inputs = tasks.flatMap((task) => task.inputs);
  const joinMessages = takeJoinMessages(topics.join, tasks, output);
  const hasMoved = inputs.some((input) => input.offset !== input.committedOffset);
  if (!hasMoved && joinMessages.length === 0 && output.deadLetters.length === 0) return undefined;
  const deadLetters = output.deadLetters.map((letter) => toDeadLetterMessage(context, letter));
  // Idle partitions are committed too, or the broker would in time forget their offsets.
  const offsets = inputs.map(copyPosition);
  return {
    writer,
    messages: output.setMessages.concat(output.emitted, joinMessages, deadLetters, output.positionMessages),
    consumed: { groupMetadata, offsets },
    onCommitted(ends): void {
      arena.release();
      for (const input of inputs) input.committedOffset = input.offset;
      for (const end of ends) if (end.topic === topics.join) pacer.noteWritten(end);
      const nowMs = Date.now();
      context.instance?.answered(
        output.sets,
        output.producedAtMs.map((producedAtMs) => nowMs - producedAtMs),
      );
      reportDeadLetters(context, output.deadLetters);
    },
  };
}

/** Join partitions that get no items still hear the time now and then, or nothing there would expire. */
function takeJoinMessages(
  topic: string,
  tasks: PredictTask[],
  { joinBatches, refusals, deletions }: Output,
): OutgoingMessage[] {
  const watermarks = tasks.map((task) => task.watermark());
  const isForAll = tasks.some((task) => task.isWatermarkDue);
  if (isForAll) for (const task of tasks) task.noteWatermarkSent();
  for (const cause of refusals.values()) joinBatches[0].refusals(cause);
  if (deletions > 0) joinBatches[0].deletions(deletions);
  return joinBatches.flatMap((batch, partition) => {
    if (batch.isEmpty && !isForAll) return [];
    for (const watermark of watermarks) batch.watermark(watermark);
    return batch.takeMessages().map((value) => ({ topic, partition, value }));
  });
}

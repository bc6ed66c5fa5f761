import { reasonOf } from '../../../errors.js';
import { DELETION, type MessageDecoder } from '../../../formats/types.js';
import { setToJson } from '../../../formats/write-sets.js';
import type { Label } from '../../../records/events.js';
import {
  checkIsRecord,
  hasLabel,
  hasPrediction,
  type UncheckedRecord,
} from '../../../records/record-reader.js';
import type { InputRecord } from '../../../records/records.js';
import { addCause } from '../../../records/refusal-causes.js';
import type { Answer } from '../../../tasks/task.js';
import type { IncomingMessage } from '../../client/types.js';
import type { CalibrateStage } from '../calibrate/calibrate-stage.js';
import type { Context } from '../context.js';
import type { Input } from './input.js';
import { LivePredictor } from './live-predictor.js';
import type { Output } from './output.js';
import type { Pacer } from './pacer.js';

/** Turns input messages into sets, items for the join, and dead letters. One serves all tasks, in turn. */
export class Answerer {
  hasPassedFields = false;
  private readonly predictor: LivePredictor;

  constructor(
    private readonly context: Context,
    readonly decoder: MessageDecoder,
    calibration: CalibrateStage,
    private readonly pacer: Pacer,
  ) {
    this.predictor = new LivePredictor(calibration);
  }

  /** Returns how many of the messages it took: all of them, unless the Pacer holds the rest back. */
  answer(input: Input, messages: readonly IncomingMessage[], output: Output): number {
    const nowMs = Date.now();
    for (let taken = 0; taken < messages.length; ) {
      const firstSet = output.sets.length;
      this.answerMessage(input, messages[taken++], nowMs, output);
      if (this.spendAllowance(output, firstSet) && taken < messages.length) {
        this.pacer.noteHeldBack();
        return taken;
      }
    }
    return messages.length;
  }

  /** A deletion holds no record, and is counted in `output`. Throws a RecordError, as the next two do. */
  decode(input: Input, message: IncomingMessage, output: Output | undefined): InputRecord[] {
    const records = this.decoder.decode(message, input.role, input.topic);
    if (records === DELETION && output) output.deletions++;
    return records;
  }

  predict(
    record: UncheckedRecord,
    input: Input,
    message: IncomingMessage,
    timeMs: number,
    output: Output,
  ): Answer {
    const { ticket, set } = this.predictor.predict(record, timeMs);
    if (set.passed) this.hasPassedFields = true;
    const content = { value: setToJson(set), headers: this.decoder.passedHeaders(message) };
    output.addAnswer(this.context, ticket, set, content, input.partition);
    return set;
  }

  readLabel(
    record: UncheckedRecord,
    { topic, partition }: Input,
    { offset }: IncomingMessage,
    timeMs: number,
  ): Label {
    return this.predictor.readLabel(record, timeMs, { topic, partition, offset });
  }

  refuse({ topic, partition }: Input, message: IncomingMessage, reasons: string[], output: Output): void {
    const source = { topic, partition, offset: message.offset };
    output.deadLetters.push({ source, original: message, reason: reasons.join('; ') });
    for (const reason of reasons) addCause(output.refusals, reason);
  }

  /** A message with several rows is one dead letter, however many of them are refused. The others go on. */
  private answerMessage(input: Input, message: IncomingMessage, nowMs: number, output: Output): void {
    let records: unknown[] = [];
    let reasons: string[] | undefined;
    try {
      records = this.decode(input, message, output);
    } catch (error) {
      reasons = [reasonOf(error)];
    }
    const timeMs = Math.min(message.timeMs, nowMs);
    for (let row = 0; row < records.length; row++) {
      try {
        const record = records[row];
        checkIsRecord(record);
        if (hasPrediction(record)) this.predict(record, input, message, timeMs, output);
        if (!hasLabel(record)) continue;
        const label = this.readLabel(record, input, message, timeMs);
        output.batchFor(label.idHash).label(label);
      } catch (error) {
        reasons ??= [];
        reasons.push(records.length > 1 ? `row ${row + 1}: ${reasonOf(error)}` : reasonOf(error));
      }
    }
    if (reasons) this.refuse(input, message, reasons, output);
  }

  /** True if the newest sets have used up a model's allowance. */
  private spendAllowance({ sets, allowances }: Output, firstSet: number): boolean {
    let isSpent = false;
    for (let i = firstSet; i < sets.length; i++) {
      const { model } = sets[i];
      const left = (allowances.get(model) ?? this.pacer.allowance(model)) - 1;
      allowances.set(model, left);
      isSpent ||= left <= 0;
    }
    return isSpent;
  }
}

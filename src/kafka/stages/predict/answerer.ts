import { CoversetError, messageOf, RecordError } from '../../../errors.js';
import { DELETION, type MessageDecoder } from '../../../formats/types.js';
import { setToJson } from '../../../formats/write-sets.js';
import { checkIsRecord, hasLabel, hasPrediction } from '../../../records/record-reader.js';
import { addCause } from '../../../records/refusal-causes.js';
import type { IncomingMessage } from '../../client/types.js';
import type { CalibrateStage } from '../calibrate/calibrate-stage.js';
import type { Context } from '../context.js';
import type { Input } from './input.js';
import { LivePredictor } from './live-predictor.js';
import type { Output } from './output.js';
import type { Pacer } from './pacer.js';

/** Turns input messages into sets, items for the join, and dead letters. One serves all tasks, in turn. */
export class Answerer {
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

  /** A message with several rows is one dead letter, however many of them are refused. The others go on. */
  private answerMessage(input: Input, message: IncomingMessage, nowMs: number, output: Output): void {
    let records: unknown[] = [];
    let reasons: string[] | undefined;
    try {
      if (message.unreadable) throw new RecordError(message.unreadable);
      records = this.decoder.decode(message, input.role, input.topic);
      if (records === DELETION) output.deletions++;
    } catch (error) {
      reasons = [reasonOf(error)];
    }
    for (let row = 0; row < records.length; row++) {
      try {
        this.answerRecord(records[row], input, message, Math.min(message.timeMs, nowMs), output);
      } catch (error) {
        reasons ??= [];
        reasons.push(records.length > 1 ? `row ${row + 1}: ${reasonOf(error)}` : reasonOf(error));
      }
    }
    if (!reasons) return;
    const source = { topic: input.topic, partition: input.partition, offset: message.offset };
    output.deadLetters.push({ source, original: message, reason: reasons.join('; ') });
    for (const reason of reasons) addCause(output.refusals, reason);
  }

  private answerRecord(
    record: unknown,
    input: Input,
    message: IncomingMessage,
    timeMs: number,
    output: Output,
  ): void {
    checkIsRecord(record);
    if (hasPrediction(record)) {
      const { ticket, set } = this.predictor.predict(record, timeMs);
      const content = { value: setToJson(set), headers: this.decoder.passedHeaders(message) };
      output.addAnswer(this.context, ticket, set, content, input.partition);
    }
    if (hasLabel(record)) {
      const origin = { topic: input.topic, partition: input.partition, offset: message.offset };
      const label = this.predictor.readLabel(record, timeMs, origin);
      output.batchFor(label.idHash).label(label);
    }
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

/** Only trouble with the options, the state or a server is not the record's own. It would meet the next one too. */
export function reasonOf(error: unknown): string {
  if (error instanceof RecordError) return error.message;
  if (error instanceof CoversetError) throw error;
  return `it could not be processed: ${messageOf(error)}`;
}

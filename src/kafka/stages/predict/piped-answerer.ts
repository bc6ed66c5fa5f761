import { delay, filter, fromEvent, merge, of } from 'rxjs';
import { ConfigError } from '../../../errors.js';
import { toMilliseconds } from '../../../parse-options.js';
import type { Label } from '../../../records/events.js';
import { DEFAULT_MODEL } from '../../../records/record-reader.js';
import type { Answer } from '../../../tasks/task.js';
import { bytesAlone } from '../../client/encode-batch.js';
import type { Fetched, IncomingMessage } from '../../client/types.js';
import { defaultKeyOf, encodeOutput, type OutputMessage, PipelineError } from '../../pipeline/pipeline.js';
import { type RoundHost, type RoundOptions, runRound } from '../../pipeline/run-round.js';
import { pause } from '../../rounds/repeat.js';
import { OutputTopics } from '../../topics/output-topics.js';
import { tooLarge } from '../../topics/size-limits.js';
import { ownTopics } from '../../topics/topics.js';
import type { Context } from '../context.js';
import { NO_MESSAGE } from '../dead-letters.js';
import type { Answerer } from './answerer.js';
import type { Input } from './input.js';
import type { Output } from './output.js';
import type { Pacer } from './pacer.js';
import { RoundBudget } from './round-budget.js';

/** On a stop, the round in hand gets this long, which leaves time to commit it. */
const LAST_ROUND_MS = 3000;
const LABELS_BEFORE_WARNING = 100;

/** The messages of a round, each beside its input. */
class Intake {
  readonly inputs: Input[] = [];
  readonly messages: IncomingMessage[] = [];
  /** How many of them may be predictions. */
  predictions = 0;

  /** Names the first message of each input, which after a few failures is all that a round holds. */
  describe(): string {
    const { inputs, messages } = this;
    const places = inputs.flatMap((input, at) =>
      input === inputs[at - 1] ? [] : `${input.topic}[${input.partition}]@${messages[at].offset}`,
    );
    const shown = places.slice(0, 6).join(', ') + (places.length > 6 ? ' and others' : '');
    return messages.length === 1 ? shown : `${messages.length} messages from ${shown}`;
  }
}

/** Answers through a user's pipeline. It gathers the messages of all tasks, and then runs the pipeline on them. */
export class PipedAnswerer {
  private readonly budget: RoundBudget;
  private readonly outputTopics: OutputTopics;
  /** Their readers count on Coverset being the only writer. */
  private readonly closedTopics: Set<string>;
  private readonly options: RoundOptions;
  private intake = new Intake();
  /** How many messages of one input this round takes. */
  private share = 0;
  private isFull = false;
  /** Counts the labels up to the first that reaches `toSets`, or to the warning that none does. */
  private labelsUnseen: number | undefined = 0;
  /** For each model of the last sets, how many predictions there were to one of its own. */
  private rarities = new Map([[DEFAULT_MODEL, 1]]);

  constructor(
    private readonly context: Context,
    private readonly answerer: Answerer,
    private readonly pacer: Pacer,
    options: RoundOptions,
  ) {
    const { signal } = context;
    const stopped$ = merge(fromEvent(signal, 'abort'), of(signal).pipe(filter(({ aborted }) => aborted)));
    this.options = { ...options, givesUp$: stopped$.pipe(delay(LAST_ROUND_MS)) };
    this.budget = new RoundBudget(toMilliseconds(options.roundTimeout));
    this.outputTopics = new OutputTopics(context.client, context.topics.setsPartitions);
    this.closedTopics = new Set([context.topics.sets, ...Object.values(ownTopics(context.appId))]);
  }

  begin(fetched: readonly Fetched[]): void {
    this.intake = new Intake();
    this.isFull = false;
    this.share = Math.ceil(
      this.budget.messages / fetched.filter(({ messages }) => messages.length > 0).length,
    );
  }

  /** Returns how many of the messages it took. */
  take(input: Input, messages: readonly IncomingMessage[]): number {
    let count = Math.min(messages.length, this.share);
    // Which models they are for is known only after the operators, so the last round stands in for this one.
    for (const [model, rarity] of input.role === 'labels' ? [] : this.rarities) {
      const allowed = Math.ceil(this.pacer.allowance(model) * rarity);
      count = Math.min(count, allowed);
      if (allowed < Infinity && count < messages.length) this.pacer.noteHeldBack();
    }
    this.isFull ||= count === this.share;
    const { intake } = this;
    for (let i = 0; i < count; i++) {
      intake.inputs.push(input);
      intake.messages.push(messages[i]);
    }
    if (input.role !== 'labels') intake.predictions += count;
    return count;
  }

  /** `hasAllTasks` says that no failed task is missing from the round. */
  async run(output: Output, hasAllTasks: boolean): Promise<void> {
    const { intake, budget } = this;
    this.intake = new Intake();
    const count = intake.messages.length;
    if (count === 0) return;
    const startMs = performance.now();
    const firstSet = output.sets.length;
    try {
      await runRound(this.hostOf(intake, output), this.options);
    } catch (error) {
      await pause(budget.noteFailure(count), this.context.signal);
      throw new PipelineError(intake.describe(), error);
    }
    budget.noteRound(count, performance.now() - startMs, this.isFull);
    if (hasAllTasks) budget.noteRecovery();
    if (intake.predictions > 0) this.rarities = raritiesOf(output.sets.slice(firstSet), intake.predictions);
    this.warnOfDroppedLabels(count - intake.predictions);
    await this.outputTopics.place(output.emitted);
  }

  private warnOfDroppedLabels(labels: number): void {
    if (this.labelsUnseen === undefined) return;
    this.labelsUnseen += labels;
    if (this.labelsUnseen < LABELS_BEFORE_WARNING) return;
    this.labelsUnseen = undefined;
    const advice = 'records$ holds labels too, and a filter must let them through';
    this.context.log.warn({}, `No label has reached toSets, so none calibrates: ${advice}`);
  }

  private hostOf(intake: Intake, output: Output): RoundHost<Label> {
    const { answerer } = this;
    const nowMs = Date.now();
    const messageCount = intake.messages.length;
    // One more place stands for the message of a record that an operator has made up.
    const inputs = intake.inputs.concat(intake.inputs[0]);
    const messages = intake.messages.concat({ ...NO_MESSAGE, offset: -1, timeMs: nowMs });
    const timeOf = (at: number): number => Math.min(messages[at].timeMs, nowMs);
    let hasHeaders = false;
    return {
      messageCount,
      read: (at, isFirst) => answerer.decode(inputs[at], messages[at], isFirst ? output : undefined),
      predict(record, at = messageCount): Answer {
        const set = answerer.predict(record, inputs[at], messages[at], timeOf(at), output);
        hasHeaders ||= output.setMessages.at(-1)?.headers !== undefined;
        return set;
      },
      readLabel: (record, at = messageCount) =>
        answerer.readLabel(record, inputs[at], messages[at], timeOf(at)),
      takeLabel: (label): void => {
        this.labelsUnseen = undefined;
        output.batchFor(label.idHash).label(label);
      },
      write: (emitted, arrivals): void => {
        const { topic, key, value, headers: own } = encodeOutput(emitted);
        if (this.closedTopics.has(topic))
          throw new ConfigError(`topic "${topic}" is written by Coverset alone. Emit to another`);
        const id = hasHeaders && defaultKeyOf((emitted as OutputMessage).value);
        const at = id ? arrivals.messageOfPrediction(id) : undefined;
        const passed = at === undefined ? undefined : answerer.decoder.passedHeaders(messages[at]);
        const message = { topic, partition: 0, key, value, headers: passed ? { ...passed, ...own } : own };
        const bytes = bytesAlone(message);
        if (bytes > this.context.sizeLimits.of(topic)) throw tooLarge('a message', bytes, topic);
        output.emitted.push(message);
      },
      refuse: (at = messageCount, reasons) => answerer.refuse(inputs[at], messages[at], reasons, output),
    };
  }
}

function raritiesOf(sets: readonly Answer[], predictions: number): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { model } of sets) counts.set(model, (counts.get(model) ?? 0) + 1);
  return new Map([...counts].map(([model, count]) => [model, predictions / count]));
}

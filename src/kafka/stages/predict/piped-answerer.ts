import { delay, filter, fromEvent, merge, of } from 'rxjs';
import { toMilliseconds } from '../../../parse-options.js';
import type { Label } from '../../../records/events.js';
import { DEFAULT_MODEL } from '../../../records/record-reader.js';
import type { Answer } from '../../../tasks/task.js';
import type { Fetched, IncomingMessage } from '../../client/types.js';
import { defaultKeyOf, encodeOutput, type OutputMessage, PipelineError } from '../../pipeline/pipeline.js';
import { type RoundHost, type RoundOptions, runRound } from '../../pipeline/run-round.js';
import { pause } from '../../rounds/repeat.js';
import type { Context } from '../context.js';
import { NO_MESSAGE } from '../dead-letters.js';
import type { Answerer } from './answerer.js';
import type { Input } from './input.js';
import type { Output } from './output.js';
import { OutputTopics } from './output-topics.js';
import type { Pacer } from './pacer.js';
import { RoundBudget } from './round-budget.js';

/** On a stop, the round in hand gets this long, which leaves time to commit it. */
const LAST_ROUND_MS = 3000;

interface Source {
  input: Input;
  message: IncomingMessage;
}

/** Answers through a user's pipeline. It gathers the messages of all tasks, and then runs the pipeline on them. */
export class PipedAnswerer {
  private readonly budget: RoundBudget;
  private readonly outputTopics: OutputTopics;
  private readonly options: RoundOptions;
  private sources: Source[] = [];
  /** How many messages of one input this round takes. */
  private share = 0;
  private isFull = false;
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
    this.outputTopics = new OutputTopics(context);
  }

  begin(fetched: readonly Fetched[]): void {
    this.sources = [];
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
    for (let i = 0; i < count; i++) this.sources.push({ input, message: messages[i] });
    return count;
  }

  /** `hasAllTasks` says that no failed task is missing from the round. */
  async run(output: Output, hasAllTasks: boolean): Promise<void> {
    const { sources, budget } = this;
    this.sources = [];
    if (sources.length === 0) return;
    const startMs = performance.now();
    const firstSet = output.sets.length;
    const { labels, refused } = await runRound(sources, this.hostOf(sources, output), this.options).catch(
      async (error) => {
        await pause(budget.noteFailure(sources.length), this.context.signal);
        throw new PipelineError(describe(sources), error);
      },
    );
    budget.noteRound(sources.length, performance.now() - startMs, this.isFull);
    if (hasAllTasks) budget.noteRecovery();
    for (const label of labels) output.batchFor(label.idHash).label(label);
    for (const { source = madeUpBeside(sources), reasons } of refused)
      this.answerer.refuse(source.input, source.message, reasons, output);
    const predictions = sources.reduce((sum, { input }) => sum + Number(input.role !== 'labels'), 0);
    if (predictions > 0) this.rarities = raritiesOf(output.sets.slice(firstSet), predictions);
    await this.outputTopics.place(output.emitted);
  }

  private hostOf(sources: Source[], output: Output): RoundHost<Source, Label> {
    const { answerer } = this;
    const { decoder } = answerer;
    const nowMs = Date.now();
    const madeUp = madeUpBeside(sources);
    const timeOf = ({ timeMs }: IncomingMessage): number => Math.min(timeMs, nowMs);
    let hasHeaders = false;
    return {
      read: ({ input, message }, isFirst) => answerer.decode(input, message, isFirst ? output : undefined),
      predict(record, { input, message } = madeUp): Answer {
        const set = answerer.predict(record, input, message, timeOf(message), output);
        hasHeaders ||= output.setMessages.at(-1)?.headers !== undefined;
        return set;
      },
      readLabel: (record, { input, message } = madeUp) =>
        answerer.readLabel(record, input, message, timeOf(message)),
      write: (emitted, arrivals): void => {
        const { topic, key, value, headers } = encodeOutput(emitted);
        this.outputTopics.checkIsFree(topic);
        const id = hasHeaders && defaultKeyOf((emitted as OutputMessage).value);
        const source = id && arrivals.sourceOfPrediction(id);
        const passed = source && decoder.passedHeaders(source.message);
        output.emitted.push({
          topic,
          partition: 0,
          key,
          value,
          headers: passed ? { ...passed, ...headers } : headers,
        });
      },
    };
  }
}

/** Stands for the message of a record that an operator has made up. */
function madeUpBeside([{ input }]: Source[]): Source {
  return { input, message: { ...NO_MESSAGE, offset: -1, timeMs: Date.now() } };
}

function raritiesOf(sets: readonly Answer[], predictions: number): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { model } of sets) counts.set(model, (counts.get(model) ?? 0) + 1);
  return new Map([...counts].map(([model, count]) => [model, predictions / count]));
}

/** Names the first message of each input, which after a few failures is all that a round holds. */
function describe(sources: readonly Source[]): string {
  const firsts = sources.filter(({ input }, at) => input !== sources[at - 1]?.input);
  const places = firsts.map(({ input, message }) => `${input.topic}[${input.partition}]@${message.offset}`);
  const shown = places.slice(0, 6).join(', ') + (places.length > 6 ? ' and others' : '');
  return sources.length === 1 ? shown : `${sources.length} messages from ${shown}`;
}

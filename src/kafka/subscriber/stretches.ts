import type { Position } from '../client/types.js';
import { type Flow, type Sink, unplacedSinks } from './flow.js';

const STRETCHES_PER_DELAY = 1000;
/** A prediction that has had its value waits this share of `maxDelayMs`, in case a further one follows. */
const SETTLING_SHARE = 1 / 30;

/** Records that were emitted together, and are committed together. */
class Stretch {
  predictions = 0;
  readonly answers = new Map<Sink, number>();
  /** The flow's sequence at its last record. */
  end = 0;
  positions: Position[] = [];
  /** When it began or ended, or a value of it or of an earlier one last came. */
  quietSinceMs = performance.now();
}

/** Decides how far one source may commit. RxJS has no acknowledgements, so it goes by values and by time. */
export class Stretches {
  open = new Stretch();
  readonly #ended: Stretch[] = [];
  #through: Position[] = [];

  constructor(
    private readonly flow: Flow,
    private readonly maxDelayMs: number,
  ) {}

  /** Returns the positions before which nothing more is expected. */
  advance(delivered: Position[], earliestHeard: number, isLast: boolean): Position[] {
    const nowMs = performance.now();
    const ended = this.#ended;
    const isOld = nowMs - this.open.quietSinceMs >= this.maxDelayMs / STRETCHES_PER_DELAY;
    if (isLast || (isOld && ended.length < 2 * STRETCHES_PER_DELAY)) {
      ended.push(Object.assign(this.open, { positions: delivered, quietSinceMs: nowMs }));
      this.open = new Stretch();
    }
    // A queue that still gives up earlier predictions may hold the later ones too.
    for (const stretch of ended) if (stretch.end >= earliestHeard) stretch.quietSinceMs = nowMs;
    while (ended.length > 0 && nowMs - ended[0].quietSinceMs >= this.#waitMsOf(ended[0], isLast))
      this.#through = (ended.shift() as Stretch).positions;
    return this.#through;
  }

  #waitMsOf({ predictions, answers, end }: Stretch, isLast: boolean): number {
    const sinks = [...this.flow.sinks];
    const isAnswered = sinks.every(
      ([sink, { reached, isOneToOne }]) =>
        reached > 0 && isOneToOne && (answers.get(sink) ?? 0) === predictions,
    );
    if (isAnswered && sinks.length > 0 && unplacedSinks.size === 0)
      return isLast ? 0 : this.maxDelayMs * SETTLING_SHARE;
    // However long an operator is stalled or a buffer unfilled, what no later value has overtaken stays uncommitted.
    const reached = Math.max(...sinks.map(([, progress]) => progress.reached));
    const mayBeHeld = reached < end && (reached === 0 || sinks.some(([, { isDelaying }]) => isDelaying));
    return isLast || mayBeHeld ? Infinity : this.maxDelayMs;
  }
}

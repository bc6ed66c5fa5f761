import type { Position } from '../client/types.js';
import { type Flow, type Sink, unplacedSinks } from './flow.js';

const STRETCHES_PER_DELAY = 1000;

/** Records that were emitted together, and are committed together. */
export class Stretch {
  records = 0;
  predictions = 0;
  /** The flow's sequence at its last record. */
  end = 0;
  positions: Position[] = [];
  /** When it began or ended, or a value of it or of an earlier one last came. */
  quietSinceMs = performance.now();
  readonly #answers = new WeakMap<Sink, number>();

  noteAnswer(sink: Sink): void {
    this.#answers.set(sink, (this.#answers.get(sink) ?? 0) + 1);
  }

  isAnsweredAt(sink: Sink): boolean {
    return (this.#answers.get(sink) ?? 0) === this.predictions;
  }
}

/**
 * Decides how far one source may commit. RxJS has no acknowledgements, so a prediction is through once every sink has
 * had its value, or else once it has been quiet for `maxDelayMs`.
 */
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
    const { open } = this;
    const ended = this.#ended;
    if (open.records === 0) {
      if (ended.length > 0) ended[ended.length - 1].positions = delivered;
      else this.#through = delivered;
    } else if (isLast || nowMs - open.quietSinceMs >= this.maxDelayMs / STRETCHES_PER_DELAY) {
      ended.push(Object.assign(open, { positions: delivered, quietSinceMs: nowMs }));
      this.open = new Stretch();
    }
    // A queue that still gives up earlier predictions may hold the later ones too.
    for (let i = ended.length - 1; i >= 0 && ended[i].end >= earliestHeard; i--)
      ended[i].quietSinceMs = nowMs;
    while (ended.length > 0 && (this.#isAnswered(ended[0]) || (!isLast && this.#isDropped(ended[0], nowMs))))
      this.#through = (ended.shift() as Stretch).positions;
    if (ended.length > 2 * STRETCHES_PER_DELAY) {
      // Nothing has been committed for long. The next stretch stands for this one too.
      ended.shift();
      ended[0].predictions = Infinity;
    }
    return this.#through;
  }

  #isAnswered(stretch: Stretch): boolean {
    const sinks = [...this.flow.sinks];
    return (
      sinks.length > 0 &&
      unplacedSinks.size === 0 &&
      sinks.every(
        ([sink, { reached, isOneToOne }]) => reached > 0 && isOneToOne && stretch.isAnsweredAt(sink),
      )
    );
  }

  #isDropped({ quietSinceMs, end }: Stretch, nowMs: number): boolean {
    const { sinks, reached, isDelaying } = this.flow;
    // However long an operator is stalled or a buffer unfilled, what no later value has overtaken stays uncommitted.
    const mayBeHeld = sinks.size > 0 && reached < end && (isDelaying || reached === 0);
    return !mayBeHeld && nowMs - quietSinceMs >= this.maxDelayMs;
  }
}

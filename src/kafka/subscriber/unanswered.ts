import { partitionKey } from '../client/partitions.js';
import type { Headers, Position } from '../client/types.js';

/** An operator such as `bufferCount` may hold this many predictions without a sign. */
const MOST_BUFFERED = 100_000;

/** A prediction on its way from `fromKafka`. Its position is that of its message. */
export interface SentPrediction extends Position {
  id: string;
  model: unknown;
  headers: Headers | undefined;
  /** Counts the source's predictions. */
  sequence: number;
}

/**
 * The predictions that one source has emitted, and whose sets have not reached a sink. Their offsets may not be
 * committed. The hard part is to tell a prediction that was filtered out from one that an operator still holds.
 */
export class Unanswered {
  /** In the order sent. */
  readonly #waiting = new Set<SentPrediction>();
  readonly #byId = new Map<string, SentPrediction[]>();
  #inHand: SentPrediction | undefined;
  /** The last sent of those whose set has come. */
  #latestAnswered: SentPrediction | undefined;
  /** Values at a sink that carry no id of a waiting prediction, while none has carried one. */
  #anonymousAnswers = 0;
  #makesSeveral = false;
  /** The latest prediction that may be committed. A buffer that hides values will hold one of this. */
  #released: { sequence: number; id?: string } = { sequence: 0 };
  /** Set once a value has come for a prediction that was taken to be through. */
  lateId: string | undefined;
  /** Prompt while every set has come during its own prediction's emission. */
  #pace: 'unknown' | 'prompt' | 'deferred' = 'unknown';

  /** How many predictions no value has come for. */
  get unheardOf(): number {
    return Math.max(0, this.#waiting.size - this.#anonymousAnswers);
  }

  /** A value with this id may from now on be made from a new record. */
  noteRecord(id: string): void {
    if (id === this.#released.id) this.#released.id = undefined;
  }

  /** Runs `emit`, and keeps the prediction unless its set comes meanwhile. */
  send(prediction: SentPrediction, emit: () => void): void {
    this.#inHand = prediction;
    try {
      emit();
    } finally {
      if (this.#inHand) this.#keep(prediction);
      this.#inHand = undefined;
    }
  }

  /** Returns the prediction that a value at a sink was made from, if it is known. */
  answer(id: string, model: unknown): SentPrediction | undefined {
    const sameId = this.#byId.get(id);
    const inHand = this.#inHand?.id === id ? this.#inHand : undefined;
    const candidates = sameId && inHand ? [...sameId, inHand] : sameId;
    const prediction = candidates?.find((each) => each.model === model) ?? candidates?.[0] ?? inHand;
    if (!prediction) {
      if (this.#pace === 'unknown') this.#anonymousAnswers++;
      else this.#makesSeveral = true;
      if (id && id === this.#released.id) this.lateId = id;
      return undefined;
    }
    this.#anonymousAnswers = 0;
    if (prediction.sequence > (this.#latestAnswered?.sequence ?? 0)) this.#latestAnswered = prediction;
    if (prediction === inHand) {
      this.#inHand = undefined;
      if (this.#pace === 'unknown') this.#pace = 'prompt';
    } else {
      this.#forget(prediction);
      this.#pace = 'deferred';
    }
    return prediction;
  }

  /**
   * Call it only while no operator waits for anything. What is still unanswered was then dropped, or lies in a
   * buffer. A buffer gives up its oldest first, and a pipeline that has one is not prompt.
   */
  forgetDropped(): void {
    let surplus = Math.max(this.#anonymousAnswers, this.#waiting.size - MOST_BUFFERED);
    this.#anonymousAnswers = 0;
    for (const prediction of this.#waiting) {
      const isOvertaken = prediction.sequence < (this.#latestAnswered?.sequence ?? 0);
      if (surplus-- <= 0 && !isOvertaken && this.#pace !== 'prompt') return;
      this.#forget(prediction);
    }
  }

  /** Moves each position back to its partition's first prediction that a buffer may hold a value of. */
  limit(positions: readonly Position[]): Position[] {
    const limited = new Map(positions.map((position) => [partitionKey(position), { ...position }]));
    const latest = this.#latestAnswered;
    for (const prediction of latest && this.#mayBeSplit ? [latest, ...this.#waiting] : this.#waiting) {
      const position = limited.get(partitionKey(prediction));
      if (position) position.offset = Math.min(position.offset, prediction.offset);
    }
    return [...limited.values()];
  }

  /** From now on, no value may come for the predictions that `limit` lets through. */
  release(): void {
    const latest = this.#latestAnswered;
    if (latest && !this.#mayBeSplit && latest.sequence > this.#released.sequence)
      this.#released = { ...latest };
  }

  /** A buffer that fills between two values of the latest prediction gives up the first and keeps the second. */
  get #mayBeSplit(): boolean {
    return this.#makesSeveral && this.#pace === 'deferred';
  }

  #keep(prediction: SentPrediction): void {
    this.#waiting.add(prediction);
    const sameId = this.#byId.get(prediction.id);
    if (sameId) sameId.push(prediction);
    else this.#byId.set(prediction.id, [prediction]);
  }

  #forget(prediction: SentPrediction): void {
    this.#waiting.delete(prediction);
    const sameId = this.#byId.get(prediction.id) as SentPrediction[];
    if (sameId.length === 1) this.#byId.delete(prediction.id);
    else sameId.splice(sameId.indexOf(prediction), 1);
  }
}

/** An id as it will stand in the set. One that is not valid gets no set. */
export function idText(id: unknown): string {
  return typeof id === 'object' ? '' : String(id ?? '');
}

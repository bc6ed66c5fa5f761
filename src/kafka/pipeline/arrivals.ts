import { quote } from '../../records/read-fields.js';
import { hasPrediction, type UncheckedRecord } from '../../records/record-reader.js';
import type { Answer } from '../../tasks/task.js';
import { idText } from '../subscriber/flow.js';

/** Spreading a record copies this with its fields, and JSON leaves it out. */
const ARRIVAL = Symbol('arrival');

type Marked<Source> = UncheckedRecord & { [ARRIVAL]?: Arrival<Source> };

/** What `toSets` has made of one record. */
export interface Made {
  id: unknown;
  /** The prediction's model, or the label. */
  detail: unknown;
  isLabel: boolean;
  set: Answer | undefined;
}

/** One input message, and what the round has made of it. */
export class Arrival<Source> {
  isRead = false;
  reasons: string[] | undefined;
  #first: Made | undefined;
  #more: Map<unknown, Made[]> | undefined;

  constructor(
    /** Undefined for a record that an operator has made up. */
    readonly source: Source | undefined,
    readonly place: number,
    /** Begins its reasons, where no message can say which record it was. */
    private readonly title = '',
  ) {}

  /** Each branch of a pipeline subscribes to `toSets` anew, and a record must still count once. */
  find(id: unknown, detail: unknown, isLabel: boolean): Made | undefined {
    const isSame = (made: Made): boolean =>
      made.id === id && made.detail === detail && made.isLabel === isLabel;
    return this.#first && (isSame(this.#first) ? this.#first : this.#more?.get(id)?.find(isSame));
  }

  keep(made: Made): void {
    if (!this.#first) {
      this.#first = made;
      return;
    }
    this.#more ??= new Map();
    this.#more.set(made.id, [...(this.#more.get(made.id) ?? []), made]);
  }

  refuse(reason: string): void {
    this.reasons ??= [];
    if (!this.reasons.includes(this.title + reason)) this.reasons.push(this.title + reason);
  }
}

/** Traces what comes out of users' operators to its message: by a mark on the record, or else by its id. */
export class Arrivals<Source> {
  readonly all: Arrival<Source>[];
  /** Few pipelines need the index, so what is read joins it only when it is asked. */
  readonly #unindexed: { id: unknown; isPrediction: boolean; arrival: Arrival<Source> }[] = [];
  readonly #byId = new Map<string, Arrival<Source>[]>();

  constructor(sources: readonly Source[]) {
    this.all = sources.map((source, place) => new Arrival(source, place));
  }

  mark(record: Marked<Source>, arrival: Arrival<Source>): void {
    record[ARRIVAL] = arrival;
    if (!arrival.isRead)
      this.#unindexed.push({ id: record.id, isPrediction: hasPrediction(record), arrival });
  }

  /** `turns` tells unmarked records of one id apart, by their order in one subscription. */
  of(record: Marked<Source>, turns?: Map<string, number>): Arrival<Source> {
    const marked = record?.[ARRIVAL];
    // A cache may give back a record of an earlier round.
    if (marked && this.all[marked.place] === marked) return marked;
    const isLabel = record?.label !== undefined || record?.retract !== undefined;
    const key = keyOf(record?.id, !isLabel || hasPrediction(record));
    const turn = turns?.get(key) ?? 0;
    turns?.set(key, turn + 1);
    const known = this.#withKey(key);
    if (known[turn]) return known[turn];
    const source = known[0]?.source;
    const arrival = new Arrival(
      source,
      this.all.length,
      source ? '' : `the pipeline's record ${quote(record?.id)}: `,
    );
    this.all.push(arrival);
    this.#add(key, arrival);
    return arrival;
  }

  sourceOfPrediction(id: string): Source | undefined {
    return this.#withKey(keyOf(id, true))[0]?.source;
  }

  #withKey(key: string): readonly Arrival<Source>[] {
    for (const { id, isPrediction, arrival } of this.#unindexed) this.#add(keyOf(id, isPrediction), arrival);
    this.#unindexed.length = 0;
    return this.#byId.get(key) ?? [];
  }

  #add(key: string, arrival: Arrival<Source>): void {
    if (!this.#byId.get(key)?.push(arrival)) this.#byId.set(key, [arrival]);
  }
}

function keyOf(id: unknown, isPrediction: boolean): string {
  return `${isPrediction ? 'p' : 'l'}${idText(id)}`;
}

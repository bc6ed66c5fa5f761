import { idText, quote } from '../../records/read-fields.js';
import { hasLabel, hasPrediction, type UncheckedRecord } from '../../records/record-reader.js';
import type { Answer } from '../../tasks/task.js';

/** Spreading a record copies this with its fields, and JSON leaves it out. */
const ARRIVAL = Symbol('arrival');

type Marked = UncheckedRecord & { [ARRIVAL]?: Arrival };

/** What `toSets` has made of a record: its set, or true for a label. */
type Made = Answer | true;

/** One input record, and what the round has made of it. */
export class Arrival {
  /** Its place among the round's labels, or -1. */
  labelRank = -1;
  /** Nearly every record is answered once, under its own id, and that needs no further object. */
  private detail: unknown = undefined;
  private made: Made | undefined = undefined;
  private more: Map<unknown, { detail: unknown; made: Made }[]> | undefined = undefined;

  constructor(
    /** Among the round's records. */
    readonly index: number,
    /** Its message's place in the round. Undefined for a record that an operator has made up. */
    readonly message: number | undefined,
    readonly id: unknown,
    readonly isPrediction: boolean,
  ) {}

  /**
   * Each branch of a pipeline subscribes to `toSets` anew, and a record must still count once. The detail is a
   * prediction's model, or the label.
   */
  find(id: unknown, detail: unknown, isLabel: boolean): Made | undefined {
    if (this.made === undefined && this.more === undefined) return undefined;
    const kept = id === this.id && this.made ? [{ detail: this.detail, made: this.made }] : [];
    return [...kept, ...(this.more?.get(id) ?? [])].find(
      (each) => each.detail === detail && (each.made === true) === isLabel,
    )?.made;
  }

  keep(id: unknown, detail: unknown, made: Made): void {
    if (this.made === undefined && id === this.id) {
      this.detail = detail;
      this.made = made;
      return;
    }
    this.more ??= new Map();
    this.more.set(id, [...(this.more.get(id) ?? []), { detail, made }]);
  }
}

/** Traces what comes out of users' operators to its input: by a mark on the record, or else by its id. */
export class Arrivals {
  /** The reasons for which each message is refused. Those of a record that was made up stand under its Arrival. */
  readonly refusals = new Map<number | Arrival, Set<string>>();
  private readonly all: Arrival[] = [];
  /** For each message that has been read, the index of its first record. */
  private readonly starts: number[] = [];
  private labelCount = 0;
  /** Few pipelines need it, so it is filled only when asked. */
  private readonly byId = new Map<string, Arrival[]>();
  private indexedCount = 0;

  isRead(message: number): boolean {
    return message < this.starts.length;
  }

  /** Messages are first read in their order. */
  mark(records: readonly Marked[], message: number): void {
    const { all, starts } = this;
    const isFirst = !this.isRead(message);
    if (isFirst) starts.push(all.length);
    for (let row = 0; row < records.length; row++) {
      const record = records[row];
      if (isFirst) {
        const arrival = new Arrival(all.length, message, record.id, hasPrediction(record));
        if (hasLabel(record)) arrival.labelRank = this.labelCount++;
        all.push(arrival);
      }
      record[ARRIVAL] = all[starts[message] + row];
    }
  }

  /** `turns` tells unmarked records of one id apart, by their order in one subscription. */
  of(record: Marked, turns?: Map<string, number>): Arrival {
    const marked = record?.[ARRIVAL];
    // A cache may give back a record of an earlier round.
    if (marked && this.all[marked.index] === marked) return marked;
    const isPrediction = !record || hasPrediction(record) || !hasLabel(record);
    const key = keyOf(record?.id, isPrediction);
    const turn = turns?.get(key) ?? 0;
    turns?.set(key, turn + 1);
    const known = this.withKey(key);
    if (known[turn]) return known[turn];
    const arrival = new Arrival(this.all.length, known[0]?.message, record?.id, isPrediction);
    this.all.push(arrival);
    return arrival;
  }

  messageOfPrediction(id: string): number | undefined {
    return this.withKey(keyOf(id, true))[0]?.message;
  }

  refuse(what: number | Arrival, reason: string): void {
    const key = typeof what === 'number' ? what : (what.message ?? what);
    const title = typeof key === 'number' ? '' : `the pipeline's record ${quote(key.id)}: `;
    this.refusals.set(key, (this.refusals.get(key) ?? new Set<string>()).add(title + reason));
  }

  private withKey(key: string): readonly Arrival[] {
    while (this.indexedCount < this.all.length) {
      const arrival = this.all[this.indexedCount++];
      const own = keyOf(arrival.id, arrival.isPrediction);
      if (!this.byId.get(own)?.push(arrival)) this.byId.set(own, [arrival]);
    }
    return this.byId.get(key) ?? [];
  }
}

function keyOf(id: unknown, isPrediction: boolean): string {
  return `${isPrediction ? 'p' : 'l'}${idText(id)}`;
}

import { ConfigError } from '../../errors.js';
import { LIMITS } from '../../limits.js';
import type { UncheckedRecord } from '../../records/record-reader.js';
import type { FileLine, InputRecord } from '../../records/records.js';
import { addRecord, emptyBatch } from '../files/batch.js';
import type { FileOptions } from '../options.js';
import type { RecordBatch } from '../types.js';

/** The unit of a number that is taken for epoch milliseconds, by the span in which its dates would then fall. */
const OTHER_UNITS: [from: number, to: number, name: string][] = [
  [1e4, 1e5, "a spreadsheet's day numbers"],
  [1e8, 1e10, 'seconds'],
  [0, Date.UTC(1971, 0), 'counts of a longer unit'],
  [1e14, 1e17, 'microseconds'],
  [1e17, Infinity, 'nanoseconds'],
];

/** In a longer unit nothing would ever expire, and in a shorter one no time would be believed. */
export function checkTimeUnit(name: string, times: readonly unknown[], options: FileOptions): void {
  const given = times.filter((time) => time != null);
  const unitOf = (time: unknown): string | undefined =>
    OTHER_UNITS.find(([from, to]) => typeof time === 'number' && time >= from && time < to)?.[2];
  if (given.length === 0 || !given.every(unitOf)) return;
  throw new ConfigError(
    `${name}: times such as ${given.at(-1)} look like ${unitOf(given.at(-1))}. Save them as epoch milliseconds or ` +
      `ISO 8601 dates. To do without times, ${withoutTimes(options)}`,
  );
}

export function withoutTimes({ timeColumn, timeFrom }: FileOptions): string {
  if (timeFrom || timeColumn.length > 0) return `leave out ${timeFrom ? '--time-from' : '--time-column'}`;
  return 'use --ignore-columns time';
}

const BATCH_LABELS = 10_000;

/** Holds the timed labels of a second file, and gives them out in order of time. Columns take half the memory of objects. */
export class LabelSchedule {
  private readonly ids: unknown[] = [];
  /** Undefined for a retraction. */
  private readonly labels: unknown[] = [];
  private readonly sampleRates: unknown[] = [];
  private readonly timesMs: number[] = [];
  private readonly lines: number[] = [];
  private order: Uint32Array | undefined;
  private next = 0;

  get isEmpty(): boolean {
    return this.next === this.ids.length;
  }

  add({ id, label, sampleRate, retract }: UncheckedRecord, line: number, timeMs: number): void {
    if (this.ids.length === LIMITS.timedLabels) {
      throw new ConfigError(
        `The labels file has more than the limit of ${LIMITS.timedLabels} labels with a time. ` +
          'Replay the files in parts with --state, or put the labels among the predictions in order of time.',
      );
    }
    this.ids.push(id);
    this.labels.push(retract === true ? undefined : label);
    this.sampleRates.push(sampleRate);
    this.timesMs.push(timeMs);
    this.lines.push(line);
  }

  /** Adds the labels up to this time to a batch, until that has `most` records. Of one time, the earlier line is first. */
  release(untilMs: number, batch: RecordBatch<FileLine>, most = Infinity): void {
    const { timesMs } = this;
    this.order ??= Uint32Array.from(timesMs.keys()).sort((a, b) => timesMs[a] - timesMs[b] || a - b);
    for (
      ;
      !this.isEmpty && timesMs[this.order[this.next]] <= untilMs && batch.records.length < most;
      this.next++
    ) {
      const at = this.order[this.next];
      const [id, label, time] = [this.ids[at], this.labels[at], timesMs[at]];
      const record =
        label === undefined
          ? { id, retract: true, time }
          : { id, label, sampleRate: this.sampleRates[at], time };
      addRecord(batch, { labelsLine: this.lines[at] }, record as InputRecord);
    }
  }

  *releaseAll(): Generator<RecordBatch<FileLine>> {
    while (!this.isEmpty) {
      const batch = emptyBatch<FileLine>();
      this.release(Infinity, batch, BATCH_LABELS);
      yield batch;
    }
  }
}

/**
 * The earliest time among a file's predictions from each one on. No label may take effect before that time has
 * reached it, or a prediction that stands out of order would be answered with labels from its own future.
 */
export class EarliestTimes {
  /** The predictions that are earlier than the one before, and than all such that follow. A sorted file has none. */
  private readonly dips: { place: number; timeMs: number }[] = [];
  private lastMs = -Infinity;
  private nextDip = 0;
  count = 0;

  add(timeMs: number): void {
    const { dips } = this;
    if (timeMs < this.lastMs) {
      while (dips.length > 0 && dips[dips.length - 1].timeMs >= timeMs) dips.pop();
      dips.push({ place: this.count, timeMs });
    }
    this.lastMs = timeMs;
    this.count++;
  }

  /** For the timed prediction at `place`, whose own time is `timeMs`. Places must be asked for in order. */
  from(place: number, timeMs: number): number {
    while (this.dips[this.nextDip]?.place <= place) this.nextDip++;
    return Math.min(timeMs, this.dips[this.nextDip]?.timeMs ?? Infinity);
  }
}

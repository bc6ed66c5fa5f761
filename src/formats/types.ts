import type { InputRecord } from '../records/records.js';

/** A Kafka message, or a line of a file, which has neither key nor headers. */
export interface RawMessage {
  value: Buffer | null;
  key?: Buffer | null;
  headers?: Readonly<Record<string, Buffer | Buffer[]>>;
  /** Why its bytes could not be fetched. */
  unreadable?: string;
}

/** What a source is known to hold. A file, or one topic used for both, is `mixed`. */
export type SourceRole = 'predictions' | 'labels' | 'mixed';

/** What a tombstone or the removal of a database row decodes to: no records, but told from other such messages. */
export const DELETION: InputRecord[] = Object.freeze([]) as never;

export interface MessageDecoder {
  /** Fetches the schemas that `decode` will need, waiting out a registry that is down. Both take the same `topic`. */
  prepare(messages: readonly RawMessage[], signal: AbortSignal, topic?: string): Promise<void>;
  /**
   * The records in one message: none if it is filtered out, several if it is a batch. Throws a RecordError
   * for bytes that cannot be read. The pipeline checks the records' values. The next call may write over their rows.
   */
  decode(message: RawMessage, role: SourceRole, topic?: string): InputRecord[];
  /** Those of the message's headers that travel on to its sets. */
  passedHeaders(message: RawMessage): Record<string, Buffer | Buffer[]> | undefined;
}

export interface LineRefusal<Line = number> {
  line: Line;
  reason: string;
}

/** Part of a file. `lines[i]` is where `records[i]` starts, counting from 1. */
export interface RecordBatch<Line = number> {
  records: InputRecord[];
  lines: Line[];
  refusals: LineRefusal<Line>[];
  /** How many lines were tombstones or removals of a database row. */
  deletions?: number;
  /** Present once a row has been given an id by its position. */
  numbering?: Numbering;
  /** For a table's first records, the cells that are no part of them, by heading. */
  unread?: Record<string, unknown>[];
  /** The heading of a table's column of labels. */
  labelHeading?: string;
  /** The quoted headings of a table's unread columns, if it has no column of labels. */
  possibleLabelColumns?: string;
}

/** The rows of a file without ids, up to the end of a batch. */
export interface Numbering {
  rows: number;
  /** The first row that a blank line parts from the row before. */
  firstRowAfterBlank?: number;
}

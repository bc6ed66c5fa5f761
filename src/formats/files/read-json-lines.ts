import { RecordError } from '../../errors.js';
import type { InputRecord } from '../../pipeline/records.js';
import { parseJsonExactly } from '../json.js';
import { respellLabel, respellLabelFor } from '../labels.js';
import { createMappedReader } from '../mapping/mapped-records.js';
import { needsMapping } from '../mapping/mapping.js';
import { readNativeRecord } from '../native-record.js';
import type { FileOptions } from '../options.js';
import type { RecordBatch, SourceRole } from '../types.js';
import { addRecord, addRefusal, emptyBatch, rowId } from './batch.js';
import type { Line } from './read-lines.js';

export async function* readJsonLines(
  batchesOfLines: AsyncIterable<Line[]>,
  options: FileOptions,
  role: SourceRole,
): AsyncGenerator<RecordBatch> {
  const { classes } = options;
  const readMapped = needsMapping(options) ? createMappedReader(options) : undefined;
  let line = 0;
  let row = 0;

  function add(batch: RecordBatch, record: InputRecord): void {
    if ('label' in record) {
      const hasProbs = 'probs' in record;
      record.label = hasProbs
        ? respellLabelFor(record.label, record, classes)
        : respellLabel(record.label, classes);
      if (hasProbs || role === 'labels') record.id ??= rowId(row);
    }
    addRecord(batch, line, record);
  }

  function read(batch: RecordBatch, text: Line): void {
    if (typeof text !== 'string') throw new RecordError(text.reason);
    if (!readMapped) {
      add(batch, readNativeRecord(text, role, options));
      return;
    }
    const scope = { value: parseJsonExactly(text), key: undefined, headers: {}, classes };
    for (const record of readMapped(scope, role, rowId(row))) add(batch, record);
  }

  for await (const lines of batchesOfLines) {
    const batch = emptyBatch();
    for (const text of lines) {
      line++;
      if (typeof text === 'string' && text[0] !== '{' && text.trim() === '') continue;
      row++;
      try {
        read(batch, text);
      } catch (error) {
        addRefusal(batch, line, row === 1 ? withFormatHint(error, text) : error);
      }
    }
    yield batch;
  }
}

/** A first line that cannot be read often means that the whole file is something else. */
function withFormatHint(error: unknown, text: Line): unknown {
  if (!(error instanceof RecordError && error.cause instanceof SyntaxError) || typeof text !== 'string')
    return error;
  const hint = /^\s*[[{]/.test(text)
    ? 'each record must be one JSON object on one line'
    : 'for a table, use --format csv';
  return new RecordError(`${error.message}; ${hint}`);
}

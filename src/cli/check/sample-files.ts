import { respellLabelFor } from '../../formats/labels.js';
import type { FileOptions } from '../../formats/options.js';
import { readRecordFile } from '../../formats/read-file.js';
import type { SourceRole } from '../../formats/types.js';
import type { InputRecord, PredictionRecord } from '../../pipeline/records.js';
import type { Inspection } from './inspection.js';

/** Inspects the first `sample` records of a file, and of its file of labels. */
export async function sampleFiles(
  inspection: Inspection,
  path: string,
  options: FileOptions & { sample: number; labels?: string },
): Promise<void> {
  let firstPrediction: PredictionRecord | undefined;

  /** As in `replay`, a second file's labels are spelt as the first prediction spells its classes. */
  function prepare(record: InputRecord, role: SourceRole): InputRecord {
    if ('probs' in record) firstPrediction ??= record;
    else if (role === 'labels' && firstPrediction) {
      record.label = respellLabelFor(record.label, firstPrediction, options.classes);
    }
    return record;
  }

  async function sample(file: string, role: SourceRole): Promise<void> {
    const source = inspection.addSource(file);
    let count = 0;
    for await (const { records, lines, refusals } of readRecordFile(file, options, { role })) {
      const entries = [...records.map((record, index) => ({ line: lines[index], record })), ...refusals];
      for (const entry of entries.sort((a, b) => a.line - b.line)) {
        source.isPartial = ++count > options.sample;
        if (source.isPartial) return;
        const place = `line ${entry.line}`;
        if ('reason' in entry) source.note('refused', place, () => entry.reason);
        else inspection.inspect(source, place, () => [prepare(entry.record, role)]);
      }
    }
  }

  await sample(path, 'mixed');
  if (options.labels) await sample(options.labels, 'labels');
}

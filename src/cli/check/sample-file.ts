import type { FileOptions } from '../../formats/options.js';
import { readRecordFile } from '../../formats/read-file.js';
import type { SourceRole } from '../../formats/types.js';
import type { Inspection } from './inspection.js';

/** Inspects the first `sample` records of a file. */
export async function sampleFile(
  inspection: Inspection,
  path: string,
  role: SourceRole,
  options: FileOptions & { sample: number },
): Promise<void> {
  const source = inspection.addSource(path);
  let count = 0;
  for await (const { records, lines, refusals } of readRecordFile(path, options, { role })) {
    const entries = [...records.map((record, index) => ({ line: lines[index], record })), ...refusals];
    for (const entry of entries.sort((a, b) => a.line - b.line)) {
      source.isPartial = ++count > options.sample;
      if (source.isPartial) return;
      const place = `line ${entry.line}`;
      if ('reason' in entry) source.note('refused', place, () => entry.reason);
      else inspection.inspect(source, place, () => [entry.record]);
    }
  }
}

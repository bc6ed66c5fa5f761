import { isOfLabelsFile, lineNumberOf } from '../../../formats/inputs/file-line.js';
import { JUDGED_RECORDS } from '../../../formats/inputs/first-rows.js';
import { type InputOptions, readInputs } from '../../../formats/inputs/read-inputs.js';
import type { Inspection } from './inspection.js';

/** Inspects the first `sample` records of a file, and of its file of labels, as `replay` would read them. */
export async function sampleFiles(
  inspection: Inspection,
  path: string,
  options: InputOptions & { sample: number },
  warn: (message: string) => void,
): Promise<void> {
  const main = { source: inspection.addSource(path), count: 0 };
  const second = options.labels ? { source: inspection.addSource(options.labels), count: 0 } : main;
  // The inspection has its own say on how the labels fit.
  const batches = readInputs(path, options, { warn, onMisfit: () => {} });
  for await (const { records, lines, refusals, ...batch } of batches) {
    main.source.possibleLabelColumns ??= batch.possibleLabelColumns;
    const entries = [...records.map((record, index) => ({ line: lines[index], record })), ...refusals];
    for (const entry of entries.sort((a, b) => lineNumberOf(a.line) - lineNumberOf(b.line))) {
      const file = isOfLabelsFile(entry.line) ? second : main;
      file.source.isPartial = ++file.count > options.sample;
      if (file.source.isPartial) continue;
      const place = `line ${lineNumberOf(entry.line)}`;
      if ('reason' in entry) file.source.note('refused', place, () => entry.reason);
      else inspection.inspect(file.source, place, () => [entry.record]);
    }
    // However small the sample, a pipe is read as far as `replay` would judge it.
    if (main.count > Math.max(options.sample, JUDGED_RECORDS)) return;
  }
}

import { once } from 'node:events';
import type { EmbeddedPipeline } from '../../../embedded/embedded-pipeline.js';
import { readStored } from '../../../formats/files/read-bytes.js';
import { isOfLabelsFile, lineNumberOf } from '../../../formats/inputs/file-line.js';
import { canReadAgain } from '../../../formats/inputs/labels-file.js';
import { type InputOptions, readInputs } from '../../../formats/inputs/read-inputs.js';
import type { SetWriter } from '../../../formats/write-sets.js';
import type { Answer } from '../../../records/records.js';
import { FileRecogniser } from './numbered-files.js';
import type { Progress } from './progress.js';

export interface Feed {
  pipeline: EmbeddedPipeline;
  options: InputOptions & { state?: string; calibration?: string };
  writeSets: SetWriter;
  progress: Progress;
  signal: AbortSignal;
}

/** Reads no faster than stdout takes the sets. The signal ends it between batches, even on a silent pipe. */
export async function feedRecords(
  path: string,
  { pipeline, options, writeSets, progress, signal }: Feed,
): Promise<void> {
  let answered = 0;
  let labelHint: string | undefined;
  const onProgress = (bytesRead: number, totalBytes?: number): void =>
    progress.update(bytesRead, totalBytes, answered);
  const warn = (message: string): void => pipeline.warn(message);
  const { state, calibration } = options;
  const earlierPredictions = pipeline.calibrator.statistics.totals.predictions;
  const recogniser = state === undefined ? undefined : new FileRecogniser(pipeline.numberedFiles, options);
  let stored: AsyncGenerator<Buffer> | undefined;
  if (canReadAgain(path)) await recogniser?.readAll(untilAborted(readStored(path), signal));
  else stored = await recogniser?.readAhead(untilAborted(readStored(path, onProgress), signal));
  const idsAfter = recogniser?.idsAfter ?? earlierPredictions;
  let isNumbered = false;
  const mayBeEmpty = Boolean(calibration || earlierPredictions);
  if (options.labels) pipeline.clock.pause();
  const batches = readInputs(
    path,
    { ...options, idsAfter },
    { warn, onProgress, stored, isPart: state !== undefined, mayBeEmpty },
  );
  for await (const batch of untilAborted(batches, signal)) {
    const { records, lines, refusals, deletions } = batch;
    labelHint ??= batch.possibleLabelColumns;
    isNumbered ||= batch.numbering !== undefined;
    if (deletions) pipeline.countDeletions(deletions);
    const sets: Answer[] = [];
    const wallMs = Date.now();
    let refused = 0;
    const refuseBefore = (line: number): void => {
      for (; refused < refusals.length && lineNumberOf(refusals[refused].line) < line; refused++) {
        pipeline.refuse({ reason: refusals[refused].reason, origin: refusals[refused].line });
      }
    };
    for (let i = 0; i < records.length; i++) {
      const line = lines[i];
      if (!isOfLabelsFile(line)) refuseBefore(line);
      const set = pipeline.process(records[i], line, wallMs);
      if (set) sets.push(set);
    }
    refuseBefore(Infinity);
    answered += sets.length;
    if (!process.stdout.write(writeSets(sets))) await once(process.stdout, 'drain');
  }
  // A file that made no set leaves its ids to the next one.
  if (isNumbered && answered > 0) recogniser?.remember(idsAfter);
  if (signal.aborted) return;
  if (labelHint && !options.labels) {
    progress.say(`No column was read as labels. If they are in ${labelHint}, say so with --label-column.`);
  }
}

async function* untilAborted<Item>(items: AsyncIterator<Item>, signal: AbortSignal): AsyncGenerator<Item> {
  let onAbort = (): void => {};
  signal.addEventListener('abort', () => onAbort());
  while (!signal.aborted) {
    const next = await new Promise<IteratorResult<Item>>((resolve, reject) => {
      onAbort = (): void => resolve({ done: true, value: undefined });
      items.next().then(resolve, reject);
    });
    if (next.done) return;
    yield next.value;
  }
}

import * as z from 'zod';
import type { ClassifierOptions } from '../../embedded/rolling-conformal-classifier.js';
import { RollingConformalClassifier } from '../../embedded/rolling-conformal-classifier.js';
import { reasonOf } from '../../errors.js';
import { parseOptions } from '../../parse-options.js';
import { readPassFields } from '../../records/passed-fields.js';
import { checkIsRecord, type UncheckedRecord } from '../../records/record-reader.js';
import type {
  AnyRecord,
  CalibrationRow,
  ClassNames,
  InputRecord,
  NameIn,
  PredictionInterval,
  PredictionSet,
  RegressionRecord,
  RegressionRow,
} from '../../records/records.js';
import type { Answer } from '../../tasks/task.js';
import {
  type AnyPipeline,
  defaultKeyOf,
  encodeOutput,
  type OutputMessage,
  type Pipeline,
  roundShape,
} from './pipeline.js';
import { type RoundHost, runRound } from './run-round.js';

export interface TestPipelineOptions<Classes extends ClassNames = ClassNames>
  extends ClassifierOptions<Classes> {
  /** Held-out rows, so that sets are calibrated from the first. */
  calibration?: Iterable<CalibrationRow | RegressionRow>;
  /** Records in a round, 100 by default. A round's labels take effect when it ends. */
  roundSize?: number;
  roundTimeout?: string;
}

/** What the service would have written. */
export interface PipelineResult<Result extends object = PredictionSet> {
  sets: Result[];
  /** As they were emitted, each with its key. */
  messages: OutputMessage[];
  /** `record` is the input record, unless an operator made it up. */
  deadLetters: { record: AnyRecord | undefined; reason: string }[];
}

const testSchema = z.object({ ...roundShape, roundSize: z.int().min(1).default(100) });

/** With `task: 'regression'`, records are numbers and their answers are intervals. */
export function testPipeline<Item extends RegressionRecord = RegressionRecord>(
  pipeline: Pipeline<PredictionInterval, Item>,
  records: Iterable<NoInfer<Item>>,
  options: TestPipelineOptions & { task: 'regression' },
): Promise<PipelineResult<PredictionInterval>>;
/**
 * Runs a pipeline as `startService` would, in rounds, with no broker. It rejects where the service would try a round
 * again.
 *
 * @example
 * const { sets, messages, deadLetters } = await testPipeline(pipeline, records, { alpha: 0.1 });
 */
export function testPipeline<
  Classes extends ClassNames = ClassNames,
  Item extends AnyRecord = InputRecord,
  Result extends Answer = PredictionSet<NameIn<Classes>>,
>(
  pipeline: Pipeline<NoInfer<Result>, Item>,
  records: Iterable<NoInfer<Item>>,
  options?: TestPipelineOptions<Classes>,
): Promise<PipelineResult<NoInfer<Result>>>;
export async function testPipeline(
  pipeline: unknown,
  records: Iterable<AnyRecord>,
  options: TestPipelineOptions = {},
): Promise<PipelineResult<Answer>> {
  const { calibration = [], roundSize: _size, roundTimeout: _timeout, passFields, ...settings } = options;
  const { roundSize, roundTimeout } = parseOptions(testSchema, options);
  const round = {
    pipeline: pipeline as AnyPipeline,
    passFields: readPassFields(passFields),
    roundTimeout,
  };
  const classifier = new RollingConformalClassifier(settings).calibrate(
    calibration as Iterable<CalibrationRow>,
  );
  const result: PipelineResult<Answer> = { sets: [], messages: [], deadLetters: [] };
  classifier.refusals$.subscribe(({ record, reason }) =>
    result.deadLetters.push({ record: record as AnyRecord | undefined, reason }),
  );
  async function run(input: AnyRecord[]): Promise<void> {
    const recordOf = (message: number | undefined): AnyRecord | undefined => input[message ?? -1];
    const labels: { label: UncheckedRecord; record: AnyRecord | undefined }[] = [];
    const host: RoundHost<(typeof labels)[number]> = {
      messageCount: input.length,
      read(message): AnyRecord[] {
        checkIsRecord(input[message]);
        return [structuredClone(input[message])];
      },
      predict(record): Answer {
        const set = classifier.pipeline.predict(record, Date.now());
        result.sets.push(structuredClone(set));
        return set;
      },
      readLabel: (label, message) => ({ label: { ...label }, record: recordOf(message) }),
      takeLabel: (label) => labels.push(label),
      write(emitted): void {
        encodeOutput(emitted);
        const { key = defaultKeyOf((emitted as OutputMessage).value), ...message } = emitted as OutputMessage;
        result.messages.push({ ...message, key });
      },
      refuse: (message, reasons) =>
        result.deadLetters.push({ record: recordOf(message), reason: reasons.join('; ') }),
    };
    await runRound(host, round);
    for (const { label, record } of labels) {
      try {
        classifier.pipeline.observe(label, Date.now());
      } catch (error) {
        result.deadLetters.push({ record, reason: reasonOf(error) });
      }
    }
  }

  try {
    const all = [...records];
    for (let start = 0; start < all.length; start += roundSize)
      await run(all.slice(start, start + roundSize));
  } finally {
    await classifier.close();
  }
  return result;
}

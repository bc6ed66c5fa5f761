import { existsSync } from 'node:fs';
import * as z from 'zod';
import { summarize } from '../../calibrate/summarize.js';
import { EmbeddedPipeline } from '../../embedded/embedded-pipeline.js';
import { ConfigError } from '../../errors.js';
import { calibrationShape, readCalibrationFile } from '../../formats/inputs/calibration-file.js';
import { isOfLabelsFile, lineNumberOf } from '../../formats/inputs/file-line.js';
import { alphaWarning, NO_GROUPS_WARNING } from '../../formats/inputs/likely-mistakes.js';
import { labelsShape } from '../../formats/inputs/read-inputs.js';
import { fileShape, mappingShape, timeShape } from '../../formats/options.js';
import { createSetWriter } from '../../formats/write-sets.js';
import type { Run } from '../../monitor/frame.js';
import { pipelineShape } from '../../records/options.js';
import type { FileLine } from '../../records/records.js';
import { resolveSettings } from '../../records/settings.js';
import { digestOf } from '../../storage/warm-start-digest.js';
import { checkWritable } from '../check-writable.js';
import { defineCommand, EXIT, pick } from '../command.js';
import { statusOfSignal, statusOfStop } from '../interruption.js';
import { unusedByFiles } from '../unused-flags.js';
import { feedRecords } from './replay/feed.js';
import { Progress } from './replay/progress.js';
import { RefusalCauses } from './replay/refusal-causes.js';
import { describeTotals, nameInputs, writeReport } from './replay/report-file.js';

const file = z.string().min(1).optional();

export default defineCommand({
  name: 'replay',
  summary: 'Run the pipeline over a file. Sets go to stdout in input order, and all else to stderr.',
  examples: [
    'coverset replay stream.jsonl.gz --label-delay 100 --report report.html > sets.jsonl',
    'coverset replay predictions.csv --labels labels.csv --output-format csv > sets.csv',
    'cat today.jsonl | coverset replay - --state coverset.state',
  ],
  argument: { syntax: '<file>', description: 'JSON, CSV, TSV, Parquet or .npy; - reads stdin.' },
  shape: {
    ...labelsShape,
    labelDelay: z
      .int()
      .min(0)
      .default(0)
      .describe('Make each label take effect this many predictions later.'),
    report: file.describe('Write the figures to this file: charts if it ends in .html, or else JSON.'),
    state: file.describe('Resume from this file if it exists, and save to it at the end.'),
    outputFormat: z.enum(['jsonl', 'csv']).default('jsonl').describe('How to print the sets.'),
    ...calibrationShape,
    ...pipelineShape,
    ...fileShape,
    ...mappingShape,
    ...timeShape,
  },
  unused: (options, path = '-') => unusedByFiles(path, options),
  async run(options, path = '-', signal): Promise<number> {
    const { labels, calibration, report, state, labelDelay } = options;
    const inputs = [path, labels, calibration];
    if (inputs.filter((input) => input === '-').length > 1)
      throw new ConfigError('Only one file can be stdin (-).');
    if (report) checkWritable('--report', report, [...inputs, state]);
    if (state) checkWritable('--state', state, inputs);
    const settings = resolveSettings(pick(options, pipelineShape));
    const pipeline = new EmbeddedPipeline(settings, { labelDelay });
    pipeline.calibrator.statistics.keepsForgotten = true;
    const progress = new Progress();
    const causes = new RefusalCauses();
    const sayRefused = (source: string | undefined, line: number, reason: string): void => {
      causes.add(reason);
      progress.say(`${source === '-' ? 'stdin' : source}${line ? `, line ${line}` : ''}: ${reason}`);
    };
    pipeline.warn = (message) => progress.say(`Warning: ${message}`);
    const warning = alphaWarning(options.alpha);
    if (warning) pipeline.warn(warning);
    pipeline.refusals$.subscribe(({ reason, origin }) => {
      const line = (origin ?? 0) as FileLine;
      sayRefused(
        isOfLabelsFile(line) ? (labels ?? 'an earlier labels file') : path,
        lineNumberOf(line),
        reason,
      );
    });
    pipeline.alerts$.subscribe(({ kind, message, atLabel, endedAtLabel }) => {
      if (endedAtLabel === undefined) progress.say(`Alert (${kind}) at label ${atLabel}: ${message}`);
      else progress.say(`Alert (${kind}) ended at label ${endedAtLabel}`);
    });
    // Sets were lost, so the state must stay as it was, and the same input can be run again.
    const onOutputError = (error: NodeJS.ErrnoException): void => {
      const unwritten = [state, report].filter(Boolean);
      if (error.code !== 'EPIPE' || unwritten.length === 0) return;
      progress.stop();
      progress.say(`Stopped early, because stdout was closed. Not written: ${unwritten.join(', ')}`);
      process.exit(statusOfSignal('SIGPIPE'));
    };
    process.stdout.prependListener('error', onOutputError);

    try {
      if (state && existsSync(state)) pipeline.resume(state);
      if (calibration) {
        const onRefused = (line: number, reason: string): void => sayRefused(calibration, line, reason);
        const warmStart = await readCalibrationFile(calibration, options, settings, {
          onRefused,
          warn: pipeline.warn,
        });
        pipeline.offer(warmStart.toParts(digestOf(warmStart)));
      }
      const writeSets = createSetWriter(options.outputFormat, options);
      const { predictions: earlierPredictions, labelled: earlierLabels } =
        pipeline.calibrator.statistics.totals;
      await feedRecords(path, { pipeline, options, writeSets, progress, signal });
      // A closed pipe shows only once the last sets have been tried.
      await new Promise((resolve) => process.stdout.write('', () => setImmediate(resolve)));
      process.stdout.off('error', onOutputError);
      pipeline.finish({ goesOn: state !== undefined });
      progress.stop();
      const summary = summarize(pipeline.calibrator);
      const sawNoGroup = summary.labelled > 0 && summary.models.every(({ byGroup }) => byGroup.length === 0);
      if (options.by === 'group' && sawNoGroup) pipeline.warn(NO_GROUPS_WARNING);
      if (state) pipeline.save(state);
      const run: Run = {
        endedAtMs: Date.now(),
        inputs: nameInputs({ Predictions: path, Labels: labels, Calibration: calibration, State: state }),
        settings: { ...pick(options, pipelineShape), labelDelay },
        hasTimes: pipeline.clock.state.timed,
        stoppedEarly: signal.aborted,
        predictions: summary.predictions - earlierPredictions,
        refused: causes.total,
        refusalCauses: causes.commonest(3),
        earlier:
          earlierPredictions > 0 ? { predictions: earlierPredictions, labelled: earlierLabels } : undefined,
      };
      if (report) await writeReport(report, summary, run);
      progress.say(describeTotals(summary, run) + causes.describeCommonest());
      if (signal.aborted) return statusOfStop(signal);
      return causes.total > 0 ? EXIT.refused : EXIT.ok;
    } finally {
      progress.stop();
      await pipeline.close();
    }
  },
});

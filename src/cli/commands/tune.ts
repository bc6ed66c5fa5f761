import { writeFile } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';
import { stringify } from 'yaml';
import * as z from 'zod';
import { seedSchema } from '../../conformal/options.js';
import { type JoinedRows, LabelledRows } from '../../estimators/labelled-rows.js';
import { type TuneComparison, type TuneResult, tuneInSteps, tuneShape } from '../../estimators/tune.js';
import { forEachRecord } from '../../formats/inputs/each-record.js';
import { isOfLabelsFile, lineNumberOf } from '../../formats/inputs/file-line.js';
import { labelsShape } from '../../formats/inputs/read-inputs.js';
import { fileShape, mappingShape, timeShape } from '../../formats/options.js';
import { printable } from '../../printable.js';
import { pipelineShape } from '../../records/options.js';
import { rareClassesIn, SCORES_TO_LEAVE_POOL } from '../../records/rare-classes.js';
import { quote } from '../../records/read-fields.js';
import type { FileLine } from '../../records/records.js';
import { resolveSettings } from '../../records/settings.js';
import { checkWritable } from '../check-writable.js';
import { defineCommand, EXIT, pick } from '../command.js';
import { statusOfStop } from '../interruption.js';
import { unusedByFiles } from '../unused-flags.js';

// Tuning writes no sets, so it has none to pass fields to.
const { passFields: _passFields, ...readingShape } = mappingShape;

export default defineCommand({
  name: 'tune',
  summary: 'Compare the scores and settings on labelled rows, and pick the best for RAPS.',
  examples: [
    'coverset tune validation.jsonl',
    'coverset tune validation.csv --alpha 0.05 --objective evenness --report tuned.json',
    'coverset tune validation.jsonl > tuned.yaml',
  ],
  argument: { syntax: '<file>', description: 'Predictions with their labels, or - for stdin.' },
  shape: {
    ...tuneShape,
    seed: seedSchema.describe('Seeds the split and the draw of each row.'),
    classes: pipelineShape.classes,
    models: pipelineShape.models,
    model: z.string().min(1).optional().describe('The model to tune, if the file holds several.'),
    report: z.string().min(1).optional().describe('Write the result to this file, as JSON.'),
    ...labelsShape,
    ...fileShape,
    ...readingShape,
    ...timeShape,
  },
  unused: (options, file = '-') => unusedByFiles(file, { ...options, passFields: [] }),
  async run(options, file = '-', signal): Promise<number> {
    if (options.report) checkWritable('--report', options.report, [file, options.labels]);
    let refused = 0;
    const refuse = (line: FileLine, reason: string): void => {
      refused++;
      const source = isOfLabelsFile(line) ? options.labels : file;
      process.stderr.write(
        `${printable(`${source === '-' ? 'stdin' : source}, line ${lineNumberOf(line)}: ${reason}`)}\n`,
      );
    };
    const settings = resolveSettings({ classes: options.classes, models: options.models });
    const collected = new LabelledRows((model) => settings.forModel(model).classList, options.model);
    await forEachRecord(
      file,
      { ...options, passFields: [] },
      {
        use: (record, line) => collected.add(record, line),
        refuse,
        warn,
        signal,
      },
    );
    if (signal.aborted) return stopped(signal);
    const { rows, ...counts } = collected.join(refuse);
    warnOfLeftOut(counts);
    warnOfUnlisted(rows);

    // A model's own options come before the shared ones, as they do when its sets are made.
    const own = Object.entries(options.models ?? {}).find(([name]) => name === counts.model)?.[1];
    const { alpha = options.alpha, randomized = options.randomized, setRule = options.setRule } = own ?? {};
    const given = { alpha, randomized, setRule };
    const search = tuneInSteps(rows, {
      ...pick(options, tuneShape),
      ...given,
      alpha: [alpha].flat()[0],
      randomState: options.seed,
    });
    let step = search.next();
    for (; !step.done; step = search.next()) {
      await setImmediate();
      if (signal.aborted) return stopped(signal);
    }
    if (options.report) {
      await writeFile(options.report, `${JSON.stringify({ ...step.value, ...counts, refused }, null, 2)}\n`);
    }
    // Last, since a closed pipe ends the process.
    process.stdout.write(
      adviceOnRareClasses(rows) + describeResult(step.value, given, own ? counts.model : options.model),
    );
    return refused > 0 ? EXIT.refused : EXIT.ok;
  },
});

function warn(message: string): void {
  process.stderr.write(`Warning: ${printable(message)}\n`);
}

function stopped(signal: AbortSignal): number {
  process.stderr.write('Stopped before any settings were chosen.\n');
  return statusOfStop(signal);
}

function warnOfLeftOut({ unlabelled, conflicts }: Omit<JoinedRows, 'rows'>): void {
  if (unlabelled > 0) process.stderr.write(`Predictions left out for want of a label: ${unlabelled}\n`);
  if (conflicts > 0) {
    process.stderr.write(
      `Predictions that gave a known id other probabilities: ${conflicts}. Those ids are left out. Does an id name one event?\n`,
    );
  }
}

function warnOfUnlisted(rows: JoinedRows['rows']): void {
  const unlisted = rows.filter(({ column }) => column < 0);
  if (unlisted.length === 0) return;
  const example = printable(quote(unlisted[0].className));
  process.stderr.write(
    `Labels that name no listed class, such as ${example}, count as misses: ${unlisted.length}\n`,
  );
}

function adviceOnRareClasses(rows: JoinedRows['rows']): string {
  const labels = new Map<string, number>();
  for (const { className } of rows) labels.set(className, (labels.get(className) ?? 0) + 1);
  const rare = rareClassesIn([...labels.values()], rows[0].probs.length);
  if (rare === 0) return '';
  return `# ${rare} classes have under ${SCORES_TO_LEAVE_POOL} labels. To cover them too, add "by: class" and "rareClasses: pool".\n#\n`;
}

const fixed = (value: number, digits = 3): string => (Number.isNaN(value) ? '-' : value.toFixed(digits));

type Column<Row> = [heading: string, cell: (row: Row) => string];

const COMPARISON_COLUMNS: Column<TuneComparison>[] = [
  ['settings', (row) => row.name],
  ['score', (row) => row.score],
  ['lambda', (row) => (row.score === 'raps' ? `${row.lambda}` : '-')],
  ['kReg', (row) => (row.score === 'raps' ? `${row.kReg}` : '-')],
  ['temperature', (row) => `${row.temperature}`],
  ['coverage', (row) => fixed(row.coverage)],
  ['mean size', (row) => fixed(row.averageSetSize, 2)],
  ['single share', (row) => fixed(row.singleShare)],
  ['single error', (row) => fixed(row.singleError)],
  ['hardest fifth', (row) => fixed(row.hardestCoverage)],
  ['size violation', (row) => fixed(row.sizeStratifiedViolation)],
  ['confidence gap', (row) => fixed(row.confidenceGap)],
  ['class gap', (row) => fixed(row.classCoverageGap)],
];

const DECISION_COLUMNS: Column<TuneResult['decisions'][number]>[] = [
  ['--max-error', (row) => `${row.maxError}`],
  ['share decided', (row) => fixed(row.share)],
  ['error', (row) => fixed(row.error)],
];

function commentTable<Row>(columns: Column<Row>[], rows: Row[]): string[] {
  const padded = columns.map(([heading, cell]) => {
    const cells = [heading, ...rows.map(cell)];
    const width = Math.max(...cells.map((text) => text.length));
    return cells.map((text) => text.padStart(width));
  });
  return padded[0].map((_, line) => `# ${padded.map((cells) => cells[line]).join('  ')}`);
}

/** The tables are comments, so the whole output is a configuration file. */
function describeResult(
  { best, objective, rows, comparison, decisions }: TuneResult,
  { alpha, randomized, setRule }: { alpha: number | readonly number[]; randomized: boolean; setRule: string },
  model: string | undefined,
): string {
  const settings = { alpha, score: 'raps', ...best, randomized, setRule };
  return [
    `# Tuned for ${objective} on ${rows.tuning} rows, calibrated on ${rows.calibration} more, and measured on the other ${rows.test}.`,
    '#',
    ...commentTable(COMPARISON_COLUMNS, comparison),
    '#',
    '# "single" is the sets of one class, and "hardest fifth" is the coverage of the least confident fifth of the rows.',
    '# Decisions are the same under all these settings:',
    '#',
    ...commentTable(DECISION_COLUMNS, decisions),
    '',
    stringify(model === undefined ? settings : { models: { [model]: settings } }),
  ].join('\n');
}

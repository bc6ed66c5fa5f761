import { parquetWriteBuffer } from 'hyparquet-writer';
import { dump } from 'npyjs';
import { allJoined } from '../harness/files.js';
import { idOf } from '../harness/inputs.js';

/** One labelled prediction, ready to be written in any layout. */
export interface Event {
  id: string;
  number: number;
  probs: number[];
  label: string;
}

/** A line of a file: text as it is, and anything else as JSON. */
export type Layout = (event: Event) => unknown;

export interface Feature {
  name: string;
  flags?: string[];
  /** Coverset's own labelled records, unless given. */
  line?: Layout;
  header?: string;
  extension?: 'csv' | 'tsv' | 'jsonl.gz' | 'json' | 'parquet' | 'npy';
  /** For a format that is not made of lines. */
  whole?: (events: Event[]) => string | Uint8Array;
  /** A second file, of labels. */
  labelLine?: Layout;
  /** For features that are more than one replay of the file. Only the last command is timed. */
  commands?: (file: string, scratch: string, oneEvent: string) => string[][];
  /** What stderr must say. By default, that every event got a set and was labelled. */
  totals?: (events: number) => string | undefined;
}

export const CLASSES = Array.from({ length: 10 }, (_, column) => `c${column}`);

export const labelled: Layout = ({ id, probs, label }) => ({ id, probs, label });
const unlabelled: Layout = ({ id, probs }) => ({ id, probs });
const labelOnly: Layout = ({ id, label }) => ({ id, label });
const named = (probs: number[]): object => Object.fromEntries(CLASSES.map((name, at) => [name, probs[at]]));
const logOf = (prob: number): number => Number(Math.log(prob + 1e-30).toFixed(6));

const linesOf = (...records: unknown[]): string => records.map((record) => JSON.stringify(record)).join('\n');

/** One label in ten is replaced a thousand events later, and one in fifty is withdrawn. */
function amendmentsAfter({ number, label }: Event): object[] {
  const earlier = number - 1000;
  if (earlier < 0) return [];
  if (earlier % 10 === 0) return [{ id: idOf(earlier), label }];
  return earlier % 50 === 1 ? [{ id: idOf(earlier), retract: true }] : [];
}

const flagged = (...flags: string[]): Feature => ({ name: flags.join(' '), flags });

const table = (extension: 'csv' | 'tsv', separator: string): Feature => ({
  name: extension.toUpperCase(),
  extension,
  header: ['id', ...CLASSES, 'label'].join(separator),
  line: ({ id, probs, label }) => [id, ...probs, label].join(separator),
});

function toParquet(events: Event[]): Uint8Array {
  const columnData = [
    { name: 'id', data: events.map(({ id }) => id) },
    ...CLASSES.map((name, at) => ({
      name,
      data: events.map(({ probs }) => probs[at]),
      type: 'DOUBLE' as const,
    })),
    { name: 'label', data: events.map(({ label }) => label) },
  ];
  return new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: 10_000 }));
}

const START_MS = Date.UTC(2024, 0, 1);

const preset = (name: string, line: Layout, labelLine = labelOnly): Feature => ({
  ...flagged('--preset', name),
  line,
  labelLine,
});

const labelPreset = (name: string, labelLine: Layout): Feature => ({
  ...flagged('--label-preset', name),
  line: unlabelled,
  labelLine,
});

const report = (extension: string): Feature => ({
  name: `--report as ${extension}`,
  commands: (file, scratch) => [['replay', file, '--report', `${scratch}.${extension}`]],
});

export const FEATURES: Feature[] = [
  { name: 'replay' },
  flagged('--by', 'class'),
  {
    ...flagged('--by', 'group'),
    line: ({ id, probs, label, number }) => ({ id, probs, label, group: `g${number % 100}` }),
  },
  {
    name: 'weights (sampleRate)',
    line: ({ id, probs, label, number }) => ({ id, probs, label, sampleRate: (20 + (number % 80)) / 100 }),
  },
  flagged('--by', 'confidence'),
  flagged('--max-error', '0.05'),
  {
    name: 'labels skewed to the unsure',
    line: (event) =>
      (event.number % 5 === 0 || Math.max(...event.probs) < 0.7 ? labelled : unlabelled)(event),
    totals: (events) => `${events} sets`,
  },
  {
    name: 'corrections and retractions',
    line: (event) => linesOf(labelled(event), ...amendmentsAfter(event)),
    totals: (events) => `${events} sets`,
  },
  {
    name: 'two models on the same ids',
    line: ({ id, probs, label }) =>
      linesOf({ id, probs, model: 'a' }, { id, probs, model: 'b' }, { id, label }),
    totals: (events) => allJoined(2 * events),
  },
  {
    name: 'resume under another score',
    commands: (file, scratch, oneEvent) => [
      ['replay', file, '--state', scratch],
      ['replay', oneEvent, '--state', scratch, '--score', 'lac'],
    ],
    totals: (events) => `${events + 1} sets`,
  },
  flagged('--alpha', '0.1,0.05,0.01'),
  flagged('--explain'),
  flagged('--temperature', '1.5'),
  flagged('--label-delay', '1000'),
  { name: '--labels', line: unlabelled, labelLine: labelOnly },
  {
    name: '--labels with times, in no order',
    line: ({ id, probs, number }) => ({ id, probs, time: START_MS + number }),
    labelLine: ({ id, label, number }) => ({
      id,
      label,
      time: START_MS + number + ((number * 7919) % 10_000),
    }),
  },
  {
    name: '--calibration',
    commands: (file, _, oneEvent) => [['replay', oneEvent, '--calibration', file]],
    totals: () => '1 sets',
  },
  {
    name: 'save, with every prediction waiting',
    line: unlabelled,
    commands: (file, scratch) => [['replay', file, '--state', scratch]],
    totals: (events) => `${events} sets, 0 labelled`,
  },
  {
    name: 'resume that state, and save it again',
    line: unlabelled,
    commands: (file, scratch, oneEvent) =>
      [file, oneEvent].map((input) => ['replay', input, '--state', scratch]),
    totals: (events) => `${events + 1} sets, 0 labelled`,
  },
  report('json'),
  report('html'),
  { name: 'tune', commands: (file) => [['tune', file]], totals: () => undefined },
  flagged('--output-format', 'csv'),
  table('csv', ','),
  table('tsv', '\t'),
  { name: 'Parquet', extension: 'parquet', whole: toParquet },
  {
    name: '.npy',
    extension: 'npy',
    whole: (events) =>
      new Uint8Array(
        dump(Float64Array.from(events.flatMap(({ probs }) => probs)), [events.length, CLASSES.length]),
      ),
    labelLine: ({ label }) => ({ label }),
  },
  { name: 'one JSON array', extension: 'json', whole: (events) => JSON.stringify(events.map(labelled)) },
  { name: 'flat JSON', line: ({ id, probs, label }) => ({ id, ...named(probs), label }) },
  { name: 'JSON with NaN', line: (event) => JSON.stringify(labelled(event)).replace('{', '{"age":NaN,') },
  { name: 'gzip', extension: 'jsonl.gz' },
  { name: 'named probabilities', line: ({ id, probs, label }) => ({ id, probs: named(probs), label }) },
  {
    name: 'base64 of float32',
    line: ({ id, probs, label }) => ({
      id,
      probs: Buffer.from(Float32Array.from(probs).buffer).toString('base64'),
      label,
    }),
  },
  {
    ...flagged('--scale', 'logits'),
    line: ({ id, probs, label }) => ({ id, probs: probs.map(logOf), label }),
  },
  {
    ...flagged('--probs-from', 'value.output.p'),
    line: ({ id, probs, label }) => ({ id, output: { p: probs }, label }),
  },
  preset('open-inference', ({ id, probs }) => ({
    id,
    model_name: 'triage',
    outputs: [{ name: 'predict_proba', datatype: 'FP32', shape: [1, probs.length], data: probs }],
  })),
  preset('seldon-v1', ({ id, probs }) => ({
    meta: { puid: id },
    data: { names: CLASSES, ndarray: [probs] },
  })),
  preset('tf-serving', ({ id, probs }) => ({ id, predictions: [probs] })),
  preset('huggingface', ({ id, probs }) => ({ id, labels: CLASSES, scores: probs })),
  preset(
    'torchserve',
    ({ probs }) => named(probs),
    ({ number, label }) => ({ id: `row-${number + 1}`, label }),
  ),
  preset('vertex', ({ id, probs }) => ({ id, predictions: [{ displayNames: CLASSES, confidences: probs }] })),
  preset('sagemaker', ({ id, probs }) => ({
    eventMetadata: { inferenceId: id },
    captureData: { endpointOutput: { encoding: 'CSV', data: probs.join() } },
  })),
  preset('logprobs', ({ id, probs }) => {
    const tokens = CLASSES.map((token, at) => ({ token, logprob: logOf(probs[at]) }));
    return { id, choices: [{ logprobs: { content: [{ top_logprobs: tokens }] } }] };
  }),
  labelPreset('debezium', ({ id, label }) => ({ op: 'c', after: { prediction_id: id, label } })),
  labelPreset('label-studio', ({ id, label }) => ({
    task: { data: { prediction_id: id } },
    annotation: { result: [{ value: { choices: [label] } }] },
  })),
  labelPreset('sagemaker', ({ id, label }) => ({
    eventMetadata: { eventId: id },
    groundTruthData: { encoding: 'CSV', data: label },
  })),
  labelPreset('seldon-v1', ({ id, label }) => ({
    response: { meta: { puid: id } },
    truth: { data: { ndarray: [[label]] } },
  })),
];

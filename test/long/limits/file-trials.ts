import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { parquetWriteFile } from 'hyparquet-writer';
import { LIMITS } from '../../../src/limits.js';
import type { Check } from '../support/checks.js';
import { BUILT, ROOT } from '../support/instance.js';
import { underCaps } from './caps.js';
import { json, labelledRow, paddedRow, row, times, writeLines, writeNpyByColumn } from './inputs.js';

/** A Parquet page's header counts towards its row group. */
const PAGE_HEADER_ROWS = 8;
const LABELS_TO_ESTABLISH = 20;

export interface FileTrial {
  limit: keyof typeof LIMITS;
  what: string;
  /** Writes input that is `over` past the limit, and returns the command line that reads it. */
  prepare(over: 0 | 1, file: (name: string) => string): string[];
  /** How many sets come out at the limit, and past it. */
  sets?: [number, number];
}

/** Replays one line between two good ones. */
const between = (file, line: string) => [
  'replay',
  writeLines(file('in.jsonl'), [row('before'), line, row('after')]),
];

const tagged = (file, label: string[]) => [
  ...between(file, json({ id: 'before', label })),
  ...['--task', 'multi-label', '--classes', 'tag 0,tag 1'],
];

function writeParquet(filename: string, columns: number, rows: number, valueAt: (index: number) => number) {
  const data = Float64Array.from({ length: rows }, (_, index) => valueAt(index));
  const columnData = [
    ...times(columns, (index) => ({
      name: `p_${index}`,
      data,
      type: 'DOUBLE' as const,
      nullable: false,
      encoding: 'PLAIN' as const,
    })),
  ];
  parquetWriteFile({ filename, columnData, rowGroupSize: rows, pageSize: 2 ** 30, statistics: false });
  return filename;
}

export const FILE_TRIALS: FileTrial[] = [
  {
    limit: 'recordBytes',
    what: 'a line',
    prepare: (over, file) => between(file, paddedRow('long', LIMITS.recordBytes + over)),
    sets: [3, 2],
  },
  {
    limit: 'nesting',
    what: 'a record',
    prepare(over, file) {
      const depth = LIMITS.nesting - 1 + over;
      return between(file, row('deep', { extra: JSON.parse('['.repeat(depth) + ']'.repeat(depth)) }));
    },
    sets: [3, 2],
  },
  {
    limit: 'skippedLineBytes',
    what: 'a line',
    // The reader looks at the length once for each chunk of the file.
    prepare: (over, file) => between(file, 'x'.repeat(LIMITS.skippedLineBytes + over * 2 ** 21)),
    sets: [2, 1],
  },
  {
    limit: 'gzipRatio',
    what: 'a file',
    prepare(over, file) {
      const member = gzipSync(`${row('same').padEnd(2 ** 20 - 1)}\n`);
      // A file name in the header makes the member as large as the ratio asks.
      const bytes = over ? 2 ** 20 / (LIMITS.gzipRatio * 1.05) : 2 ** 20 / (LIMITS.gzipRatio * 0.95);
      const name = Buffer.from(`${'n'.repeat(bytes - member.length)}\0`);
      const named = Buffer.concat([member.subarray(0, 10), name, member.subarray(10)]).fill(8, 3, 4);
      writeFileSync(file('in.jsonl.gz'), Buffer.concat(Array(2000).fill(named)));
      return ['replay', file('in.jsonl.gz')];
    },
  },
  {
    limit: 'blockBytes',
    what: 'a NumPy array',
    prepare: (over, file) => [
      'check',
      writeNpyByColumn(file('in.npy'), LIMITS.blockBytes / 4096 + over, 1024),
    ],
  },
  {
    limit: 'blockBytes',
    what: 'a Parquet row group',
    prepare: (over, file) => [
      'check',
      writeParquet(
        file('in.parquet'),
        128,
        LIMITS.blockBytes / 8 / 128 + (over ? 1 : -PAGE_HEADER_ROWS),
        () => 1 / 128,
      ),
    ],
  },
  {
    limit: 'pageBytes',
    what: 'a Parquet page',
    prepare: (over, file) => [
      'check',
      writeParquet(file('in.parquet'), 2, LIMITS.pageBytes / 8 + over, () => 0.5),
    ],
  },
  {
    limit: 'timedLabels',
    what: 'a file of labels',
    prepare(over, file) {
      const label = (index) => json({ id: `e${index}`, label: 0, time: 1.7e12 + ((index * 7919) % 1e6) });
      const labels = writeLines(file('labels.jsonl'), times(LIMITS.timedLabels + over, label));
      return ['replay', writeLines(file('in.jsonl'), [row('e0', { time: 1.7e12 })]), '--labels', labels];
    },
  },
  {
    limit: 'classes',
    what: 'a row',
    prepare(over, file) {
      const probs = Array(LIMITS.classes + over).fill(1 / (LIMITS.classes + over));
      return between(file, json({ id: 'wide', model: 'wide', probs, label: 7 }));
    },
    sets: [3, 2],
  },
  ...['id', 'model', 'group'].map(
    (field): FileTrial => ({
      limit: 'nameLength',
      what: `the ${field}`,
      prepare: (over, file) => between(file, row('named', { [field]: 'é'.repeat(LIMITS.nameLength + over) })),
      sets: [3, 2],
    }),
  ),
  {
    limit: 'nameLength',
    what: 'a class',
    prepare: (over, file) =>
      between(
        file,
        row('named', { model: 'named', probs: { a: 0.5, ['é'.repeat(LIMITS.nameLength + over)]: 0.5 } }),
      ),
    sets: [3, 2],
  },
  ...(
    [
      ['models', 'model', []],
      ['windowsPerModel', 'group', ['--by', 'group']],
    ] as const
  ).map(([limit, field, flags]): FileTrial => {
    const count = LIMITS[limit] * LABELS_TO_ESTABLISH;
    const calibrating = (index) => labelledRow(index, { [field]: `name-${index % LIMITS[limit]}` });
    return {
      limit,
      what: `calibrated ${field}s`,
      prepare: (over, file) => [
        'replay',
        writeLines(file('in.jsonl'), times(count, calibrating), [
          row('last', { [field]: over ? 'new' : 'name-0' }),
        ]),
        ...flags,
      ],
      sets: [count + 1, count],
    };
  }),
  {
    limit: 'window',
    what: 'a full window',
    prepare: (over, file) => [
      'replay',
      writeLines(file('in.jsonl'), times(over ? 1 : LIMITS.window + 1000, labelledRow)),
      `--window=${LIMITS.window + over}`,
    ],
    sets: [LIMITS.window + 1000, 0],
  },
  {
    limit: 'alphas',
    what: 'the option',
    prepare: (over, file) => [
      'replay',
      writeLines(file('in.jsonl'), times(10_000, labelledRow)),
      `--alpha=${[...times(LIMITS.alphas + over, (index) => (index + 1) / 100)]}`,
    ],
    sets: [10_000, 0],
  },
  {
    limit: 'trueTags',
    what: 'a label',
    prepare: (over, file) => tagged(file, [...times(LIMITS.trueTags + over, (index) => `tag ${index}`)]),
    sets: [2, 2],
  },
  {
    limit: 'trueTagCharacters',
    what: 'a label',
    prepare: (over, file) =>
      tagged(file, [
        ...times(LIMITS.trueTagCharacters / 100, (index) =>
          `tag ${index}`.padEnd(index ? 100 : 100 + over, '.'),
        ),
      ]),
    sets: [2, 2],
  },
  {
    limit: 'smallestSampleRate',
    what: 'a label',
    prepare: (over, file) =>
      between(
        file,
        json({ id: 'before', label: 0, sampleRate: LIMITS.smallestSampleRate * (over ? 0.999 : 1) }),
      ),
    sets: [2, 2],
  },
];

/** At the limit nothing is refused for it. Past it, the refusal names it. Neither crashes. */
export async function runFileTrial(trial: FileTrial, over: 0 | 1): Promise<Check> {
  const folder = mkdtempSync(join(tmpdir(), 'coverset-limits-'));
  try {
    const args = trial.prepare(over, (name) => join(folder, name));
    const child = spawn(process.execPath, [...BUILT, ...args], {
      cwd: ROOT,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const stopWatching = underCaps(child);
    let [lines, said] = [0, ''];
    const listen = (chunk) => {
      said += chunk;
    };
    child.stderr.on('data', listen);
    child.stdout.on('data', (chunk: Buffer) => {
      if (args[0] === 'check') listen(chunk);
      for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
    });
    const [status] = await once(child, 'close');
    const usage = stopWatching();
    const namesLimit = new RegExp(`(limit (of|is)|from|at most|<=) ?${LIMITS[trial.limit]}\\b`).test(said);
    // A line at this limit is still too long to be a record.
    const isAnyRefused = over === 1 || trial.limit === 'skippedLineBytes';
    const holds =
      usage.isWithinCaps &&
      (isAnyRefused ? status > 0 : status === 0) &&
      namesLimit === (over === 1) &&
      lines === (trial.sets?.[over] ?? lines) &&
      !/^\s+at .*:\d+/m.test(said);
    const details = holds ? '' : `, status ${status}, ${lines} lines, and it said:\n${said.slice(-600)}`;
    return {
      name: `${trial.what} ${over ? 'past' : 'at'} ${trial.limit}`,
      found: usage.text + details,
      holds,
    };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

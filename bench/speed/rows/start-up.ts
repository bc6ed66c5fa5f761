import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { CLI, DIST } from '../harness/built.js';
import { allJoined, timeChecked } from '../harness/files.js';
import { node } from '../harness/processes.js';
import { printTable, spread } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';

export async function startUpRow(run: Run): Promise<void> {
  const file = join(run.folder, 'one.jsonl');
  writeFileSync(file, '{"id": "a", "probs": [0.7, 0.3], "label": 0}\n');
  const evaluate = (code: string): string[] => ['--input-type=module', '--eval', code];
  const starts = [
    { name: 'Node alone', args: evaluate('0') },
    { name: "`import 'coverset'`", args: evaluate(`import "${pathToFileURL(join(DIST, 'index.js'))}"`) },
    { name: '`coverset --help`', args: [CLI, '--help'] },
    { name: '`coverset replay` of one record', args: [CLI, 'replay', file], totals: allJoined(1) },
  ];
  const costs = await alternate(starts, run.quick ? 1 : 5, ({ args, totals }) =>
    timeChecked(node(...args), totals),
  );
  printTable(
    'Start-up',
    'From the start of the process to its end. How it grows with saved state is under Features and Recovery.',
    ['Command', 'Milliseconds', 'CPU milliseconds'],
    starts.map(({ name }, at) => [
      name,
      spread(costs[at].map(({ wallSeconds }) => 1000 * wallSeconds)),
      spread(costs[at].map(({ cpuSeconds }) => 1000 * cpuSeconds)),
    ]),
  );
}

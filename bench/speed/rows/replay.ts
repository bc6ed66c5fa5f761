import { join } from 'node:path';
import { CLI } from '../harness/built.js';
import { compiledSide } from '../harness/compile.js';
import { allJoined, timeChecked, writeLines } from '../harness/files.js';
import { generated, idOf, realStreams, rounded } from '../harness/inputs.js';
import { type Cost, node } from '../harness/processes.js';
import { type Comparison, printComparisons } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';

const REAL_STREAMS = ['pathmnist', 'cifar100'];

export async function replayRow(run: Run): Promise<void> {
  const baseline = compiledSide(run.folder, 'parse-only');

  const targeted = [10, 100].map((classes) => generated(run, classes, 'peaked'));
  const real = realStreams().filter(({ name }) => !run.quick && REAL_STREAMS.includes(name));
  const comparisons: Comparison[] = [];
  for (const input of [...targeted, ...real].filter(({ name }) => run.only.test(name))) {
    const { rows, labels } = input.load();
    const events = (rows[0].length > 10 ? 100_000 : 400_000) / (run.quick ? 10 : 1);
    const tails = rows.map((row, at) => `"probs":[${rounded(row)}],"label":${labels[at]}}`);
    const lineOf = (event: number): string => `{"id":"${idOf(event)}",${tails[event % tails.length]}`;
    const file = writeLines(join(run.folder, 'replay.jsonl'), events, lineOf);
    const [ours, theirs] = await alternate(
      [
        () => timeChecked(node(CLI, 'replay', file), allJoined(events)),
        () => timeChecked(baseline(file), `${events} sets`),
      ],
      run.quick ? 1 : 3,
      (time) => time(),
    );
    const compare = (clock: keyof Cost, unit: string): Comparison => ({
      input: `${input.name}, per ${unit}`,
      ours: ours.map((cost) => events / cost[clock]),
      peer: { name: 'parsing and printing alone', samples: theirs.map((cost) => events / cost[clock]) },
    });
    const target = targeted.includes(input) ? { atLeast: 0.6 } : undefined;
    comparisons.push({ ...compare('wallSeconds', 'second'), target }, compare('cpuSeconds', 'CPU-second'));
  }
  printComparisons(
    'Replay',
    'Labelled JSON Lines through the whole command, start-up included: 400,000 lines of up to 10 classes, or 100,000 of more.',
    comparisons,
  );
}

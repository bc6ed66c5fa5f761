import { join } from 'node:path';
import seedrandom from 'seedrandom';
import { CLI, DIST } from '../harness/built.js';
import { compiledSide } from '../harness/compile.js';
import { timeChecked, writeLines } from '../harness/files.js';
import { generated, idOf } from '../harness/inputs.js';
import { node, timeCommand } from '../harness/processes.js';
import { type Comparison, printComparisons } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';
import { withCluster } from '../kafka/cluster.js';
import { Deployment } from '../kafka/deployment.js';
import { AS_JSON, type Traffic, trafficOf } from '../kafka/encodings.js';
import { TOKEN } from '../kafka/http-load.js';
import { coverset } from '../kafka/services.js';

const ROWS = 20_000;
const LABELS_LATE = 100;
const TASKS = ['regression', 'classification'];

/** Their bias and spread move, so that the tracker is at work. */
function forecastsOf({ seed }: Run): Traffic {
  const random = seedrandom.alea(`${seed} numbers`);
  const rows = Array.from({ length: ROWS }, (_, row) => {
    const prediction = 100 * random();
    const error = 4 * Math.sin(row / 400) + Math.exp(Math.sin(row / 250)) * Math.log(random() / random());
    return [prediction, prediction + error].map((value) => Number(value.toPrecision(7)));
  });
  return {
    encoding: { ...AS_JSON, flags: ['--task', 'regression'] },
    labels: new Int32Array(ROWS),
    values: rows.map(
      ([prediction]) =>
        (id) =>
          `{"id":"${id}","prediction":${prediction}}`,
    ),
    labelTexts: rows.map(
      ([, label]) =>
        () =>
          String(label),
    ),
  };
}

function writeRecords(path: string, { values, labels, labelTexts }: Traffic, events: number): string {
  return writeLines(path, events + LABELS_LATE, (event) => {
    const [id, row] = [idOf(event - LABELS_LATE), (event - LABELS_LATE) % values.length];
    const prediction = event < events && values[event % values.length](idOf(event));
    const label = row >= 0 && `{"id":"${id}","label":${labelTexts?.[row](id) ?? labels[row]}}`;
    return [prediction, label].filter(Boolean).join('\n');
  });
}

export async function numbersRow(run: Run): Promise<void> {
  const rounds = run.quick ? 1 : 3;
  const library = compiledSide(run.folder, 'numbers');
  const traffics = [forecastsOf(run), trafficOf(generated(run, 10, 'peaked').load(), AS_JSON)];
  const comparisons: Comparison[] = [];
  const compare = async <Side>(
    input: string,
    sides: Side[],
    cost: (side: Side) => Promise<number>,
    atMost?: number,
  ): Promise<void> => {
    if (!run.only.test(input)) return;
    const [ours, samples] = await alternate(sides, rounds, async (side) => 1e6 * (await cost(side)));
    comparisons.push({
      input,
      ours,
      peer: { name: '10 classes', samples },
      target: atMost ? { atMost } : undefined,
    });
  };
  const large = run.quick ? 100_000 : 400_000;
  for (const events of [5000, large]) {
    const files = TASKS.map((task, at) => ({
      task,
      path: writeRecords(join(run.folder, `${task}.jsonl`), traffics[at], events),
    }));
    const size = `${events.toLocaleString('en')} events`;
    for (const side of ['class', 'operator'])
      await compare(
        `${side}, ${size}`,
        files,
        async ({ task, path }) => Number((await timeCommand(library(side, path, task))).stderr) / events,
        side === 'class' && events === large ? 1 : undefined,
      );
    await compare(`replay, ${size}`, files, async ({ task, path }) => {
      const totals = `${events} \\w+, ${events} labelled`;
      return (await timeChecked(node(CLI, 'replay', path, '--task', task), totals)).cpuSeconds / events;
    });
  }
  if (run.only.test('Kafka') || run.only.test('HTTP'))
    await withCluster(async (cluster) => {
      const side = coverset(1, DIST, { COVERSET_API_TOKEN: TOKEN });
      const deployments: Deployment[] = [];
      for (const traffic of traffics)
        deployments.push(await Deployment.open(run, cluster, { side, traffic }));
      await compare(
        'Kafka',
        deployments,
        async (each) => (await each.drain(large / 2)).cpuSeconds / (large / 2),
        1,
      );
      await compare('HTTP', deployments, async (each) => (await each.post(64, 4)).cpuSecondsEach);
      for (const deployment of deployments) await deployment.close();
    });
  printComparisons(
    'Intervals for numbers',
    'CPU microseconds for an event with a late label, or over HTTP for a prediction. The library gets parsed records, and the other interfaces parse JSON.',
    comparisons,
  );
}

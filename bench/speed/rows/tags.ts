import { join } from 'node:path';
import seedrandom from 'seedrandom';
import { CLI, DIST } from '../harness/built.js';
import { compiledSide } from '../harness/compile.js';
import { allJoined, timeChecked, writeLines } from '../harness/files.js';
import { idOf } from '../harness/inputs.js';
import { node, timeCommand } from '../harness/processes.js';
import { type Comparison, median, printComparisons } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';
import { withCluster } from '../kafka/cluster.js';
import { Deployment } from '../kafka/deployment.js';
import { AS_JSON, type Traffic } from '../kafka/encodings.js';
import { TOKEN } from '../kafka/http-load.js';
import { coverset } from '../kafka/services.js';

const FLAGS = ['--task', 'multi-label'];
const ROWS = 2000;

/** The same rows twice: under names that hold each event's id, and under fixed ones of the same length. */
function trafficsOf({ seed }: Run, width: number): Required<Traffic>[] {
  const random = seedrandom.alea(`${seed} tags ${width}`);
  const rows = Array.from({ length: ROWS }, () => {
    const probs = Array.from({ length: width }, () => Number((random() ** (width / 2)).toFixed(6)));
    const label = probs.flatMap((probability, tag) => (random() < probability ? `@-${tag}` : []));
    const named = Object.fromEntries(probs.map((probability, tag) => [`@-${tag}`, probability]));
    return { probs: JSON.stringify(named).split('@'), label: JSON.stringify(label).split('@') };
  });
  return [(id: string) => id, () => idOf(0)].map((prefixOf) => ({
    encoding: { ...AS_JSON, flags: FLAGS },
    labels: new Int32Array(ROWS),
    values: rows.map(
      ({ probs }) =>
        (id) =>
          `{"id":"${id}","probs":${probs.join(prefixOf(id))}}`,
    ),
    labelTexts: rows.map(
      ({ label }) =>
        (id) =>
          label.join(prefixOf(id)),
    ),
  }));
}

export async function tagsRow(run: Run): Promise<void> {
  const rounds = run.quick ? 1 : 3;
  const library = compiledSide(run.folder, 'tags');
  const comparisons: Comparison[] = [];
  for (const width of [10, 200]) {
    const traffics = trafficsOf(run, width);
    const events = (width > 10 ? 20_000 : 200_000) / (run.quick ? 4 : 1);
    const wants = (side: string): boolean => run.only.test(`${side}, ${width} tags`);
    const compare = (side: string, [ours, fixed]: number[][], atMost?: number): unknown =>
      comparisons.push({
        input: `${side}, ${width} tags`,
        ours,
        peer: { name: 'fixed names', samples: fixed },
        target: atMost === undefined ? undefined : { atMost },
      });
    const perEvent = (seconds: number, count = events): number => (1e6 * seconds) / count;

    const files = traffics.map(({ values, labelTexts }, at) =>
      writeLines(join(run.folder, `tags-${at}.jsonl`), events, (event) => {
        const [id, row] = [idOf(event), event % ROWS];
        return `${String(values[row](id)).slice(0, -1)},"label":${labelTexts[row](id)}}`;
      }),
    );
    const inLibrary = (side: string): Promise<number[][]> =>
      alternate(files, rounds, async (file) =>
        perEvent(Number((await timeCommand(library(side, file))).stderr)),
      );
    if (wants('class')) {
      const [whole, reading] = [await inLibrary('class'), await inLibrary('reading')];
      compare('class', whole);
      compare(
        'class, less reading the names',
        whole.map((samples, at) => samples.map((cost) => cost - median(reading[at]))),
        1.25,
      );
    }
    if (wants('operator')) compare('operator', await inLibrary('operator'));
    const replay = async (file: string): Promise<number> =>
      perEvent((await timeChecked(node(CLI, 'replay', file, ...FLAGS), allJoined(events))).cpuSeconds);
    if (wants('replay')) compare('replay', await alternate(files, rounds, replay));
    if (!wants('Kafka') && !wants('HTTP')) continue;

    await withCluster(async (cluster) => {
      const side = coverset(1, DIST, { COVERSET_API_TOKEN: TOKEN });
      const deployments: Deployment[] = [];
      for (const traffic of traffics)
        deployments.push(await Deployment.open(run, cluster, { side, traffic }));
      const drain = async (deployment: Deployment): Promise<number> =>
        perEvent((await deployment.drain(events / 2)).cpuSeconds, events / 2);
      const post = async (deployment: Deployment): Promise<number> =>
        perEvent((await deployment.post(64, 4)).cpuSecondsEach, 1);
      if (wants('Kafka')) compare('Kafka', await alternate(deployments, rounds, drain));
      if (wants('HTTP')) compare('HTTP', await alternate(deployments, rounds, post));
      for (const deployment of deployments) await deployment.close();
    });
  }
  printComparisons(
    'Tags whose names differ on every event',
    'CPU microseconds for a labelled event, or over HTTP for a prediction. The library gets parsed records, and the other interfaces parse JSON.',
    comparisons,
  );
}

import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, release, tmpdir, totalmem, type } from 'node:os';
import { join, resolve } from 'node:path';
import { Argument, Command } from 'commander';
import kafkajsPackage from 'kafkajs/package.json' with { type: 'json' };
import { KAFKA_VERSION } from '../../scripts/broker/install.js';
import { record } from '../measurements.js';
import { realStreams } from './harness/inputs.js';
import { SideProcess } from './harness/processes.js';
import { pythonVersions } from './harness/python.js';
import { noteMiss, printMisses, transcribe } from './harness/report.js';
import type { Run } from './harness/run.js';
import { baselineRow } from './rows/baseline.js';
import { fastPathsRow } from './rows/fast-paths.js';
import { featuresRow } from './rows/features.js';
import { foldingRow } from './rows/folding.js';
import { httpRow } from './rows/http.js';
import { kafkaRow } from './rows/kafka.js';
import { kafkaFormatsRow } from './rows/kafka-formats.js';
import { lateLabelsRow } from './rows/late-labels.js';
import { latencyRow } from './rows/latency.js';
import { numbersRow } from './rows/numbers.js';
import { operatorsRow } from './rows/operators.js';
import { optionsRow } from './rows/options.js';
import { pipelineRow } from './rows/pipeline.js';
import { batchRow, perEventRow, smallOperatorsRow } from './rows/python-peers.js';
import { recoveryRow } from './rows/recovery.js';
import { replayRow } from './rows/replay.js';
import { scalingRow } from './rows/scaling.js';
import { startUpRow } from './rows/start-up.js';
import { tagsRow } from './rows/tags.js';
import { windowRow } from './rows/window.js';

const ROWS: Record<string, (run: Run) => Promise<void>> = {
  'late-labels': lateLabelsRow,
  'per-event': perEventRow,
  'small-operators': smallOperatorsRow,
  batch: batchRow,
  'fast-paths': fastPathsRow,
  operators: operatorsRow,
  options: optionsRow,
  window: windowRow,
  replay: replayRow,
  features: featuresRow,
  'start-up': startUpRow,
  kafka: kafkaRow,
  pipeline: pipelineRow,
  folding: foldingRow,
  latency: latencyRow,
  http: httpRow,
  scaling: scalingRow,
  'kafka-formats': kafkaFormatsRow,
  recovery: recoveryRow,
  numbers: numbersRow,
  tags: tagsRow,
  baseline: baselineRow,
};

const VARIABLES = `
Variables:
  BENCH_DIST    the built package to measure (default: dist)
  BENCH_PYTHON  a Python that has the peers (default: a venv made in the user's cache)
  RECORD        1 to write the figures to docs/measurements.md, or 0 not to (default: only of whole rows)
  STREAMS_DIR   a folder of real streams, as NAME.jsonl.gz

It needs Linux, and Java for the rows on Kafka. The exit status is 1 if a target or a check is missed.`;

const program = new Command('npm run bench --')
  .addArgument(new Argument('[rows...]', 'the rows to run, or else all').choices(Object.keys(ROWS)))
  .option('--quick', 'small sizes and few rounds, to see that it works', false)
  .option('--seed <seed>', 'seeds the generated inputs', '1')
  .option('--only <pattern>', 'only the inputs or features whose name matches', '')
  .option('--baseline <checkout>', 'another built checkout, which adds the baseline row')
  .addHelpText('after', VARIABLES)
  .parse();

const { quick, seed, only, baseline } = program.opts();
const allRows = Object.keys(ROWS).filter((name) => baseline || name !== 'baseline');
const run: Run = {
  quick,
  seed,
  only: new RegExp(only),
  baseline: baseline && resolve(baseline),
  folder: mkdtempSync(join(tmpdir(), 'coverset-bench-')),
};
process.on('exit', () => {
  SideProcess.killAll();
  rmSync(run.folder, { recursive: true, force: true, maxRetries: 3 });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

const loadBefore = loadavg()[0];
const durations: string[] = [];
console.log(`## Speed${quick ? ' (a quick run: its figures are rough)' : ''}`);
console.log('\nEach figure is the median of alternating rounds, with their range in brackets.');
for (const name of program.args.length > 0 ? program.args : allRows) {
  const startMs = performance.now();
  console.error(`Running ${name}`);
  try {
    const tables = await transcribe(() => ROWS[name](run));
    const flags = [`--seed ${seed}`, quick && '--quick', only && `--only '${only}'`];
    if (name === 'baseline') flags.push('--baseline FOLDER');
    record({
      heading: `Speed: ${name}`,
      command: ['npm run bench --', name, ...flags.filter(Boolean)].join(' '),
      body: tables,
      isWhole: !quick && !only && !process.env.BENCH_DIST,
    });
  } catch (error) {
    console.error(error);
    noteMiss(`${name} failed: ${String(error).split('\n')[0]}`);
    SideProcess.killAll();
  }
  durations.push(`${name} ${Math.round((performance.now() - startMs) / 1000)} s`);
}

const facts = [
  `${cpus()[0].model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()} ${release()}; load ${loadBefore.toFixed(1)} at the start`,
  `Node ${process.versions.node}, kafkajs ${kafkajsPackage.version}, Kafka ${KAFKA_VERSION} as one broker on the same cores`,
  pythonVersions(),
  `Seed ${seed}; ${realStreams().length} real streams found`,
  `Took: ${durations.join(', ')}`,
];
console.log(`\n### Machine\n\n${facts.flatMap((fact) => (fact ? `- ${fact}` : [])).join('\n')}`);
printMisses();

import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { CLI } from '../harness/built.js';
import { allJoined, timeChecked, writeLines } from '../harness/files.js';
import { type Growth, printGrowth } from '../harness/growth.js';
import { generated, idOf, rounded } from '../harness/inputs.js';
import { node } from '../harness/processes.js';
import { compact, median, noteMiss } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';
import { CLASSES, type Event, FEATURES, type Feature, type Layout, labelled } from './feature-list.js';

type EventSource = (number: number) => Event;

export async function featuresRow(run: Run): Promise<void> {
  const { name: input, load } = generated(run, CLASSES.length, 'peaked');
  const { rows, labels } = load();
  const probs = rows.map(rounded);
  const eventAt: EventSource = (number) => {
    const row = number % rows.length;
    return { id: idOf(number), number, probs: probs[row], label: CLASSES[labels[row]] };
  };
  const sizes = run.quick ? [1000, 10_000] : [8000, 80_000];
  // A quick run's small input would be lost in the noise of taking start-up away.
  const [startUps] = await alternate([node(CLI, 'replay', '-')], 5, (command) => timeChecked(command));
  const startUpMs = run.quick ? 0 : 1000 * median(startUps.map(({ cpuSeconds }) => cpuSeconds));

  const growths: Growth[] = [];
  const folder = join(run.folder, 'feature');
  for (const feature of FEATURES.filter(({ name }) => run.only.test(name))) {
    mkdirSync(folder);
    const timers = sizes.map((events) => prepare(feature, events, eventAt, folder));
    try {
      const [small, large] = await alternate(
        timers,
        run.quick ? 1 : 2,
        async (time) => (await time()) - startUpMs,
      );
      growths.push({ name: `\`${feature.name}\``, small, large });
    } catch (error) {
      console.error(error);
      noteMiss(`Features, ${feature.name}: the command failed`);
    }
    rmSync(folder, { recursive: true });
  }
  printGrowth(
    'Features',
    `CPU milliseconds of the command on ${sizes.map(compact).join(' and ')} events of ${input}, less ${compact(startUpMs)} ms of start-up. Presets read their labels from a second file.`,
    growths,
  );
}

/** Writes the feature's files. The function returned runs it, and gives its CPU milliseconds. */
function prepare(
  feature: Feature,
  events: number,
  eventAt: EventSource,
  folder: string,
): () => Promise<number> {
  const { flags = [], line = labelled, labelLine, header, extension = 'jsonl', totals = allJoined } = feature;
  function write(name: string, layout: Layout, firstLine?: string): string {
    const lineOf = (number: number): string => {
      const laidOut = layout(eventAt(number));
      return typeof laidOut === 'string' ? laidOut : JSON.stringify(laidOut);
    };
    return writeLines(join(folder, `${events}-${name}`), events, lineOf, firstLine);
  }
  const file = write(`events.${extension}`, line, header);
  if (extension === 'jsonl.gz') writeFileSync(file, gzipSync(readFileSync(file), { level: 1 }));
  const labelFlags = labelLine ? ['--labels', write('labels.jsonl', labelLine)] : [];

  return async () => {
    const scratch = join(mkdtempSync(join(folder, 'round-')), 'output');
    let cpuSeconds = 0;
    for (const args of feature.commands?.(file, scratch) ?? [['replay', file]]) {
      const command = node(CLI, ...args, '--classes', CLASSES.join(), ...flags, ...labelFlags);
      ({ cpuSeconds } = await timeChecked(command, totals(events)));
    }
    return 1000 * cpuSeconds;
  };
}

import { expect } from 'vitest';
import { summarize } from '../../../src/calibrate/summarize.js';
import { findingsOf } from '../../../src/cli/commands/check/findings.js';
import { Inspection } from '../../../src/cli/commands/check/inspection.js';
import { sampleFiles } from '../../../src/cli/commands/check/sample-files.js';
import { EmbeddedPipeline } from '../../../src/embedded/embedded-pipeline.js';
import { readInputs } from '../../../src/formats/inputs/read-inputs.js';
import { resolveSettings } from '../../../src/records/settings.js';
import { optionsOf, saved } from '../support.js';

let count = 0;
/** A file is CSV unless it is given as `[extension, content]`. */
export const pathOf = (file) =>
  Array.isArray(file) ? saved(`${count++}.${file[0]}`, file[1]) : saved(`${count++}.csv`, file);
const inputOptions = ({ labels, task, ...options }) => ({
  ...optionsOf(options),
  task,
  labels: labels && pathOf(labels),
});

export async function replayed(file, options = {}) {
  const pipeline = new EmbeddedPipeline(resolveSettings({ classes: options.classes, task: options.task }));
  const refusals = [];
  pipeline.refusals$.subscribe(({ reason }) => refusals.push(reason));
  const sets = [];
  for await (const batch of readInputs(pathOf(file), inputOptions(options), { warn: () => {} })) {
    refusals.push(...batch.refusals.map(({ reason }) => reason));
    for (const record of batch.records) sets.push(pipeline.process(record));
  }
  pipeline.finish();
  const { labelled, coverage, counters } = summarize(pipeline.calibrator);
  await pipeline.close();
  const answers = sets.filter(Boolean).map(({ id, set }) => `${id}: ${set}`);
  return { answers, labelled, coverage, unlisted: counters.unlistedLabels, refusals };
}

/** The message that `replay` fails with, after making sure that `check` fails too. */
export async function refusalOf(file, options = {}): Promise<string> {
  const inspection = new Inspection(resolveSettings({ classes: options.classes, task: options.task }));
  const checking = sampleFiles(inspection, pathOf(file), { ...inputOptions(options), sample: 10 }, () => {});
  expect(
    await checking.then(
      () => findingsOf(inspection).isSound,
      () => false,
    ),
  ).toBe(false);
  return replayed(file, options).then(
    ({ refusals }) => refusals[0],
    (error) => error.message,
  );
}

/** The options that a message names first, up to the first word that is no part of a command. */
export function firstAdvice(message: string) {
  const [command] = /(?:--[a-z-]+ (?:'[^']*'|"[^"]*"|\S*[^\s.,]) ?)+/.exec(message);
  return Object.fromEntries(
    [...command.matchAll(/--([a-z-]+) ('[^']*'|"[^"]*"|\S+)/g)].map(([, flag, value]) => [
      flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase()),
      /classes$|ignore/.test(flag)
        ? value.replace(/^"|"$/g, '').split(',')
        : value.replace(/^['"]|['"]$/g, ''),
    ]),
  );
}

/** What `check` prints, and whether it passes. */
export async function checked(file, options = {}) {
  const inspection = new Inspection(resolveSettings({ classes: options.classes, task: options.task }));
  const warnings = [];
  await sampleFiles(inspection, pathOf(file), { ...inputOptions(options), sample: 10_000 }, (text) =>
    warnings.push(text),
  );
  const { lines, isSound } = findingsOf(inspection);
  return { text: [...warnings, ...lines].join('\n'), isSound };
}

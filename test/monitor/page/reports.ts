import { pathToFileURL } from 'node:url';
import { RollingConformalClassifier } from '../../../src/embedded/rolling-conformal-classifier.js';
import { renderReport } from '../../../src/monitor/report.js';
import { runCli } from '../../support/cli.js';
import { scratchFolder, toJsonLines } from '../../support/folders.js';

/** A report made in this process, which is quicker than the command. */
export function reportOf(records, options = {}, title = 'test.jsonl') {
  const classifier = new RollingConformalClassifier(options);
  for (const record of records) classifier.predict(record);
  const summary = classifier.summary();

  const run = { endedAtMs: Date.now(), inputs: { Predictions: title }, settings: options, hasTimes: false };
  const path = scratchFolder()(
    'report.html',
    renderReport(summary, { ...run, predictions: summary.predictions, refused: 0 }),
  );
  return { url: pathToFileURL(path).href, summary };
}

/** A report made by `coverset replay`. */
export async function replayReport(records, ...flags) {
  const file = scratchFolder();
  const [input, path] = [file('today.jsonl', toJsonLines([...records])), file('report.html')];
  const { stderr } = await runCli(['replay', input, '--report', path, ...flags]);
  return { url: pathToFileURL(path).href, lastLine: stderr.trimEnd().split('\n').at(-1) };
}

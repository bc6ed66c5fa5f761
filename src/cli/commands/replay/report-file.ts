import { writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Run } from '../../../monitor/frame.js';
import { quote } from '../../../records/read-fields.js';
import { isWeighted, type Summary, suchUnlistedAs } from '../../../records/summary.js';

const MOST_INTERVALS = 3;

export async function writeReport(path: string, summary: Summary, run: Run): Promise<void> {
  if (/\.html?$/i.test(path)) {
    const { renderReport } = await import('../../../monitor/report.js');
    writeFileSync(path, renderReport(summary, run));
  } else {
    writeFileSync(path, `${JSON.stringify(summary, null, 2)}\n`);
  }
}

/** A report is passed around, so it names the files that were given and not the folders that hold them. */
export function nameInputs(paths: Record<string, string | undefined>): Run['inputs'] {
  return Object.fromEntries(
    Object.entries(paths).flatMap(([part, path]) =>
      path ? [[part, path === '-' ? 'stdin' : basename(path)]] : [],
    ),
  );
}

export function describeTotals(summary: Summary, { earlier, stoppedEarly }: Run): string {
  const { predictions, labelled, refused, coverage, meanSetSize, counters, models } = summary;
  const areIntervals = models.length > 0 && models.every(({ task }) => task === 'regression');
  const answers = areIntervals ? 'intervals' : 'sets';
  const parts = [`${predictions} ${answers}`, `${labelled} labelled`];
  if (coverage !== null) {
    const hasWeights = models.some(({ total }) => total && isWeighted(total));
    parts.push(`coverage ${coverage.toFixed(3)}${hasWeights ? ' (weighted)' : ''}`);
  } else if (labelled > 0) {
    parts.push('coverage unknown (no labels speak for part of the traffic)');
  }
  if (meanSetSize !== null)
    parts.push(
      areIntervals
        ? `mean width ${Number(meanSetSize.toPrecision(4))}`
        : `mean set size ${meanSetSize.toFixed(2)}`,
    );
  const decided = models.flatMap(({ decisions }) => decisions?.decided ?? []);
  if (decided.length > 0) parts.push(`${decided.reduce((sum, each) => sum + each)} decided`);
  const warmingSets = models.reduce((sum, model) => sum + model.warmingSets, 0);
  const troubles = {
    [`labels that name no listed class${suchUnlistedAs(models)}`]: counters.unlistedLabels,
    'labels with no prediction': counters.waitingLabels + counters.expiredLabels,
    [`ids that came with different ${areIntervals ? 'predictions' : 'probabilities'}`]: counters.conflicts,
    refused,
  };
  for (const [trouble, count] of Object.entries(troubles)) if (count > 0) parts.push(`${count} ${trouble}`);
  const hasOtherAlphas = models.some((model) => model.earlier.length > 0);
  const included = [
    warmingSets > 0 && `${warmingSets} warm-up ${answers}`,
    earlier &&
      `${earlier.predictions} ${answers} of earlier runs${hasOtherAlphas ? ', some at other alphas' : ''}`,
  ].filter(Boolean);
  const notes = included.length > 0 ? `. The figures include ${included.join(' and ')}` : '';
  return `${stoppedEarly ? 'Stopped early: ' : ''}${parts.join(', ')}${describeIntervals(summary)}${notes}`;
}

/** With every event labelled, the coverage is a plain count and needs none. */
function describeIntervals({ predictions, labelled, models }: Summary): string {
  const intervals = models
    .slice(0, MOST_INTERVALS)
    .flatMap(({ model, total }) =>
      total
        ? `${total.low.toFixed(3)} to ${total.high.toFixed(3)}${models.length > 1 ? ` for ${quote(model)}` : ''}`
        : [],
    );
  return labelled < predictions && intervals.length > 0
    ? `. The coverage's 95% interval is ${intervals.join(', ')}`
    : '';
}

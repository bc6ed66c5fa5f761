import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { labelledRecords } from '../../monitor/helpers.js';
import { runCli } from '../../support/cli.js';
import { scratchFolder, toJsonLines } from '../../support/folders.js';

const MINUTE_MS = 60_000;

it('dates alerts and labels by timed predictions when the labels file has no times, after a resume too', async () => {
  const file = scratchFolder();
  const [state, report] = [file('state'), file('report.json')];
  const timeOf = (row) => Date.UTC(2024, 0, 1) + row * MINUTE_MS;
  for (const first of [0, 4000]) {
    const records = [
      ...labelledRecords(1500, { seed: `steady ${first}` }),
      ...labelledRecords(200, { seed: `fall ${first}`, wrongShare: 0.9 }),
      ...labelledRecords(2300, { seed: `after ${first}` }),
    ];
    const predictions = records.map(({ id, probs }, i) => ({ id, probs, time: timeOf(first + i) }));
    const labels = ['id,label', ...records.map(({ id, label }) => `${id},${label}`)].join('\n');
    const inputs = [file('in.jsonl', toJsonLines(predictions)), '--labels', file('labels.csv', labels)];
    await runCli(['replay', ...inputs, '--state', state, '--report', report]);

    const { alerts, models, labelled } = JSON.parse(readFileSync(report, 'utf8'));
    expect(labelled).toBe(first + 4000);
    expect(alerts.some(({ kind, atLabel }) => kind === 'coverage' && atLabel > first)).toBe(true);
    expect(alerts.map(({ kind }) => kind)).not.toContain('labels-unmatched');
    for (const { atLabel, startedAtMs } of alerts)
      expect(Math.abs(startedAtMs - timeOf(atLabel))).toBeLessThan(5 * MINUTE_MS);
    expect(models[0].lastLabelAtMs).toBe(timeOf(first + 3999));
  }
});

import { expect, it } from 'vitest';
import { percent } from '../../support/figures.js';
import { forecasts } from '../../support/forecasts.js';
import { heldBy, meanOf, taggedRows } from '../../tasks/multi-label/support.js';
import { expectText, useBrowser } from '../browser.js';
import { describeWith, HOSTILE, labelledRecords, sampleOf, serve } from '../helpers.js';
import { reportOf } from './reports.js';

const TAGS = [HOSTILE, ...'bcdefgh'];
const pipeline = { models: { tagger: { task: 'multi-label', classes: TAGS }, eta: { task: 'regression' } } };
const etas = forecasts(1500, (at) => 3 * Math.sin(at * at) + (at % 20 ? 0 : 9)).map((row, at) => ({
  ...row,
  id: `eta ${at}`,
  model: 'eta',
  group: HOSTILE,
}));
const tagged = taggedRows(2000).map((row) => ({
  ...row,
  model: 'tagger',
  label: row.label.map((at) => TAGS[at]),
}));

describeWith('chromium')('a model of each task on one page', () => {
  const open = useBrowser();

  it('gives the recall and precision of tags, overall and by tag, as do the metrics', async () => {
    const { url, feed } = await serve({ pipeline });
    feed(labelledRecords(1000));
    const events = feed(tagged).map(({ set }, at) => ({ set, label: tagged[at].label }));
    const shareOf = (whole: 'set' | 'label', only = (_tag) => true) =>
      meanOf(
        events.flatMap((event) => {
          const tags = event[whole].filter(only);
          return tags.length > 0 ? heldBy(event[whole === 'set' ? 'label' : 'set'], tags) / tags.length : [];
        }),
      );
    const page = await open(`${url}/?model=tagger&period=total`);
    await expectText(page, '.facts.total').toMatch(
      new RegExp(`Recall\\s+${percent(shareOf('label'))}.*Precision\\s+${percent(shareOf('set'))}`, 's'),
    );
    const isFirst = (tag) => tag === HOSTILE;
    const row = await page.locator('.breakdown tr', { hasText: HOSTILE }).innerText();
    expect(row).toMatch(
      new RegExp(`${percent(shareOf('label', isFirst))}\\s+${percent(shareOf('set', isFirst))}`),
    );
    await expectText(page, '.card[data-key="tagger"]').toContain('Covered least: tag');
    await expectText(page, '.card[data-key="default"]').toContain('Covered least: class');
    expect(await page.innerText('.model-section')).not.toMatch(/class\b|NaN|undefined/i);
    const metrics = await (await fetch(`${url}/metrics`)).text();
    expect(sampleOf(metrics, 'coverset_precision_ratio{model="tagger"}')).toBeCloseTo(shareOf('set'), 9);
    expect(metrics).not.toMatch(/NaN|precision_ratio{model="default"|single_class\w+{model="tagger"/);
  });

  it('gives the width and the misses of intervals, and draws recent forecasts', async () => {
    const { url, feed } = await serve({ pipeline });
    feed([...labelledRecords(300), ...tagged.slice(0, 300)]);
    const intervals = feed(etas).map(({ interval }) => interval);
    const above = etas.map(({ label }, at) => Number(label > (intervals[at][1] ?? Infinity)));
    const below = etas.map(({ label }, at) => Number(label < (intervals[at][0] ?? -Infinity)));
    const page = await open(`${url}/?model=eta&period=total`);
    await expectText(page, '.facts.total').toMatch(
      new RegExp(
        `width \\d.*Missed above\\s+${percent(meanOf(above))}\\s+Missed below\\s+${percent(meanOf(below))}`,
        's',
      ),
    );
    expect(await page.locator('.forecasts circle').count()).toBe(120);
    expect(await page.locator('.forecasts .miss').count()).toBe(
      [...above.slice(-120), ...below.slice(-120)].filter(Boolean).length,
    );
    expect(await page.innerText('.model-section')).not.toMatch(
      /\b(class|sets?|size|threshold|raps)\b|NaN|undefined/i,
    );
    const metrics = await (await fetch(`${url}/metrics`)).text();
    expect(sampleOf(metrics, 'coverset_missed_above_ratio{model="eta"}')).toBeCloseTo(meanOf(above), 9);
    expect(metrics).not.toMatch(/NaN|Inf|set_classes_total{model="eta"/);
  });

  it('introduces each task in a report', async () => {
    const page = await open(reportOf([...labelledRecords(500), ...tagged, ...etas], pipeline).url);
    await expectText(page, '.introduction').toContain('several tags');
    await expectText(page, '.introduction').toContain('predicted number');
    await expectText(page, '.introduction').toContain('of classes');
  });
});

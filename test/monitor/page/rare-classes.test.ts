import { expect, it } from 'vitest';
import { percent } from '../../support/figures.js';
import { generate, randomFor } from '../../support/rows.js';
import { fraudRows, longTailed } from '../../support/simulator/rare-classes.js';
import { expectText, useBrowser } from '../browser.js';
import { describeWith, serve } from '../helpers.js';
import { reportOf } from './reports.js';

const withIds = (rows) => rows.map((row, id) => ({ id, ...row }));

describeWith('chromium')('rare classes and reviewers on the page', () => {
  const open = useBrowser();
  const frauds = withIds(fraudRows(8000, 0.02, randomFor('page')));
  const classes = ['ok', 'fraud'];

  it('names a class that is often decided wrongly', async () => {
    const page = await open(reportOf(frauds, { classes, maxError: 0.02 }).url);
    await expectText(page, '.card.watch').toMatch(
      /\d+% of the cases of class "fraud" are decided as another/,
    );
  });

  it('gives each class its own target, and its precision', async () => {
    const { url, summary } = reportOf(frauds, {
      classes,
      by: 'class',
      score: 'lac',
      classAlpha: { ok: 0.3, fraud: 0.02 },
    });
    const { precision } = summary.models[0].byClass.find(({ name }) => name === 'fraud');
    const page = await open(url);
    const cellsOf = (name) => page.locator('.breakdown tr', { hasText: name }).first().innerText();
    expect(await cellsOf('fraud')).toContain('target 98%');
    expect(await cellsOf('fraud')).toContain(percent(precision.total.coverage));
    expect(await cellsOf('ok')).toContain('target 70%');
    expect(await page.locator('.card.on-target').count()).toBe(1);
  });

  it('points to pooling on a long tail, until it is on', async () => {
    const rows = withIds(longTailed(generate(3000, 60, randomFor('tail')), 2000, randomFor('page')));
    for (const options of [{ by: 'class' }, { score: 'lac' }])
      await expectText(await open(reportOf(rows, options).url), '.card .advice').toContain(
        '--rare-classes pool',
      );
    const pooled = await open(reportOf(rows, { by: 'class', rareClasses: 'pool' }).url);
    expect(await pooled.locator('.card .advice').count()).toBe(0);
  });

  it('shows no coverage, and says what to do, while reviewers pick from the set', async () => {
    const { url, classifier } = await serve();
    for (const { id, probs, label } of withIds(generate(3000, 4, randomFor('picks'), () => 0.3))) {
      const { set } = classifier.predict({ id, probs });
      classifier.observe({ id, label: set.includes(label) ? label : set[0] });
    }
    const page = await open(url);
    await expectText(page, '.card.watch').toContain('Reviewers seem to pick only from the set');
    await expectText(page, '.card .advice').toContain('audit: true');
    expect(await page.innerText('.card')).not.toContain('100');
  });
});

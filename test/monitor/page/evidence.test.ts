import { expect, it } from 'vitest';
import { percent, size } from '../../support/figures.js';
import { expectText, useBrowser } from '../browser.js';
import { describeWith, labelledRecords, serve } from '../helpers.js';

/** Labels an event only if `isLabelled` picks its set, as a consumer of the sets would. */
function runLoop(classifier, records, isLabelled) {
  for (const { label, ...prediction } of records) {
    if (isLabelled(classifier.predict(prediction))) classifier.observe({ id: prediction.id, label });
  }
  return classifier.summary().models[0];
}

describeWith('chromium')('evidence on the page', () => {
  const open = useBrowser();

  it('gives only a range, and says what to label, where one kind of set gets no labels', async () => {
    const { url, classifier } = await serve();
    const { recent, advice, unverifiedShare } = runLoop(
      classifier,
      labelledRecords(12_000),
      ({ set }) => set.length > 1,
    );
    expect(unverifiedShare).toBeGreaterThan(0.1);
    const page = await open(url);
    await expectText(page, '.coverage').toBe(`${percent(recent.low)} to ${percent(recent.high)}`);
    await expectText(page, '.card .advice').toBe(advice);
    expect(await page.innerText('.card')).toContain(`no labels speak for\n${percent(unverifiedShare)}`);
    expect(await page.locator('.card.on-target, .card circle, .breakdown svg, path.chance').count()).toBe(0);
    for (const panel of ['.history', '.breakdowns'])
      await expectText(page, panel).toContain('Labelled events only');
  });

  it('marks the coverage of waiting sets as an estimate, and counts amended labels', async () => {
    const { url, classifier, feed } = await serve();
    feed(labelledRecords(3000));
    classifier.observe({ id: 'a-2999', retract: true });
    const { estimatedCoverage } = runLoop(classifier, labelledRecords(1000, { seed: 'late' }), () => false);
    const page = await open(url);
    await expectText(page, '.card').toContain(`about ${percent(estimatedCoverage)} (estimate)`);
    await expectText(page, 'main').toContain('Corrected\n0\nRetracted\n1');
  });

  it('shows what is decided and how often that is wrong, or why nothing is', async () => {
    const { url, classifier, feed } = await serve({ pipeline: { maxError: 0.1 } });
    feed(labelledRecords(3, { seed: 'first' }));
    const page = await open(url);
    await expectText(page, '.card .advice').toContain('Nothing is being decided. Too few labels');

    feed(labelledRecords(5000));
    const [{ decisions, singleClass }] = classifier.summary().models;
    const errorWords = ({ error, low, high }) =>
      `\\s+${percent(error)} wrong\\s+${percent(low)} to ${percent(high)}`;
    await expectText(page, '.card').toMatch(
      new RegExp(`Decisions, limit 10%\\s+${percent(decisions.share)} of all${errorWords(decisions.recent)}`),
    );
    await expectText(page, '.card').toMatch(
      new RegExp(`one class\\s+${percent(singleClass.share)} of all${errorWords(singleClass.recent)}`),
    );
  });

  it('sets two models side by side on their shared events, each with its own target and settings', async () => {
    const { url, classifier } = await serve({
      pipeline: { models: { challenger: { alpha: 0.02, score: 'lac' } } },
    });
    for (const { label, ...prediction } of labelledRecords(1000)) {
      for (const model of ['champion', 'challenger']) classifier.predict({ ...prediction, model });
      classifier.observe({ id: prediction.id, label });
    }
    const [{ models }] = classifier.summary().comparisons;
    const page = await open(`${url}/?model=challenger`);
    await expectText(page, '.comparison th').toBe('challenger\nchampion');
    const text = await page.innerText('.comparison');
    expect(text).toContain('Target\t98%\t90%');
    expect(text).toContain(`Mean set size\t${models.map(({ meanSetSize }) => size(meanSetSize)).join('\t')}`);
    for (const { coverage } of models) expect(text).toContain(percent(coverage));
    await expectText(page, '.settings').toContain('score\nlac');
  });
});

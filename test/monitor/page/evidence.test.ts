import { expect, it } from 'vitest';
import { percent, size } from '../../support/figures.js';
import { scratchFolder } from '../../support/folders.js';
import { expectText, useBrowser } from '../browser.js';
import { describeWith, labelledRecords, sampleOf, serve } from '../helpers.js';
import { replayReport, reportOf } from './reports.js';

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
    const { recent, advice, assumption, unverifiedShare } = runLoop(
      classifier,
      labelledRecords(12_000),
      ({ set }) => set.length > 1,
    );
    expect(unverifiedShare).toBeGreaterThan(0.1);
    const page = await open(url);
    await expectText(page, '.coverage').toBe(`${percent(recent.low)} to ${percent(recent.high)}`);
    await expectText(page, '.card .advice').toBe(advice);
    expect(advice).toMatch(/^We cannot tell yet.* Have 5% of all cases checked at random/);
    await expectText(page, '.assumption').toBe(assumption);
    expect(await page.innerText('main')).not.toContain('Covered least');
    expect(await page.locator('.card.on-target, .card circle, .breakdown, path.chance').count()).toBe(0);
    for (const panel of ['.history', '.breakdowns'])
      await expectText(page, panel).toMatch(/withheld\. Some kinds of case/);
  });

  it('marks the coverage of waiting sets as an estimate, and counts amended labels', async () => {
    const { url, classifier } = await serve();
    const records = [...labelledRecords(4000)];
    for (const [i, { id, probs }] of records.entries()) {
      classifier.predict({ id, probs });
      if (i >= 1000) classifier.observe({ id: records[i - 1000].id, label: records[i - 1000].label });
    }
    classifier.observe({ id: 'a-2999', retract: true });
    const [{ estimatedCoverage }] = classifier.summary().models;
    expect(estimatedCoverage).toBeGreaterThan(0.85);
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
      new RegExp(
        `Decisions, limit 10%\\s+${percent(decisions.recentShare)} of cases${errorWords(decisions.recent)}`,
      ),
    );
    await expectText(page, '.card').toMatch(
      new RegExp(
        `one class\\s+${percent(singleClass.recentShare)} of cases${errorWords(singleClass.recent)}`,
      ),
    );
  });

  it('gives the share and the error of decisions for the one period that the card names', async () => {
    const { url, feed } = await serve({ pipeline: { maxError: 0.1 } });
    const records = [...labelledRecords(4000)];
    const sets = feed(records).map((set, i) => ({ ...set, label: records[i].label }));
    const page = await open(url);
    await expectText(page, '.period').toMatch(/^The last [\d,]+ cases$/);
    const latest = sets.slice(-Number((await page.innerText('.period')).replace(/\D/g, '')));
    for (const [selector, some] of Object.entries({ '.card': latest, '.facts.total': sets })) {
      const decided = some.filter(({ decision }) => decision != null);
      const wrong = decided.filter(({ decision, label }) => decision !== label);
      await expectText(page, selector).toMatch(
        new RegExp(
          `limit 10%\\s+${percent(decided.length / some.length)} of cases\\s+${percent(wrong.length / decided.length)} wrong`,
        ),
      );
    }
  });

  it('leads with the error that raised an alert about decisions', async () => {
    const wrong = labelledRecords(300, { seed: 'bad', wrongShare: 0.15 });
    const { url, summary } = reportOf([...labelledRecords(4000), ...wrong], { maxError: 0.05, alpha: 0.4 });
    const { decisions } = summary.alerts.find(({ kind }) => kind === 'decision-error');
    const page = await open(url);
    await expectText(page, '.card h2').toContain('Do not trust the decisions');
    for (const selector of ['.card', '.alerts'])
      await expectText(page, selector).toContain(`${percent(decisions.error)} of decisions wrong, limit 5%`);
  });

  it('asks for a look, in the title too, once sets have grown', async () => {
    const classes = [...'abcdefghi'];
    const worse = labelledRecords(6000, { classes, seed: 'worse', wrongShare: 0.3 });
    const page = await open(reportOf([...labelledRecords(2000, { classes }), ...worse]).url);
    await expectText(page, '.card.watch').toMatch(
      /Needs a look\s+Its answers have grown to [34] times their earlier size/,
    );
    expect(await page.title()).toBe('! Needs a look · test.jsonl');
  });

  it('asks for a look where decisions have stopped, after their alert has ended', async () => {
    const records = [...labelledRecords(2000), ...labelledRecords(6000, { seed: 'worse', wrongShare: 0.3 })];
    const page = await open(reportOf(records, { maxError: 0.1 }).url);
    await expectText(page, '.card.watch').toMatch(/Needs a look\s+Decisions have stopped/);
    expect(await page.locator('.alerts .open').count()).toBe(0);
  });

  it('gives no figure for the present once labels have stopped, nor does a metric', async () => {
    const { url, feed } = await serve();
    const timed = (records, agoS) =>
      Array.from(records, (each, i) => ({ ...each, time: Date.now() - 1000 * (agoS - i) }));
    feed(timed(labelledRecords(2000), 8000));
    feed(timed(labelledRecords(6000, { seed: 'b', label: undefined }), 6000));
    const page = await open(url);
    await expectText(page, '.card.watch').toContain('Labels have stopped coming');
    await expectText(page, '.coverage').toMatch(/% to .*%/);
    expect(await page.innerText('.card')).not.toMatch(/estimate\)|Covered least|% wrong/);
    const metrics = await (await fetch(`${url}/metrics`)).text();
    expect(metrics).not.toMatch(/^coverset_(recent_|estimated_)?coverage_ratio/m);
    expect(sampleOf(metrics, 'coverset_checked_ratio{model="default"}')).toBe(0.25);
  });

  it('is not green for a run with a gap in its labels, even one that goes on', async () => {
    const gap = labelledRecords(1500, { seed: 'gap', label: undefined });
    const records = [...labelledRecords(2500), ...gap, ...labelledRecords(2500, { seed: 'after' })];
    const { url, lastLine } = await replayReport(records, '--state', scratchFolder()('state'));
    expect(lastLine).toMatch(/coverage unknown .* interval is 0\.7\d+ to 0\.9/);
    const page = await open(url);
    await expectText(page, '.card.unchecked').toMatch(
      /The whole run[\s\S]*Not fully checked[\s\S]*none speak for 2\d%/,
    );
    await expectText(page, '.breakdowns').toContain('Withheld');
  });

  it('names the better of two models, and no model where they are alike', async () => {
    const records = [...labelledRecords(1000)].flatMap(({ label, ...each }) => [
      { ...each, model: 'live' },
      { ...each, model: 'twin' },
      {
        ...each,
        model: 'muddled',
        probs: { cat: each.probs.dog, dog: each.probs.cat, eel: each.probs.eel },
        label,
      },
    ]);
    const page = await open(reportOf(records).url);
    for (const text of ['live is better', 'twin is better', 'does not show that either is better'])
      await expectText(page, '.better').toContain(text);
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

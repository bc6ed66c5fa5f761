import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { RollingConformalClassifier } from '../../../src/embedded/rolling-conformal-classifier.js';
import { startCli } from '../../support/cli.js';
import { percent } from '../../support/figures.js';
import { scratchFolder, toJsonLines } from '../../support/folders.js';
import { expectText, useBrowser } from '../browser.js';
import { describeWith, labelledRecords, serve } from '../helpers.js';
import { replayReport, reportOf } from './reports.js';

const DAY_MS = 86_400_000;

describeWith('chromium')('what the page claims', () => {
  const open = useBrowser();

  it('does not call a run on target that fell short and then recovered', async () => {
    const records = [
      ...labelledRecords(2000),
      ...labelledRecords(700, { seed: 'bad', wrongShare: 0.9 }),
      ...labelledRecords(2500, { seed: 'after' }),
    ];
    const { url, summary } = reportOf(records, {
      guard: false,
      setRule: 'exact',
      window: 10_000,
      labelsPerFalseAlert: 1e300,
    });
    const [{ verdict, total, recent }] = summary.models;
    expect([verdict, total.high < 0.9]).toEqual(['on-target', true]);
    const page = await open(url);
    await expectText(page, '.card h2').toContain('Below target overall');
    await expectText(page, '.coverage').toBe(percent(total.coverage));
    await expectText(page, '.card .period').toBe('The whole run');
    await expectText(page, '.facts.recent').toContain(`Covered, target 90%\n${percent(recent.coverage)}`);
  });

  it('says in the headline that a class falls far short, and that the promise is not for it', async () => {
    const records = Array.from(labelledRecords(4000), (each, i) =>
      i % 25 ? each : { ...each, probs: { cat: 0.7, dog: 0.3, owl: 0 }, label: 'owl' },
    );
    const page = await open(reportOf(records).url);
    await expectText(page, '.card h2').toContain('On target overall, not for every class');
    await expectText(page, '.card').toMatch(
      /class owl\. The promise is for all traffic[\s\S]*owl\n.* of 160/,
    );
  });

  it('gives no figure of any kind for a handful of labels', async () => {
    const records = [
      ...labelledRecords(90, { group: 'day' }),
      ...labelledRecords(500, { seed: 'b', label: undefined }),
    ];
    const page = await open(reportOf(records).url);
    await expectText(page, '.card').toMatch(/No figure yet[\s\S]*90 labels so far/);
    expect(await page.locator('.card dd, .breakdown, .chart').count()).toBe(0);
    expect(await page.innerText('.model-section')).not.toMatch(/estimate|wrong|Covered least/);
  });

  it('names the worst class on every card, whatever is misspelt', async () => {
    const { url, feed, classifier } = await serve();
    for (const [model, typos] of Object.entries({ first: 1, second: 25 })) {
      feed(labelledRecords(typos, { model, seed: `typo ${model}`, label: 'dgo' }));
      feed(labelledRecords(3000, { model, seed: model }));
    }
    const page = await open(url);
    for (const { model, byClass } of classifier.summary().models) {
      const real = byClass.filter(({ name }) => name !== 'dgo');
      const [worst] = real.sort((a, b) => a.recent.coverage - b.recent.coverage);
      await expectText(page, `.card:has-text("${model}")`).toContain(`Covered least: class ${worst.name}\n`);
    }
    await expectText(page, '.card:has-text("second")').toContain('Never covered: class dgo');
  });

  it('says at the top how many rows were refused, and why', async () => {
    const records = Array.from(labelledRecords(3000), (each, i) =>
      i % 10 ? { ...each, probs: { cat: 2, dog: 2 } } : each,
    );
    const page = await open((await replayReport(records)).url);
    await expectText(page, '.notice').toMatch(
      /2,700 records refused, against 300 [\s\S]*2,700 like this: \w/,
    );
    await expectText(page, '.card').toMatch(/Needs a look[\s\S]*records are being refused/);

    await page.goto((await replayReport(records.slice(1, 4))).url);
    await expectText(page, '.notice').toMatch(/3 like this: .*probabilit[\s\S]*No prediction was read/);
  });

  it('says that a run was stopped', async () => {
    const path = scratchFolder()('report.html');
    const { child, output, done } = startCli(['replay', '-', '--report', path]);
    child.stdin.write(toJsonLines([...labelledRecords(500)]));
    await expect.poll(() => output.stdout.split('\n').length, { timeout: 20_000 }).toBe(501);
    child.kill('SIGINT');
    await done;
    const page = await open(pathToFileURL(path).href);
    await expectText(page, '.notice').toContain('stopped early, after 500 sets');
    await expectText(page, '.card h2').toContain('Only part was checked');
  });

  it('marks earlier runs, weights and warm-up sets, and shows no times for a file without them', async () => {
    const state = scratchFolder()('coverset.state');
    const yesterday = new RollingConformalClassifier();
    for (const record of labelledRecords(600)) yesterday.predict(record);
    yesterday.save(state);
    const today = Array.from(labelledRecords(400, { seed: 'today' }), ({ label, ...each }, i) =>
      i % 2 ? { ...each, label, sampleRate: 0.5 } : each,
    );
    const { url, lastLine } = await replayReport(today, '--state', state);
    expect(lastLine).toMatch(/coverage 0\.\d+ \(weighted\).* 9 warm-up sets and 600 sets of earlier runs/);
    const page = await open(url);
    expect(await page.title()).toBe('today.jsonl and earlier runs');
    await expectText(page, '.notice').toMatch(/brought 600 sets.* This run added 400 sets/);
    await expectText(page, '.card').toMatch(/weighted.* include 9 warm-up sets/);
    expect(await page.textContent('.chart')).toContain('this run');
    const clockTimes = (await page.textContent('main')).match(/\d\d:\d\d:\d\d/g);
    expect(clockTimes, 'only the time at which the report was made').toHaveLength(1);
  });

  it('keeps a model that went idle long before the end of the file', async () => {
    const time = Date.UTC(2024, 0, 15);
    const { url } = await replayReport([
      ...labelledRecords(400, { model: 'old', time }),
      ...[1, 60].flatMap((days) => [
        ...labelledRecords(200, { model: 'new', seed: days, time: time + days * DAY_MS }),
      ]),
    ]);
    const page = await open(`${url}?model=old`, { timezoneId: 'UTC' });
    await expectText(page, '.card:has([aria-current])').toMatch(
      /old[\s\S]*15 Jan 2024.*forgotten[\s\S]*From 400 labels/,
    );
    await expectText(page, '.legend').toContain('At label 400');
  });

  it('gives the age of a silent model, and draws nothing old as the last ten minutes', async () => {
    const { url, feed } = await serve();
    feed(labelledRecords(1000, { time: Date.now() - DAY_MS / 8 }));
    const page = await open(url);
    await expectText(page, '.card').toMatch(/Silent for 3 h[\s\S]*Last label: 3 h ago/);
    expect(await page.locator('.card.on-target').count()).toBe(0);
    await page.selectOption('[name=range]', { label: 'Last 10 minutes' });
    await expectText(page, '.model-section').toContain(
      'No label joined in this range. The latest came 3 h ago.',
    );
  });

  it('judges old sets by their own target after a change of alpha', async () => {
    const state = scratchFolder()('coverset.state');
    const before = new RollingConformalClassifier();
    for (const record of labelledRecords(2000)) before.predict(record);
    before.save(state);
    const { url } = await serve({ classifier: RollingConformalClassifier.resume(state, { alpha: 0.01 }) });
    const page = await open(url);
    await expectText(page, '.card').toContain('No set made for this target has met its label yet');
    await expectText(page, '.facts.total').toContain(
      `Earlier target 90%\n${percent(before.summary().coverage)}`,
    );
    expect(await page.locator('.chart, .short').count()).toBe(0);
    await page.selectOption('[name=alpha]', { label: '90% (earlier)' });
    await expectText(page, '.legend').toContain('Target 90.0%');
  });

  it('draws a short fall in a long stream as a fall, and zooms to it from its alert', async () => {
    const { url, summary } = reportOf([
      ...labelledRecords(20_000),
      ...labelledRecords(200, { seed: 'fall', wrongShare: 0.6 }),
      ...labelledRecords(40_000, { seed: 'after' }),
    ]);
    const { figures } = summary.alerts.find(({ kind }) => kind === 'coverage');
    const page = await open(url);
    const lowestTick = async () =>
      Math.min(
        ...(await page.locator('.chart').first().locator('.y-tick').allTextContents()).map(Number.parseFloat),
      );
    expect(await lowestTick()).toBeLessThanOrEqual(70);
    await expectText(page, '.alerts').toContain(`${percent(figures.coverage)} covered, target 90%`);

    await page.click('.alerts a');
    const plot = page.locator('.chart > svg').first();
    const shownLabels = () => plot.evaluate(({ dataset }) => dataset.to - dataset.from);
    const aroundAlert = await shownLabels();
    expect(aroundAlert).toBeLessThan(3000);
    expect(await lowestTick()).toBeLessThanOrEqual(70);
    const { x, y, width } = await plot.boundingBox();
    await page.mouse.move(x + 0.4 * width, y + 50);
    await page.mouse.down();
    await page.mouse.move(x + 0.6 * width, y + 50);
    await page.mouse.up();
    expect(await shownLabels()).toBeLessThan(aroundAlert / 3);
  });
});

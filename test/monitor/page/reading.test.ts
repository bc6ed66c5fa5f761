import { execFileSync } from 'node:child_process';
import axe from 'axe-core';
import { expect, it } from 'vitest';
import { percent, size } from '../../support/figures.js';
import { scratchFolder } from '../../support/folders.js';
import { expectText, useBrowser } from '../browser.js';
import { describeWith, HOSTILE, labelledRecords, serve } from '../helpers.js';
import { replayReport, reportOf } from './reports.js';

const PHONE = { viewport: { width: 360, height: 700 } };
const LONG_MODEL = 'intent-classifier-production-europe-2027-01-candidate';

describeWith('chromium')('reading the page', () => {
  const open = useBrowser();

  describeWith('pdftotext', '-v')('on paper', () => {
    it('has every model, every class, the ended alerts and the last point of each chart', async () => {
      const classes = Array.from({ length: 100 }, (_, i) => `class_${i}_of_100`);
      const models = [...'abcdef'].map((letter) => `${LONG_MODEL}-${letter}`);
      const records = models.flatMap((model) => [
        ...labelledRecords(1000, { classes, model, seed: model }),
        ...labelledRecords(model.endsWith('f') ? 200 : 0, { classes, model, seed: 'fall', wrongShare: 0.9 }),
        ...labelledRecords(model.endsWith('f') ? 1500 : 0, { classes, model, seed: 'after' }),
      ]);
      const { url, summary } = reportOf(records, { window: 500 });
      const page = await open(`${url}?range=100-600&period=recent`);
      const text = execFileSync('pdftotext', ['-raw', '-', '-'], {
        input: await page.pdf(),
        encoding: 'utf8',
      });
      const parts = text.replace(/\s/g, '').split('Overtime:');
      expect(parts[0]).toContain(`Alertsthathaveended(${summary.alerts.length})Coveragefellbelowthetarget`);
      for (const [i, { model, history }] of summary.models.entries()) {
        expect(parts[0]).toContain(model);
        expect(parts[i + 1].startsWith(model)).toBe(true);
        expect(parts[i + 1].split(`Atlabel${history.at(-1).atLabel.toLocaleString('en')}`)).toHaveLength(4);
        for (const title of ['Coverage', 'Setsize', 'Threshold', 'Byclass', 'Scores'])
          expect(parts[i + 1]).toContain(`${title}:${model}`);
        expect(parts[i + 1].split('Labelsreceived')).toHaveLength(4);
        expect(parts[i + 1]).toMatch(/RangeSincethestart.*PeriodSincethestart/);
        expect(classes.filter((name) => !parts[i + 1].includes(name))).toEqual([]);
      }

      await page.emulateMedia({ media: 'print' });
      await page.setViewportSize({ width: 700, height: 1000 });
      const spareRoom = await page.$eval(
        '.chart',
        (chart) => innerWidth - chart.querySelector('circle').getBoundingClientRect().right,
      );
      expect(spareRoom).toBeGreaterThan(0);
    });
  });

  it('shows long names whole on a phone, and follows the keyboard into the address', async () => {
    const { url, feed } = await serve();
    const classes = ['cancel_reservation_and_refund_the_card_on_file', 'x'.repeat(200)];
    const group = 'enterprise-customers-in-asia-and-the-pacific';
    for (const letter of 'ab')
      feed(labelledRecords(3000, { classes, group, model: `${LONG_MODEL}-${letter}`, seed: letter }));
    const page = await open(url, PHONE);
    await expectText(page, '.card').toContain(`Covered least: group ${group}`);
    const cutNames = await page.$$eval('.card .name, .breakdown .name', (names) =>
      names.filter((name) => {
        const [own, room] = [name, name.closest('td, .card')].map((each) => each.getBoundingClientRect());
        return own.width === 0 || own.right > room.right + 1 || own.bottom > room.bottom + 1;
      }),
    );
    expect(cutNames).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
    expect(await page.locator('.chart').first().locator('.x-tick:visible').count()).toBeGreaterThanOrEqual(2);

    for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    await expectText(page, '.model-section h2').toContain('candidate-b');
    expect(new URL(page.url()).searchParams.get('model')).toBe(`${LONG_MODEL}-b`);
    for (let i = 0; i < 5; i++) await page.keyboard.press('Tab');
    expect(await page.getAttribute(':focus', 'aria-label')).toBe('Coverage by class');
    await page.reload();
    await expectText(page, '.model-section h2').toContain('candidate-b');
    await page.goBack();
    await expectText(page, '.model-section h2').toContain('candidate-a');
  });

  it('gives names more room than figures on a desktop', async () => {
    const { url } = reportOf(labelledRecords(300, { group: 'day' }));
    const page = await open(url);
    for (const width of [1024, 1366, 1920]) {
      await page.setViewportSize({ width, height: 800 });
      const widths = await page.$$eval('.breakdown th:first-child', (cells) =>
        cells.map((cell) => cell.offsetWidth),
      );
      expect(widths).toHaveLength(3);
      expect(Math.min(...widths)).toBeGreaterThan(280);
    }
  });

  it('opens a card that is clicked, names an unknown model, and keeps the list fresh under focus', async () => {
    const { url, feed } = await serve();
    for (const model of ['one', 'two']) feed(labelledRecords(300, { model, seed: model }));
    const page = await open(`${url}/?model=gone`);
    await expectText(page, '.notice').toBe('There is no model named gone. This page shows one.');
    await page.locator('.card', { hasText: 'two' }).click();
    await expectText(page, '.model-section h2').toContain('Over time: two');
    await page.focus('[name=model]');
    feed(labelledRecords(3, { model: 'newest', seed: 'newest' }));
    await expectText(page, '[name=model]').toContain('newest');
    expect(await page.inputValue(':focus')).toBe('two');
  });

  it('gives a later alpha its size, interval and classes', async () => {
    const { url, summary } = reportOf(labelledRecords(3000), { alpha: [0.1, 0.01] });
    const [{ more, otherAlphas }] = summary.models;
    const { coverage, low, high, meanSetSize } = more[0].total;
    const page = await open(url);
    await expectText(page, '.card').toMatch(
      new RegExp(
        `target 99%\\s+${percent(coverage)}\\s+${percent(low)} to ${percent(high)}, size ${size(meanSetSize)}`,
      ),
    );
    await page.selectOption('[name=alpha]', { label: '99%' });
    const [worst] = otherAlphas[0].byClass;
    await expectText(page, '.breakdown').toContain(`${worst.name}\t${percent(worst.total.coverage)}`);
  });

  it('dates alerts by the predictions where the labels file has no times', async () => {
    const file = scratchFolder();
    const records = [...labelledRecords(1500), ...labelledRecords(200, { seed: 'fall', wrongShare: 0.9 })];
    const labels = file(
      'labels.csv',
      ['id,label', ...records.map(({ id, label }) => `${id},${label}`)].join('\n'),
    );
    const predictions = records.map(({ id, probs }, i) => ({
      id,
      probs,
      time: Date.UTC(2024, 0, 15) + i * 1000,
    }));
    const page = await open((await replayReport(predictions, '--labels', labels)).url, { timezoneId: 'UTC' });
    await expectText(page, '.alerts').toMatch(/Coverage fell.*15 Jan 2024, 00:2/);
    await expectText(page, '.card').toContain('Last label: 15 Jan 2024');
    expect(await page.innerText('main')).not.toContain('came within');
  });

  it('explains itself in a report, with its date, inputs and settings', async () => {
    const classes = [...'abcdefghi'];
    const page = await open((await replayReport(labelledRecords(300, { classes }), '--window', '777')).url);
    await expectText(page, '.introduction').toMatch(/set of classes.*Coverage is the share/);
    await expectText(page, '.status').toContain(String(new Date().getFullYear()));
    await expectText(page, 'main').toMatch(/Predictions\ntoday\.jsonl[\s\S]*window\n777/);
    await expectText(page, '.glossary dt').toMatch(/Window[\s\S]*Guard/);
    await expectText(page, '.glossary').toContain('Even a set of one class can be wrong');
    await expectText(page, '.sizes').toContain('9–16');
  });

  it("shows users' text as text, in a report with no network and behind a token", async () => {
    const classes = [HOSTILE, '</script><script>alert(2)</script>', '<!--'];
    const title = `</title>${HOSTILE} &amp;`;
    const report = await open(reportOf(labelledRecords(300, { classes }), {}, title).url, { offline: true });
    expect(await report.title()).toBe(title);
    for (const name of classes) await expectText(report, '.breakdown').toContain(name);

    const { url, feed, instance } = await serve({ token: 'secret' });
    feed(labelledRecords(300, { classes, model: HOSTILE, group: HOSTILE }));
    instance.refused({ reason: HOSTILE, source: HOSTILE });
    const live = await open(url, { httpCredentials: { username: 'anyone', password: 'secret' } });
    for (const selector of ['.card', '.breakdown', '.sets', '.refusals'])
      await expectText(live, selector).toContain(HOSTILE);
    for (const page of [report, live]) expect(await page.locator('img').count()).toBe(0);
  });

  it('passes axe-core in light and after a switch to dark, live, stale and as a report', async () => {
    const records = [
      ...labelledRecords(1500, { model: 'good', group: 'day' }),
      ...labelledRecords(1500, { model: 'bad', seed: 'b' }),
      ...labelledRecords(200, { model: 'bad', seed: 'c', wrongShare: 0.9 }),
      ...labelledRecords(3, { model: 'new', seed: 'd' }),
    ];
    const { url, feed, instance, classifier, close } = await serve({ pipeline: { maxError: 0.1 } });
    for (const record of labelledRecords(1500, { model: 'challenger', label: undefined }))
      classifier.predict(record);
    feed(records);
    instance.refused({ reason: 'no probabilities', source: 'predictions[0]@1' });
    const pages = [await open(`${url}/?model=gone`), await open(reportOf(records).url, PHONE)];
    await expectText(pages[0], 'main').toMatch(/Side by side[\s\S]*Decisions/);
    const expectClean = async (page) => {
      await expectText(page, '.card').toContain('Do not trust');
      await page.evaluate(axe.source);
      const { violations, passes } = await page.evaluate('axe.run()');
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
      expect(passes.map(({ id }) => id)).toContain('color-contrast');
    };
    for (const colorScheme of ['light', 'dark']) {
      for (const page of pages) {
        await page.emulateMedia({ colorScheme });
        await expectClean(page);
      }
    }
    const colourOf = (selector) => pages[0].$eval(selector, (element) => getComputedStyle(element).color);
    expect(await colourOf('.legend strong')).toBe(await colourOf('h1'));
    await close();
    await expectText(pages[0], '.status').toBe('Disconnected');
    await expectClean(pages[0]);
  });
});

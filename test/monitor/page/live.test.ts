import { expect, it } from 'vitest';
import { percent } from '../../support/figures.js';
import { expectText, useBrowser } from '../browser.js';
import { describeWith, labelledRecords, serve } from '../helpers.js';

describeWith('chromium')('the live page', () => {
  const open = useBrowser();

  it('follows a service from its start, through warm-up, to failing sets', async () => {
    const { url, feed, state, classifier } = await serve({ pipeline: { guard: false } });
    state.isRestoring = true;
    const page = await open(url);
    await expectText(page, '.notice').toContain('once the state is restored');
    state.isRestoring = false;
    await expectText(page, '.notice').toContain('Waiting for the first prediction');
    feed(labelledRecords(3, { seed: 'first' }));
    await expectText(page, '.card h2').toContain('Warming up');

    feed(labelledRecords(3000));
    await expectText(page, '.card h2').toContain('On target');
    await expectText(page, '.coverage').toBe(percent(classifier.summary().models[0].recent.coverage));
    const lineWidths = await page.$$eval('path.solid', (paths) => paths.map((path) => path.getBBox().width));
    expect(lineWidths.map((width) => width > 95)).toEqual([true, true, true]);

    feed(labelledRecords(300, { seed: 'drifted', wrongShare: 0.9, group: 'night shift' }));
    const alert = classifier.summary().alerts.find(({ kind }) => kind === 'coverage');
    await expectText(page, '.card').toMatch(/Do not trust[\s\S]*group night shift/);
    await expectText(page, '.coverage').toBe(percent(alert.figures.coverage));
    await expectText(page, '.alerts').toContain(alert.message);
  });

  it('keeps its figures and its place through a restart, and says in view that they are old', async () => {
    const { url, feed, close, restart, state } = await serve();
    feed(labelledRecords(500));
    const page = await open(url);
    await expectText(page, '.status').toBe('Live');
    const place = () => page.$eval('.breakdowns', (panels) => panels.getBoundingClientRect().top);
    await page.evaluate(() => scrollTo(0, 800));
    const placeBefore = await place();
    await close();
    await expectText(page, '.notice').toContain('The figures below are from');
    expect((await page.locator('.notice').boundingBox()).y).toBeGreaterThan(0);

    state.isRestoring = true;
    await restart();
    await expectText(page, '.status').toBe('Starting');
    await expectText(page, '.stale .card').toContain('500 labels');
    Object.assign(state, { isRestoring: false, readiness: { ready: false, reason: 'no broker answers' } });
    await expectText(page, '.notice').toContain('no broker answers');
    state.readiness = { ready: true };
    feed(labelledRecords(277, { seed: 'unseen' }));
    await expectText(page, '.card').toContain('777 labels');
    expect(await page.innerText('.status')).toBe('Live');
    expect(Math.abs((await place()) - placeBefore)).toBeLessThan(40);
  });

  it('tells a changed token from an outage', async () => {
    const { url, close, restart } = await serve({ token: 'old' });
    const page = await open(url.replace('//', '//anyone:old@'));
    await expectText(page, '.status').toBe('Live');
    await close();
    await restart({ token: 'new' });
    await expectText(page, '.status').toBe('Token refused');
  });

  it('is live in more tabs than a browser has connections', async () => {
    const { url } = await serve();
    const first = await open(url);
    for (let i = 0; i < 6; i++) await (await first.context().newPage()).goto(url);
    for (const tab of first.context().pages()) await expectText(tab, '.status').toBe('Live');
  });
});

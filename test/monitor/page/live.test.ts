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
    expect(await page.title()).toBe('Coverset');
    await expectText(page, '.coverage').toBe(percent(classifier.summary().models[0].recent.coverage));
    const lineWidths = await page.$$eval('path.solid', (paths) => paths.map((path) => path.getBBox().width));
    expect(lineWidths.map((width) => width > 95)).toEqual([true, true, true]);

    feed(labelledRecords(300, { seed: 'drifted', wrongShare: 0.9, group: 'night shift' }));
    const alert = classifier.summary().alerts.find(({ kind }) => kind === 'coverage');
    await expectText(page, '.card').toMatch(/When the alert was raised[\s\S]*Do not trust/);
    await expectText(page, '.facts.recent').toContain('group night shift');
    await expectText(page, '.alerts strong').toContain('Coverage fell below the target');
    expect(await page.innerText('.card')).not.toMatch(/drift|Covered least/);
    expect(await page.title()).toBe('✕ Do not trust these sets · Coverset');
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
    expect(await page.title()).toBe('! Disconnected · Coverset');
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

  it('says that the instance is overruled, or that its labels are held up', async () => {
    const { url, feed, state } = await serve();
    feed(labelledRecords(500));
    state.readiness = { ready: true, overruled: 'The deployment has other settings (classes ["<b>"]).' };
    const page = await open(url);
    await expectText(page, '.notice').toContain(state.readiness.overruled);
    expect(await page.innerText('.status')).toBe('Overruled');
    state.readiness = { ready: true, stalled: 'The disk is full.' };
    await expectText(page, '.notice').toMatch(/answers predictions.*The disk is full/);
    expect(await page.innerText('.status')).toBe('Stalled');
  });

  it('is not green while the service is behind its input', async () => {
    const { url, feed, instance } = await serve();
    feed(labelledRecords(500));
    instance.setCompleteUntil(Date.now() - 120_000);
    const page = await open(url);
    await expectText(page, '.status').toBe('2 min behind');
    await expectText(page, '.card.watch').toMatch(/Needs a look\s+Coverset is 2 min behind/);
    expect(await page.title()).toBe('! 2 min behind · Coverset');
    instance.setCompleteUntil(Date.now() - 15_000);
    await expectText(page, '.card.on-target').toContain('On target');
    expect(await page.innerText('.status')).toBe('Live');
  });

  it('keeps a reader and the keyboard with their model when the cards reorder', async () => {
    const { url, feed } = await serve({ pipeline: { guard: false } });
    for (const model of 'abc') feed(labelledRecords(600, { model, seed: model }));
    const [read, untouched] = [await open(url), await open(url)];
    await expectText(read, '.subject a').toBe('a\nb\nc');
    for (let i = 0; i < 3; i++) await read.keyboard.press('Tab');
    feed(labelledRecords(200, { model: 'c', seed: 'fall', wrongShare: 0.9 }));
    await expectText(read, '.subject a').toBe('c\na\nb');
    expect(await read.innerText(':focus')).toBe('c');
    await expectText(read, '.model-section h2').toContain('Over time: a');
    await expectText(untouched, '.model-section h2').toContain('Over time: c');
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

import { buildSync } from 'esbuild';
import * as rx from 'rxjs';
import { expect, test } from 'vitest';
import * as inNode from '../src/index.js';
import { useBrowser } from './monitor/browser.js';
import { makeEvents } from './support/traffic.js';

const open = useBrowser();

/** As a user's bundler would: by the package's name, from the built files, and with no polyfill. */
async function pageWithBundle() {
  const { outputFiles } = buildSync({
    stdin: { contents: "export * from 'coverset'; export * as rx from 'rxjs';", resolveDir: '.' },
    bundle: true,
    platform: 'browser',
    globalName: 'coverset',
    write: false,
  });
  const page = await open('about:blank');
  await page.addScriptTag({ content: outputFiles[0].text });
  return page;
}

const inBrowser = (page, work, events) => page.evaluate(`(${work})(coverset, ${JSON.stringify(events)})`);

const events = makeEvents(3000).map((event) => ({ ...event, id: `\uFEFF${event.id}é` }));

test('the class gives the same sets as in Node, and finds ids again on its pages', async () => {
  const work = ({ RollingConformalClassifier }, events) => {
    const classifier = new RollingConformalClassifier();
    const sets = events.map((event) => classifier.predict(event));
    for (const { id, probs } of events) classifier.predict({ id, probs });
    const { labelled, counters } = classifier.summary();
    return { sets, labelled, counters, pages: classifier.pipeline.join.store.log.openPage };
  };
  const result = await inBrowser(await pageWithBundle(), work, events);
  expect(result).toEqual(work(inNode, events));
  expect(result).toMatchObject({ labelled: 3000, counters: { repeatedPredictions: 3000 } });
  expect(result.pages).toBeGreaterThan(3);
});

test('the operators give the same sets and coverage as in Node', async () => {
  const work = ({ rx, ...ours }, events) => {
    const seen = [];
    const events$ = rx.from(events);
    const thresholds$ = events$.pipe(ours.joinLabels([]), ours.conformityScores(), ours.rollingQuantile());
    for (const toSets of [ours.applyThreshold(thresholds$), ours.predictionSets()]) {
      events$
        .pipe(
          toSets,
          rx.tap((set) => seen.push(set)),
          ours.liveCoverage(events$),
          rx.last(),
        )
        .subscribe((last) => seen.push(last));
    }
    return seen;
  };
  const seen = await inBrowser(await pageWithBundle(), work, events);
  expect(seen).toEqual(work({ ...inNode, rx }, events));
  expect(seen.at(-1).coverage).toBeGreaterThan(0.88);
});

test('a batch classifier gives the same sets as in Node', async () => {
  const work = ({ RAPSConformalClassifier, precomputed }, events) => {
    const rows = events.map(({ probs }) => probs);
    const labels = events.map(({ label }) => label);
    return new RAPSConformalClassifier(precomputed).calibrate(rows, labels).predictSet(rows);
  };
  expect(await inBrowser(await pageWithBundle(), work, events)).toEqual(work(inNode, events));
});

test('saving says that a browser has no files', async () => {
  const work = ({ RollingConformalClassifier }) => new RollingConformalClassifier().save('state.bin');
  await expect(inBrowser(await pageWithBundle(), work, [])).rejects.toThrow('a browser has no files');
});

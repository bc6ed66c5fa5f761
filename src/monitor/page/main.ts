import 'uplot/dist/uPlot.min.css';
import './style.css';
import type { Frame } from '../source.js';
import { Dashboard } from './dashboard.js';
import { Feed } from './feed.js';

const report: Frame | null = JSON.parse(document.getElementById('frame')?.textContent ?? 'null');
const dashboard = new Dashboard(report === null);
dashboard.model = new URLSearchParams(location.search).get('model') ?? undefined;

if (report) {
  dashboard.show(report);
} else {
  const feed = new Feed(
    (frame) => dashboard.show(frame),
    () => dashboard.showLost(),
  );
  dashboard.onModelChange = (): void => feed.follow(dashboard.model);
  feed.follow(dashboard.model);
}

import { el } from '../dom.js';
import { percent } from '../format.js';
import type { TaskPage } from '../task-page.js';
import { forecastPanel } from './forecasts.js';

export const REGRESSION: TaskPage = {
  words: {
    answer: 'interval',
    truth: 'the true value',
    size: 'width',
    sizeUnit: 'Width of an interval',
    warmUp: 'intervals have no bounds',
    unreachable: 'No interval can reach the target.',
  },
  introduction: () => [
    'For each predicted number, Coverset gave an ',
    el('strong', {}, 'interval'),
    ' that is promised to hold the true value at a target rate. ',
    el('strong', {}, 'Coverage'),
    ' is the share of intervals that did. The narrower they are at that rate, the more useful they are.',
  ],
  terms: [
    ['Interval', 'The lowest and the highest value that Coverset gives for one predicted number.'],
    ['Width', 'The distance between those, in the labels’ unit. An interval with an open end has none.'],
  ],
  breakdowns: ({ byGroup }) => ({ group: byGroup }),
  shortfall: () => undefined,
  advice: () => undefined,
  facts: ({ misses }, period) =>
    period === 'total' && misses
      ? [
          ['Missed above', percent(misses.above)],
          ['Missed below', percent(misses.below)],
        ]
      : [],
  panels: () => [],
  ownChart: forecastPanel,
  comparisonRows: () => [],
};

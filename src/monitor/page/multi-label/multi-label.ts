import { type Judged, suchUnlistedAs } from '../../../records/summary.js';
import { setSizePanel } from '../classification/classification.js';
import { type Child, el, withNote } from '../dom.js';
import { coverageOrRange, weakestFacts } from '../figures.js';
import { count, interval } from '../format.js';
import type { TaskPage } from '../task-page.js';

export const MULTI_LABEL: TaskPage = {
  words: {
    answer: 'set',
    truth: 'the true tags',
    size: 'set size',
    sizeUnit: 'Tags in a set',
    warmUp: 'sets hold every tag',
    unreachable: 'Too many true tags are missing from the predictions for any set to reach the target.',
  },
  introduction: () => [
    'Where a case can have several tags, Coverset gave a ',
    el('strong', {}, 'set'),
    ' of them. ',
    el('strong', {}, 'Coverage'),
    ' is then recall, the share of a case’s true tags that its set held, or under --cover all the share of sets that held them all. Cases with no true tag are left out of it.',
  ],
  terms: [
    [
      'Recall',
      'The share of a case’s true tags that its set held. For one tag: how often it was in the set when true.',
    ],
    [
      'Precision',
      'The share of a set’s tags that were true. For one tag: how often it was true when in the set. It is not promised.',
    ],
  ],
  breakdowns: ({ byClass, byGroup, bySetSize }) => ({ tag: byClass, group: byGroup, 'set size': bySetSize }),
  shortfall: ({ shortClasses }) =>
    shortClasses.length === 0
      ? undefined
      : {
          words: 'On target overall, not for every tag',
          reason: `Recalled far less than the target: ${shortClasses.map(({ name }) => `tag ${name}`).join(', ')}.`,
          remedy: 'The promise is for all tags together.',
        },
  advice: () => undefined,
  facts: (model, period) => [
    ['Recall', shareText(model.recall?.[period])],
    ['Precision', shareText(model.precision?.[period])],
    ...weakestFacts('tag', model.byClass, model, period),
    period === 'total' &&
      model.unlistedLabels > 0 && [
        `Labels with a tag that was not listed${suchUnlistedAs([model])}`,
        count(model.unlistedLabels),
      ],
  ],
  panels: (model) => setSizePanel(model, 'Tags'),
  comparisonRows: () => [],
};

function shareText(judged: Judged | null | undefined): Child {
  if (!judged) return 'too few labels';
  const text = coverageOrRange(judged);
  return text === interval(judged) ? text : withNote(text, interval(judged));
}

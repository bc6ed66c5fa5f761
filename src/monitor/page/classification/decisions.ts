import type { DecisionStatus } from '../../../records/records.js';
import type { ActedOn, ComparedModel, ModelBrief } from '../../../records/summary.js';
import { type Child, type Fact, facts, panel, withNote } from '../dom.js';
import { errorText } from '../figures.js';
import { count, exactPercent, percent, score } from '../format.js';
import type { Period } from '../least-covered.js';

const WHY_UNDECIDED: Record<Exclude<DecisionStatus, 'deciding'>, string> = {
  'too-few-labels': 'Too few labels have come to tell what is safe.',
  'nothing-safe': 'Even the surest answers are wrong too often.',
  'audits-stalled': 'The labels of audits have stopped.',
};

/** For a card: how much could be acted on, and how often that was wrong. */
export function actingFacts({ singleClass, decisions }: ModelBrief, period: Period): Fact[] {
  return [
    !!singleClass.share && [
      withNote('Sets of one class', `${percent(singleClass.share)} of all`),
      errorIn(singleClass, period),
    ],
    !!decisions && [
      withNote(`Decisions, limit ${exactPercent(decisions.maxError)}`, `${percent(decisions.share)} of all`),
      decisions.decided + decisions.audited > 0 ? errorIn(decisions, period, decisions.maxError) : 'none',
    ],
  ];
}

export function whyUndecided({ decisions }: ModelBrief): string | undefined {
  if (!decisions || decisions.status === 'deciding') return undefined;
  return `Nothing is being decided. ${WHY_UNDECIDED[decisions.status]}`;
}

export function decisionPanel(model: ModelBrief): Child {
  const { decisions } = model;
  if (!decisions) return false;
  const { maxError, confidence, auditsOnly, ignoredLabels } = decisions;
  return panel(
    'Decisions',
    [
      `At most ${exactPercent(maxError)} of them may be wrong. `,
      auditsOnly && 'Their error is judged on audits alone. ',
      whyUndecided(model),
    ],
    facts([
      ['Decided', `${count(decisions.decided)} (${percent(decisions.share)})`],
      [`Held back as audits, at a rate of ${exactPercent(decisions.auditRate)}`, count(decisions.audited)],
      confidence !== null && ['Decided from a top probability of', score(confidence)],
      ignoredLabels > 0 && ['Labels left out, as not a fair sample', count(ignoredLabels)],
    ]),
  );
}

export function decisionRows(models: ComparedModel[]): Child[][] {
  if (models.every(({ decidedShare }) => decidedShare === 0)) return [];
  return [
    ['Decided or audited', ...models.map(({ decidedShare }) => percent(decidedShare))],
    ['Of those', ...models.map(({ decisionError }) => decisionError && errorText(decisionError))],
  ];
}

function errorIn(actedOn: ActedOn, period: Period, limit?: number): Child {
  return actedOn.withheld && !actedOn[period]
    ? 'labels are not a fair sample'
    : errorText(actedOn[period], limit);
}

import type { DecisionStatus } from '../../../records/records.js';
import type { ActedOn, ComparedModel, ModelBrief } from '../../../records/summary.js';
import { type Child, type Fact, facts, name, panel, withNote } from '../dom.js';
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
  const fact = (term: string, actedOn: ActedOn, limit?: number): Fact => {
    const share = period === 'total' ? actedOn.share : actedOn.recentShare;
    if (!share) return [term, 'none'];
    const isWithheld = actedOn.withheld && !actedOn[period];
    return [
      withNote(term, `${percent(share)} of cases`),
      isWithheld ? withNote('error unknown', 'some have no labels') : errorText(actedOn[period], limit),
    ];
  };
  return [
    fact('Sets of one class', singleClass),
    !!decisions &&
      fact(`Decisions, limit ${exactPercent(decisions.maxError)}`, decisions, decisions.maxError),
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
      ...decisions.wronglyDecided.map(
        ({ name: wronged, share }): Fact => [['Decided wrongly: class ', name(wronged)], percent(share)],
      ),
      ignoredLabels > 0 && ['Labels of decided cases, which audits stand in for', count(ignoredLabels)],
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

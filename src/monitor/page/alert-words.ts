import type { Alert, AlertKind } from '../../records/alert.js';
import type { ShownModel } from '../frame.js';
import { count, exactPercent, percent, plural } from './format.js';
import { meanSize, taskOf } from './task.js';

/** What happened, for a reader who has not met the alerts' code names; and the same in a chart's few letters. */
export const ALERT_WORDS: Record<AlertKind, [title: string, brief: string]> = {
  coverage: ['Coverage fell below the target', 'low coverage'],
  unreachable: ['The target cannot be reached', 'out of reach'],
  'decision-error': ['Too many decisions were wrong', 'wrong decisions'],
  drift: ['The model fits its labels worse than it did', 'worse fit'],
  'traffic-shift': ['The model has become less sure of its cases', 'less sure'],
  'label-bias': ['The labelled cases are not typical', 'untypical labels'],
  'labels-stalled': ['Labels have stopped coming', 'no labels'],
  'audits-stalled': ['Audits have stopped getting labels', 'no audits'],
  'labels-unmatched': ['Many labels match no prediction', 'stray labels'],
  'labels-are-guesses': ['The labels look like the model’s own guesses', 'copied labels'],
  'labels-follow-sets': ['Reviewers seem to pick only from the set', 'picked labels'],
  'labels-unrelated': ['The predictions fit their labels no better than chance', 'no fit'],
  'id-conflict': ['One id was used for different cases', 'reused ids'],
  'records-refused': ['Many records are being refused', 'refusals'],
};

/** The others call only for a look. */
export function toneOfAlert(kind: AlertKind): 'failing' | 'watch' {
  return kind === 'coverage' || kind === 'unreachable' || kind === 'decision-error' ? 'failing' : 'watch';
}

/** The figure that raised an alert, what it is held against, and what it was counted on. */
export function alertFigure(
  { figures, decisions }: Alert,
  model: ShownModel | undefined,
): { figure: string; against: string; basis: string } | undefined {
  if (decisions) {
    return {
      figure: percent(decisions.error),
      against: ` of decisions wrong, limit ${exactPercent(decisions.maxError)}`,
      basis: `From the ${plural(decisions.labelled, 'checked decision')} that raised the alert.`,
    };
  }
  if (!figures) return undefined;
  const { coverage, alpha, labelled, fromLabel, toLabel, meanSetSize } = figures;
  const caveat = model?.total?.skew ? ' These are the checked cases only.' : '';
  return {
    figure: percent(coverage),
    against: ` covered, target ${exactPercent(1 - alpha)}`,
    basis: `From ${plural(labelled, 'label')} between ${count(fromLabel)} and ${count(toLabel)}. Mean ${taskOf(model).words.size} ${meanSize(model, meanSetSize)}.${caveat}`,
  };
}

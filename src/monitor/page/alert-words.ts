import type { AlertKind } from '../../records/alert.js';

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
  'id-conflict': ['One id was used for different cases', 'reused ids'],
  'records-refused': ['Many records are being refused', 'refusals'],
};

/** The others call only for a look. */
export function toneOfAlert(kind: AlertKind): 'failing' | 'watch' {
  return kind === 'coverage' || kind === 'unreachable' || kind === 'decision-error' ? 'failing' : 'watch';
}

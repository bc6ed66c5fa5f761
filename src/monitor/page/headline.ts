import type { Alert } from '../../records/alert.js';
import { FEWEST_CHECKED_LABELS, isOpen, supportedCoverage, type Verdict } from '../../records/summary.js';
import type { ShownModel } from '../frame.js';
import { count, duration, percent, plural } from './format.js';
import type { Period } from './least-covered.js';
import { isPartial } from './notices.js';
import { alertsOf, isShort, type Scene } from './scene.js';

/** A live model with neither a prediction nor a label for this long is no longer shown as on target. */
const SILENT_AFTER_MS = 10 * 60_000;

export const VERDICT_WORDS: Record<Verdict, [mark: string, words: string]> = {
  failing: ['✕', 'Do not trust these sets'],
  watch: ['!', 'Needs a look'],
  warming: ['…', 'Warming up'],
  unchecked: ['?', 'Not checked yet'],
  'on-target': ['✓', 'On target'],
};

/** What a card leads with. The figure beside it is for the same `period`. */
export interface Headline {
  /** The verdict whose colour and mark it takes. */
  tone: Verdict;
  words: string;
  reason: string;
  period: Period;
  /** The alert behind a failing verdict. A short fall barely moves a thousand labels, so its own figures are shown. */
  alert?: Alert;
}

/** The summary's verdict is on the latest labels. A report also answers for the whole run, and a live page for now. */
export function headlineOf(scene: Scene, model: ShownModel): Headline {
  const { run, nowMs } = scene;
  const { verdict, total, alpha } = model;
  if (run && verdict !== 'failing' && total && isShort(total, alpha)) {
    const reason = 'Over the whole run, sets missed the true class more often than promised.';
    return { tone: 'watch', words: 'Below target overall', reason, period: 'total' };
  }
  const period = run && verdict === 'on-target' && supportedCoverage(total) !== null ? 'total' : 'recent';
  const reason = reasonFor(scene, model, period);
  const headline: Headline = { tone: verdict, words: VERDICT_WORDS[verdict][1], reason, period };
  if (verdict === 'failing') return { ...headline, ...causeOfFailure(scene, model) };
  if (verdict === 'unchecked' && isOnlyUnverified(model)) return { ...headline, words: 'Not fully checked' };
  if (verdict !== 'on-target') return headline;
  if (run && isPartial(run)) return { ...headline, tone: 'unchecked', words: 'Only part was checked' };
  const silenceMs = nowMs === undefined ? 0 : nowMs - model.activeAtMs;
  if (silenceMs < SILENT_AFTER_MS) {
    if (model.shortClasses.length === 0) return headline;
    const caveat = `${describeShortClasses(model)} The promise is for all traffic together; --by class makes it for each class.`;
    return { ...headline, words: 'On target overall, not for every class', reason: `${reason} ${caveat}` };
  }
  const words = `Silent for ${duration(silenceMs)}`;
  return { tone: 'unchecked', words, reason: 'It was on target as of its latest record.', period };
}

function causeOfFailure({ summary }: Scene, { model, status }: ShownModel): Partial<Headline> {
  const open = alertsOf(summary, model).filter(isOpen);
  const fall = open.find(({ kind, figures }) => (kind === 'coverage' || kind === 'unreachable') && figures);
  const wrong = open.find(({ kind }) => kind === 'decision-error');
  if (fall || !wrong || status === 'unreachable') return { alert: fall };
  return { alert: wrong, words: 'Do not trust the decisions' };
}

function describeShortClasses({ shortClasses }: ShownModel): string {
  const each = shortClasses.map(
    ({ name, coverage, labelled }) => `class ${name} (${percent(coverage)} of ${count(labelled)})`,
  );
  return `Covered far less than the target of late: ${each.join(', ')}.`;
}

function isOnlyUnverified(model: ShownModel): boolean {
  return model.unverifiedShare > 0 && checkedLabels(model) >= FEWEST_CHECKED_LABELS;
}

/** Sets that hold every class prove nothing, so their labels do not count. */
export function checkedLabels({ total, warmingLabels }: Pick<ShownModel, 'total' | 'warmingLabels'>): number {
  return (total?.labelled ?? 0) - warmingLabels;
}

function reasonFor({ summary, run }: Scene, model: ShownModel, period: Period): string {
  const { verdict, status, calibrationCount, alpha } = model;
  const alerts = alertsOf(summary, model.model);
  const open = alerts.filter(isOpen).map(({ kind }) => kind);
  if (open.length > 0) {
    return `${open.length > 1 ? 'Alerts' : 'Alert'} open${run ? ' at the end' : ''}: ${open.join(', ')}.`;
  }
  if (status === 'unreachable')
    return 'Too many labels name no listed class for any set to reach the target.';
  if (verdict === 'watch') {
    const isOnlyClasses = model.shortClasses.length > 0 && !(model.recent && isShort(model.recent, alpha));
    return isOnlyClasses
      ? describeShortClasses(model)
      : 'Recent coverage is further below the target than chance explains.';
  }
  if (verdict === 'warming') {
    return `Scores so far: ${count(calibrationCount)}. Until there are enough, sets hold every class.`;
  }
  if (verdict === 'unchecked') {
    if (isOnlyUnverified(model)) return 'Some kinds of event get too few labels to tell how their sets do.';
    return `A check takes ${FEWEST_CHECKED_LABELS} labels for sets made after the warm-up.`;
  }
  const kept =
    (model[period]?.coverage ?? 1) < 1 - alpha
      ? 'Coverage is under the target by no more than chance explains.'
      : `Sets ${run ? 'held' : 'hold'} the true class as often as promised.`;
  if (run && alerts.length > 0)
    return `${kept} ${plural(alerts.length, 'alert')} began and ended on the way.`;
  return `${kept} No alert ${run ? 'was raised' : 'is open'}.`;
}

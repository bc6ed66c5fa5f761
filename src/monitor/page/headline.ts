import type { Alert } from '../../records/alert.js';
import { FEWEST_CHECKED_LABELS, isOpen, supportedCoverage, type Verdict } from '../../records/summary.js';
import type { ShownModel } from '../frame.js';
import { ALERT_WORDS } from './alert-words.js';
import { checkedLabels } from './figures.js';
import { capital, count, duration, plural } from './format.js';
import type { Period } from './least-covered.js';
import { isPartial } from './notices.js';
import { alertsOf, isShort, type Scene } from './scene.js';
import { taskOf } from './task.js';

/** A live model with neither a prediction nor a label for this long is no longer shown as on target. */
const SILENT_AFTER_MS = 10 * 60_000;

export const MARKS: Record<Verdict, string> = {
  failing: '✕',
  watch: '!',
  warming: '…',
  unchecked: '?',
  'on-target': '✓',
};

const WORDS: Record<Exclude<Verdict, 'failing'>, string> = {
  watch: 'Needs a look',
  warming: 'Warming up',
  unchecked: 'Not checked yet',
  'on-target': 'On target',
};

const UNVERIFIED = 'Part of the traffic has too few labels to tell how it does.';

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
  const { run, nowMs, behindMs } = scene;
  const { verdict, total, settings } = model;
  const alpha = Math.max(model.alpha, ...Object.values(settings?.classAlpha ?? {}));
  const task = taskOf(model);
  const { answer, truth } = task.words;
  if (run && verdict !== 'failing' && total && isShort(total, alpha)) {
    const reason = `Over the whole run, ${answer}s missed ${truth} more often than promised.`;
    return { tone: 'watch', words: 'Below target overall', reason, period: 'total' };
  }
  // A report answers for its whole run, unless there is news at its end.
  const period = run && (verdict === 'on-target' || verdict === 'unchecked') ? 'total' : 'recent';
  const reason = reasonFor(scene, model, period);
  const lead = (tone: Verdict, words: string, because = reason): Headline => ({
    tone,
    words,
    reason: because,
    period,
  });
  if (verdict === 'failing')
    return { ...lead(verdict, `Do not trust these ${answer}s`), ...causeOfFailure(scene, model) };
  if (behindMs !== undefined)
    return lead('watch', WORDS.watch, `Coverset is ${duration(behindMs)} behind. As of then: ${reason}`);
  if (verdict === 'unchecked' && isOnlyUnverified(model)) return lead(verdict, 'Not fully checked');
  if (verdict !== 'on-target') return lead(verdict, WORDS[verdict]);
  if (run && supportedCoverage(total) === null) return lead('unchecked', 'Not fully checked', UNVERIFIED);
  if (run && isPartial(run)) return lead('unchecked', 'Only part was checked');
  const silenceMs = nowMs === undefined ? 0 : nowMs - model.activeAtMs;
  if (silenceMs >= SILENT_AFTER_MS)
    return lead(
      'unchecked',
      `Silent for ${duration(silenceMs)}`,
      'It was on target as of its latest record.',
    );
  const shortfall = task.shortfall(model);
  return shortfall
    ? lead(verdict, shortfall.words, `${reason} ${shortfall.reason} ${shortfall.remedy}`)
    : lead(verdict, WORDS[verdict]);
}

function causeOfFailure({ summary }: Scene, { model, status }: ShownModel): Partial<Headline> {
  const open = alertsOf(summary, model).filter(isOpen);
  const fall = open.find(({ kind, figures }) => (kind === 'coverage' || kind === 'unreachable') && figures);
  const wrong = open.find(({ kind }) => kind === 'decision-error');
  if (fall || !wrong || status === 'unreachable') return { alert: fall };
  return { alert: wrong.decisions && wrong, words: 'Do not trust the decisions' };
}

function isOnlyUnverified(model: ShownModel): boolean {
  return model.advice !== null && checkedLabels(model) >= FEWEST_CHECKED_LABELS;
}

function reasonFor({ summary, run }: Scene, model: ShownModel, period: Period): string {
  const { verdict, status, calibrationCount, alpha } = model;
  const alerts = alertsOf(summary, model.model);
  const { words, shortfall } = taskOf(model);
  const open = alerts.filter(isOpen).map(({ kind }) => `${ALERT_WORDS[kind][0]}.`);
  if (open.length > 0) return `${run ? 'At the end of the run: ' : ''}${open.join(' ')}`;
  if (status === 'unreachable') return words.unreachable;
  const { concern } = model;
  if (concern) return [concern, shortfall(model)?.reason].join(' ').trim();
  if (verdict === 'warming') {
    return `Scores so far: ${count(calibrationCount)}. Until there are enough, ${words.warmUp}.`;
  }
  if (verdict === 'unchecked') {
    if (isOnlyUnverified(model)) return UNVERIFIED;
    return `A check takes ${FEWEST_CHECKED_LABELS} labels for ${words.answer}s made after the warm-up.`;
  }
  const kept =
    (model[period]?.coverage ?? 1) < 1 - alpha
      ? 'Coverage is under the target by no more than chance explains.'
      : `${capital(words.answer)}s ${run ? 'held' : 'hold'} ${words.truth} as often as promised.`;
  if (run && alerts.length > 0)
    return `${kept} ${plural(alerts.length, 'alert')} began and ended on the way.`;
  return `${kept} No alert ${run ? 'was raised' : 'is open'}.`;
}

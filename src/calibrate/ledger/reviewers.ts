import { oddsPayoff } from '../../conformal/detectors/e-detector.js';
import type { Outcome } from '../../records/events.js';

/** The bets that a truth outside the answer gets its label only this share of the time. */
const LOOKS_OUTSIDE = [0.3, 0.6];
/** The one that labels must disprove, to be trusted again. */
const TO_DISPROVE = 0.4;
/** The bet that an audit misses this many times as often as another label, as it does if it alone shows everything. */
const AUDIT_ODDS = 3;
/** The log of the odds at which labels are trusted again. At 5, reviewers who sometimes look outside pass by chance. */
const PROOF = 8;
/** The shares that the tests go by are those of about this many labels. */
const MEMORY = { borderline: 60, audits: 2000 };

/** Answers that the draw enlarged are taken to get more labels if they lead by this much, about two standard errors. */
const CLEAR_LEAD = 4;
/** Answers of this size and more share one control. */
const LARGEST_CONTROL = 16;
/** In a near tie, an honest label favours the likelier one by at most these odds, or their ratio to this power times the model's sharpness. */
const NEAR_TIE = { odds: 1.4, power: 1.5, slack: 1.3 };
/** The factor by which the width of near ties follows the model's errors. */
const WIDTH_STEP = 1.22;

export type ReviewedLabel = Pick<
  Outcome,
  'sequence' | 'losses' | 'sizes' | 'isGuessRight' | 'idHandling' | 'borderline' | 'nearTie' | 'auditWeight'
>;

/** Evidence that adds up, and never falls below 0 (Page 1954). `from` is the event at which it last left 0. */
interface Cusum {
  sum: number;
  from: number;
}

/** Where the label was the top answer: how often a borderline one was in the answer, and out, against its odds. */
interface Control {
  inside: number;
  outside: number;
}

export interface Doubt {
  /** The labels that stand for the traffic. */
  trusted: 'all' | 'audits' | 'none';
  /** No label of the events from the first of these up to the second is to be believed. */
  doubtedFrom: number;
  doubtedEnd: number;
  /** The model whose answers the labels depend on, if it is another. */
  lender?: string;
}

/** Whether a model's labels depend on its answers, as they do where reviewers are offered nothing else. */
export interface Reviewers extends Doubt {
  /** That trusted labels depend on the answer: one for each bet. */
  dependence: Cusum[];
  /** That audits do not, by each of two tests, and that other labels do not. */
  honestAudits: Cusum;
  auditMisses: Cusum;
  honestRest: Cusum;
  /** By the size of an answer without its borderline member, since a rule for review is apt to turn on one size. */
  controls: Control[];
  /** The widest near tie that counts, and the last that did. */
  tieWidth: number;
  lastTie: number;
  /** How many labels have been put to the test. A near tie tells half as much. */
  trials: number;
  /** Of the events that were open to an audit. */
  labels: number;
  audits: number;
}

const newCusum = (): Cusum => ({ sum: 0, from: 0 });

export function newReviewers(): Reviewers {
  return {
    trusted: 'all',
    doubtedFrom: 0,
    doubtedEnd: 0,
    controls: [],
    tieWidth: 0.05,
    lastTie: 0,
    trials: 0,
    labels: 0,
    audits: 0,
    ...newTests(),
  };
}

function newTests(): Pick<Reviewers, 'dependence' | 'honestAudits' | 'auditMisses' | 'honestRest'> {
  const [honestAudits, auditMisses, honestRest] = [newCusum(), newCusum(), newCusum()];
  return { dependence: LOOKS_OUTSIDE.map(newCusum), honestAudits, auditMisses, honestRest };
}

export function isCalm({ trusted, dependence }: Reviewers): boolean {
  return trusted !== 'none' && dependence.every(({ sum }) => sum === 0);
}

/** Takes the label of the event at this place. False if it has moved no test, as most do not. */
export function testReviewed(
  state: Reviewers,
  label: ReviewedLabel,
  place: number,
  sharpness: number,
): boolean {
  const { borderline, nearTie, auditWeight, isGuessRight, losses } = label;
  if (borderline) {
    const control = controlFor(state, label.sizes[0] - Number(borderline > 0));
    if (isGuessRight) countControl(control, borderline);
    else testLabel(state, label, oddsOfDraw(control, Math.abs(borderline)), place);
  }
  const isNearTie = nearTie !== undefined && Math.abs(nearTie) < state.tieWidth;
  // One row that recurs, as a tree's leaf does, may simply be surer than it says. Only another is a new trial.
  if (isNearTie && sharpness < Infinity && Math.abs(nearTie) !== state.lastTie) {
    state.lastTie = Math.abs(nearTie);
    const odds = Math.exp(NEAR_TIE.power * Math.max(1, sharpness) * Math.abs(nearTie));
    testLabel(state, label, Math.max(NEAR_TIE.odds, odds), place);
  }
  // A model may be far surer than it says. But one that has no more near ties than errors is truly torn in them.
  if (isNearTie === isGuessRight)
    state.tieWidth = Math.min(1, state.tieWidth * (isNearTie ? 1 / WIDTH_STEP : WIDTH_STEP));
  if (auditWeight !== undefined) testAudit(state, auditWeight > 0, losses[0], place);
  return (
    isNearTie || (!isGuessRight && borderline !== undefined) || (auditWeight !== undefined && losses[0] > 0)
  );
}

/**
 * After a label has moved a test. If labels turn out to depend on the answers, they are doubted from `calmUntil` on.
 * Honest ones take at least `labelsPerFalseAlert` to raise that alarm, on average.
 */
export function reviewTrust(
  state: Reviewers,
  { auditWeight }: ReviewedLabel,
  calmUntil: number,
  labelsPerFalseAlert: number,
): void {
  const { trusted, dependence, auditMisses } = state;
  const alarmAt = Math.log((LOOKS_OUTSIDE.length + 1) * labelsPerFalseAlert);
  // Where few events but audits get labels, those few may just be the easy ones.
  const auditsDiffer =
    trusted === 'all' &&
    auditMisses.sum > alarmAt &&
    state.audits * (auditWeight || Infinity) < 2 * state.labels;
  // Audits can pass by chance, and are too few to raise the alarm again soon. But such a proof fades, and a true one grows.
  const hasProofFaded = trusted === 'audits' && Math.max(state.honestAudits.sum, auditMisses.sum) < PROOF / 2;
  if (auditsDiffer || hasProofFaded || dependence.some(({ sum }) => sum > alarmAt)) {
    if (state.doubtedEnd <= state.doubtedFrom)
      state.doubtedFrom = Math.min(calmUntil, auditsDiffer ? auditMisses.from : calmUntil);
    Object.assign(state, newTests(), { trusted: 'none', doubtedEnd: Infinity });
    if (trusted === 'all') state.auditMisses = auditMisses;
  }
  if (state.trusted === 'all') return;
  const proof = [state.honestAudits, state.auditMisses].find(({ sum }) => sum > PROOF);
  if (state.honestRest.sum > PROOF)
    Object.assign(state, newTests(), { trusted: 'all', doubtedEnd: state.honestRest.from });
  else if (state.trusted === 'none' && proof)
    Object.assign(state, { trusted: 'audits', doubtedEnd: proof.from });
}

function controlFor({ controls }: Reviewers, size: number): Control {
  const at = Math.min(size, LARGEST_CONTROL);
  while (controls.length <= at) controls.push({ inside: 1, outside: 1 });
  return controls[at];
}

/** Larger answers may simply be the ones that get reviewed. That shows here too, where the draw hid no label. */
function countControl(control: Control, borderline: number): void {
  const kept = 1 - 1 / MEMORY.borderline;
  control.inside = kept * control.inside + (borderline > 0 ? 1 - borderline : 0);
  control.outside = Math.max(1e-6, kept * control.outside + (borderline < 0 ? -borderline : 0));
}

/** An honest label does not depend on the draw, so its answer held it with just the chance that it had. */
function oddsOfDraw({ inside, outside }: Control, chance: number): number {
  return (chance / (1 - chance)) * (inside - outside > CLEAR_LEAD ? inside / outside : 1);
}

/** For a label that its answer would hold at these odds, were it honest. */
function testLabel(state: Reviewers, outcome: ReviewedLabel, honestOdds: number, place: number): void {
  const { trusted, dependence } = state;
  const { auditWeight, idHandling, losses } = outcome;
  state.trials += outcome.borderline ? 1 : 0.5;
  const isAudit = auditWeight ? auditWeight > 0 : idHandling === 'audited';
  if (trusted === 'all' || (trusted === 'audits' && isAudit))
    for (let bet = 0; bet < dependence.length; bet++)
      step(dependence[bet], oddsPayoff(losses[0], 1 / (1 + honestOdds), LOOKS_OUTSIDE[bet]), place);
  if (trusted === 'all') return;
  // Here the doubt must favour dependence, so a near tie is taken to be all but even.
  const odds = outcome.borderline ? honestOdds : honestOdds / NEAR_TIE.slack;
  step(
    isAudit ? state.honestAudits : state.honestRest,
    1 / oddsPayoff(losses[0], 1 / (1 + odds), TO_DISPROVE),
    place,
  );
}

/** If audits are reviewed as other events are, they have their share of the misses and no more. */
function testAudit(state: Reviewers, isAudit: boolean, loss: number, place: number): void {
  const kept = 1 - 1 / MEMORY.audits;
  state.labels = kept * state.labels + 1;
  state.audits = kept * state.audits + Number(isAudit);
  if (loss === 1)
    step(state.auditMisses, oddsPayoff(Number(isAudit), state.audits / state.labels, AUDIT_ODDS), place);
}

function step(cusum: Cusum, payoff: number, place: number): void {
  if (cusum.sum === 0) cusum.from = place;
  cusum.sum = Math.max(0, cusum.sum + Math.log(payoff));
}

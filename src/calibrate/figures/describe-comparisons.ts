import type { CoverageCounts } from '../../conformal/metrics.js';
import { type Comparisons, DECISIONS, DISPUTES, type PairEvidence, SETS } from '../../records/comparison.js';
import { countsOf, labelsIn } from '../../records/evidence.js';
import { quote } from '../../records/read-fields.js';
import {
  type ComparedModel,
  type Comparison,
  type ModelBrief,
  supportedCoverage,
} from '../../records/summary.js';
import type { Reading } from '../ledger/reading.js';
import { errorOf, isFairSample, type Readings } from './judged.js';

/** Two models with this share of their labels in common answer the same traffic. */
const SAME_TRAFFIC = 0.98;
/** People look often, so a difference counts only at this many standard errors. */
const CLEAR_Z = 3.1;
const CLEARLY_SMALLER = 0.9;
const FEWEST_LABELS = 500;

/** The pair with the most shared events comes first. */
export function describeComparisons(
  comparisons: Comparisons,
  readingsOf: Map<string, Readings>,
  briefs: readonly ModelBrief[],
): Comparison[] {
  return [...comparisons.values()]
    .filter(({ models, evidence }) => labelsIn(evidence) > 0 && models.every((name) => readingsOf.has(name)))
    .sort((a, b) => labelsIn(b.evidence) - labelsIn(a.evidence))
    .map((pair) => {
      const totals = pair.models.map((name) => (readingsOf.get(name) as Readings).total);
      const labelled = labelsIn(pair.evidence);
      const shared = { names: [...pair.models], labelled };
      if (totals.every(isFairSample)) return { ...shared, ...compareLabels(pair, totals), withheld: null };
      const own = briefs.filter(({ model }) => pair.models.includes(model)).flatMap(ownFigures);
      if (own.length === 2 && totals.every(({ labels }) => labelled >= SAME_TRAFFIC * labels))
        return {
          ...shared,
          models: own.sort((a, b) => (a.model < b.model ? -1 : 1)),
          better: null,
          withheld: null,
        };
      const withheld = 'The cases that were checked are not typical of those that both models answered.';
      return { ...shared, models: [], better: null, withheld };
    });
}

function compareLabels(
  { models: names, evidence }: PairEvidence,
  totals: Reading[],
): Pick<Comparison, 'models' | 'better'> {
  const auditsOnly = totals.some((total) => total.auditsOnly);
  const countsIn = (block: number): CoverageCounts => countsOf([evidence], auditsOnly, block);
  if (countsIn(SETS).count === 0) return { models: [], better: null };
  const models = names.map((model, side): ComparedModel => {
    const [sets, decisions] = [countsIn(SETS + side), countsIn(DECISIONS + side)];
    return {
      model,
      coverage: sets.coverage,
      ...sets.interval(),
      meanSetSize: sets.meanSetSize,
      decidedShare: decisions.save().weight / sets.save().weight,
      decisionError: errorOf(decisions),
    };
  });
  return { models, better: betterOf(models, countsIn(DISPUTES), countsIn(SETS).effectiveCount) };
}

function betterOf(models: ComparedModel[], disputes: CoverageCounts, labels: number): Comparison['better'] {
  const { low, high } = disputes.interval(CLEAR_Z);
  if (low > 0.5 || high < 0.5) {
    const share = Math.round(100 * Math.max(disputes.coverage, 1 - disputes.coverage));
    const reason = `Where only one of the two has the right top answer, it is this one ${share}% of the time.`;
    return { model: models[Number(high < 0.5)].model, reason };
  }
  const [smaller, larger] = models.toSorted((a, b) => a.meanSetSize - b.meanSetSize);
  if (labels < FEWEST_LABELS || smaller.meanSetSize >= CLEARLY_SMALLER * larger.meanSetSize) return null;
  const reason = `Its answers are narrower than those of ${quote(larger.model)}, and are covered as often.`;
  return smaller.high >= larger.coverage ? { model: smaller.model, reason } : null;
}

/** A model's figures for all of its own traffic, if the labels support them. */
function ownFigures({ model, total, meanSetSize, decisions, predictions }: ModelBrief): ComparedModel[] {
  const coverage = supportedCoverage(total);
  if (!total || coverage === null || meanSetSize === null) return [];
  const decidedShare = decisions ? (decisions.decided + decisions.audited) / predictions : 0;
  const { low, high } = total;
  return [{ model, coverage, low, high, meanSetSize, decidedShare, decisionError: decisions?.total ?? null }];
}

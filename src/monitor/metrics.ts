import { Counter, Gauge, Registry } from 'prom-client';
import type { ModelBrief, Summary } from '../calibrate/summarize.js';
import { ALERT_KINDS } from '../records/alert.js';
import { DECISION_STATUSES } from '../records/records.js';
import type { ActedOn, Quantiles } from '../records/summary.js';
import { isOpen, supportedCoverage, VERDICTS } from '../records/summary.js';
import type { MonitorSource } from './source.js';

type Sample = [labels: Record<string, string>, value: number | null | undefined];

/** A name that ends in `_total` is a counter. A sample without a value is left out. */
type Family = [name: string, help: string, samples: Sample[]];

type Reader = [name: string, help: string, read: (model: ModelBrief) => Sample[1]];

export const METRICS_CONTENT_TYPE: string = Registry.PROMETHEUS_CONTENT_TYPE;

/** The only label that holds users' text is `model`, and the number of live models is limited. */
export function renderMetrics(source: MonitorSource): Promise<string> {
  const summary = source.summary(() => false);
  const families = [
    ...(summary ? [...modelFamilies(summary), ...deploymentFamilies(summary)] : []),
    ...instanceFamilies(source),
  ];
  const registry = new Registry();
  for (const [name, help, samples] of families) {
    const known = samples.filter((sample): sample is [Sample[0], number] => sample[1] != null);
    if (known.length === 0) continue;
    const labelNames = [...new Set(known.flatMap(([labels]) => Object.keys(labels)))];
    const config = { name: `coverset_${name}`, help, labelNames, registers: [registry] };
    const metric = name.endsWith('_total') ? new Counter(config) : new Gauge(config);
    for (const [labels, value] of known) metric.inc(labels, value);
  }
  return registry.metrics();
}

function modelFamilies({ models }: Summary): Family[] {
  const readers: Reader[] = [
    ['predictions_total', 'Predictions answered.', (m) => m.predictions],
    ['warming_sets_total', 'Sets made while there were too few scores.', (m) => m.warmingSets],
    [
      'set_classes_total',
      'The sizes of all sets, added up.',
      (m) => (m.task === 'regression' ? null : Math.round((m.meanSetSize ?? 0) * m.predictions)),
    ],
    // A counter that falls reads as a reset, so these three leave corrections to the gauges that follow them.
    ['labelled_total', 'Predictions that met their label.', (m) => m.firstLabels.labelled],
    [
      'labelled_weight_total',
      'Labelled sets, each weighted by 1 / sampleRate.',
      (m) => rounded(m.firstLabels.weight),
    ],
    [
      'covered_weight_total',
      'The weight of labelled sets that held their first label.',
      (m) => rounded(m.firstLabels.coveredWeight),
    ],
    [
      'amended_labelled_weight',
      'What corrections and retractions add to labelled_weight_total.',
      (m) => m.amended.weight,
    ],
    ['amended_covered_weight', 'What they add to covered_weight_total.', (m) => m.amended.coveredWeight],
    ['coverage_ratio', 'Coverage since the start.', (m) => supportedCoverage(m.total)],
    [
      'recent_coverage_ratio',
      'Coverage over about the last 1,000 labels.',
      (m) => supportedCoverage(m.recent),
    ],
    ['recent_coverage_low_ratio', 'The bottom of its 95% interval.', (m) => m.recent?.low],
    ['recent_coverage_high_ratio', 'The top of its 95% interval.', (m) => m.recent?.high],
    ['recall_ratio', 'For tags: recall since the start.', (m) => supportedCoverage(m.recall?.total ?? null)],
    ['recent_recall_ratio', 'The same, lately.', (m) => supportedCoverage(m.recall?.recent ?? null)],
    [
      'precision_ratio',
      'For tags: precision since the start.',
      (m) => supportedCoverage(m.precision?.total ?? null),
    ],
    ['recent_precision_ratio', 'The same, lately.', (m) => supportedCoverage(m.precision?.recent ?? null)],
    [
      'recent_width',
      'For numbers: the mean width of the recent intervals that have both ends.',
      (m) =>
        (m.task === 'regression' && supportedCoverage(m.recent) !== null && m.recent?.meanSetSize) || null,
    ],
    ['missed_below_ratio', 'For numbers: the share of labels below their interval.', (m) => m.misses?.below],
    ['missed_above_ratio', 'The share above it. Both are since the start.', (m) => m.misses?.above],
    ['checked_ratio', 'The share of predictions that have a label.', (m) => m.checkedShare],
    ['unverified_ratio', 'The share of recent traffic that no labels speak for.', (m) => m.unverifiedShare],
    [
      'estimated_coverage_ratio',
      'An estimate for the sets that still wait for labels.',
      (m) => m.estimatedCoverage,
    ],
    ['threshold', 'The score threshold, if finite.', (m) => m.threshold],
    [
      'plain_threshold',
      'The score threshold without the guard and traffic weights, if finite.',
      (m) => m.plainThreshold,
    ],
    ['window_scores', 'Scores in the calibration window.', (m) => m.calibrationCount],
    ['single_class_ratio', 'The share of sets that had one class.', (m) => m.singleClass.share],
    ['recent_single_class_ratio', 'The same over the recent period.', (m) => m.singleClass.recentShare],
    ...errorReaders('single_class', 'sets of one class', (m) => m.singleClass),
    ['max_error_ratio', 'The share of decisions that may be wrong.', (m) => m.decisions?.maxError],
    ['decided_total', 'Predictions that got a decision.', (m) => m.decisions?.decided],
    ['audited_total', 'Would-be decisions that were held back for audit.', (m) => m.decisions?.audited],
    ['decided_ratio', 'The share of predictions that got a decision.', (m) => m.decisions?.share],
    ['recent_decided_ratio', 'The same over the recent period.', (m) => m.decisions?.recentShare],
    ['decision_confidence', 'The lowest confidence that is decided now.', (m) => m.decisions?.confidence],
    ...errorReaders('decision', 'decisions', (m) => m.decisions),
  ];
  const statuses = models.flatMap(({ model, decisions }) =>
    DECISION_STATUSES.map(
      (status): Sample => [{ model, status }, decisions && Number(status === decisions.status)],
    ),
  );
  const verdicts = models.flatMap(({ model, verdict }) =>
    VERDICTS.map((each): Sample => [{ model, verdict: each }, Number(each === verdict)]),
  );
  return [
    ...readers.map(
      ([name, help, read]): Family => [name, help, models.map((m) => [{ model: m.model }, read(m)])],
    ),
    ['verdict', 'One for the verdict that holds, and zero for the others.', verdicts],
    ['decision_status', 'One for whether events are being decided, or else for why not.', statuses],
  ];
}

/** A counter that slips back by a hair reads as a reset. */
function rounded(sum: number): number {
  return Math.max(0, Math.round(sum * 1e3) / 1e3);
}

/** A counter cannot follow weights that are learnt again and again, so it counts the labels as they came. */
function errorReaders(name: string, what: string, of: (model: ModelBrief) => ActedOn | null): Reader[] {
  return [
    [`${name}_error_ratio`, `The share of ${what} that were wrong.`, (m) => of(m)?.total?.error],
    [`recent_${name}_error_ratio`, 'The same over recent labels.', (m) => of(m)?.recent?.error],
    [`recent_${name}_error_low_ratio`, 'The bottom of its 95% interval.', (m) => of(m)?.recent?.low],
    [`recent_${name}_error_high_ratio`, 'The top of its 95% interval.', (m) => of(m)?.recent?.high],
  ];
}

function deploymentFamilies({ alpha, alerts, counters, labelDelayMs, models }: Summary): Family[] {
  const open = alerts.filter(isOpen);
  const byRecord = (prediction: number, label: number): Sample[] => [
    [{ record: 'prediction' }, prediction],
    [{ record: 'label' }, label],
  ];
  return [
    ['target_coverage_ratio', 'One minus the first alpha.', [[{}, 1 - alpha]]],
    ['models', 'Live models.', [[{}, models.length]]],
    [
      'open_alerts',
      'Open alerts. Those that concern all models have no model label.',
      [
        ...ALERT_KINDS.map((kind): Sample => [{ kind }, 0]),
        ...open.map(({ kind, model }): Sample => [model === undefined ? { kind } : { kind, model }, 1]),
      ],
    ],
    ['labels_total', 'Labels read.', [[{}, counters.labels]]],
    ['early_labels_total', 'Labels that came before their prediction.', [[{}, counters.earlyLabels]]],
    [
      'unlisted_labels_total',
      'Labels that named no listed class.',
      [[{}, counters.unlistedLabels + counters.withdrawnUnlistedLabels]],
    ],
    ['corrected_labels_total', 'Labels that replaced an earlier one.', [[{}, counters.correctedLabels]]],
    ['retracted_labels_total', 'Retractions of a label.', [[{}, counters.retractedLabels]]],
    ['skipped_deletions_total', 'Tombstones and Debezium deletes.', [[{}, counters.skippedDeletions]]],
    ['refused_total', 'Records that could not be read.', [[{}, counters.refused]]],
    ['conflicts_total', 'Ids that came again with other probabilities.', [[{}, counters.conflicts]]],
    [
      'repeated_total',
      'Records that came again.',
      byRecord(counters.repeatedPredictions, counters.repeatedLabels),
    ],
    [
      'expired_total',
      'Records that waited past the horizon.',
      byRecord(counters.expiredPredictions, counters.expiredLabels),
    ],
    [
      'waiting',
      'Records that wait for their other half.',
      byRecord(counters.waitingPredictions, counters.waitingLabels),
    ],
    ['label_delay_seconds', 'From prediction to label, lately.', inSeconds(labelDelayMs)],
  ];
}

function instanceFamilies(source: MonitorSource): Family[] {
  const { answered, refused, latencyMs, lag, behindMs } = source.instance.read();
  const { user, system } = process.cpuUsage();
  return [
    ['instance_ready', 'One if this instance is ready.', [[{}, Number(source.readiness().ready)]]],
    [
      'instance_stalled',
      'One if labels or alerts are held up on this instance.',
      [[{}, Number(Boolean(source.readiness().stalled))]],
    ],
    [
      'instance_overruled',
      "One if the deployment's options are not this instance's own.",
      [[{}, Number(Boolean(source.readiness().overruled))]],
    ],
    ['instance_sets_total', 'Sets that this process has emitted.', [[{}, answered]]],
    ['instance_refused_total', 'Records that this process has refused.', [[{}, refused]]],
    ['instance_latency_seconds', 'From prediction to set, lately.', inSeconds(latencyMs)],
    [
      'instance_lag_records',
      'Records that a stage has yet to read.',
      lag.map(({ stage, records }) => [{ stage }, records]),
    ],
    [
      'instance_behind_seconds',
      'The age of the oldest input that the figures may not yet include.',
      [[{}, behindMs && behindMs / 1000]],
    ],
    ['instance_cpu_seconds_total', 'CPU time of this process.', [[{}, (user + system) / 1e6]]],
    ['instance_resident_memory_bytes', 'Resident memory of this process.', [[{}, process.memoryUsage.rss()]]],
  ];
}

function inSeconds(quantilesMs: Quantiles | null): Sample[] {
  return Object.entries(quantilesMs ?? {}).map(([name, ms]) => [{ percentile: name.slice(1) }, ms / 1000]);
}

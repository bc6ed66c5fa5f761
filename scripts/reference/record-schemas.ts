import { z } from 'zod';
import { LIMITS } from '../../src/limits.js';
import { ALERT_KINDS } from '../../src/records/alert.js';
import { modelShape, pipelineShape, STRATIFIERS, TASK_NAMES } from '../../src/records/options.js';
import { DECISION_STATUSES } from '../../src/records/records.js';
import { VERDICTS } from '../../src/records/summary.js';
import { COUNTER_NAMES } from '../../src/records/tally.js';

const count = z.int().min(0);
const figure = z.number().nullable();
const alpha = z.number().gt(0).lt(1).describe('The promised miss rate.');
const threshold = figure.describe('Null when infinite.');
const status = z.enum(['calibrated', 'warming', 'unreachable']);
const classNames = z.array(z.union([z.string(), z.number()]));

const setAtAlpha = z.object({
  set: classNames.describe('Likeliest class first: names where known, or else columns counted from 0.'),
  alpha,
  threshold: threshold.optional(),
  thresholds: z.record(z.string(), threshold).optional().describe('With --by class, in place of threshold.'),
  warmingClasses: classNames.optional().describe('With --by class: those with too few scores.'),
  status,
});

const predictionSet = z.object({
  id: z.string(),
  model: z.string(),
  group: z.string().optional(),
  ...setAtAlpha.shape,
  calibrationCount: count.describe('How many scores were in the window.'),
  settings: z
    .string()
    .optional()
    .describe('Names the options that made it. Sets from earlier releases lack it.'),
  more: z.array(setAtAlpha).optional().describe('The sets for the second and later alphas.'),
  decision: classNames.element
    .nullable()
    .optional()
    .describe('With --max-error: the class that is safe to act on, or null.'),
  undecided: z
    .enum(['unsure', 'audit', ...z.enum(DECISION_STATUSES).exclude(['deciding']).options])
    .optional()
    .describe('Why the decision is null.'),
  audit: z.literal(true).optional().describe('Drawn for labelling by --audit-rate.'),
  u: z.number().optional().describe("With --explain: the event's uniform draw."),
  pValues: z
    .union([z.array(z.number()), z.record(z.string(), z.number())])
    .optional()
    .describe('With --explain.'),
  passed: z.record(z.string(), z.unknown()).optional().describe('The fields named by --pass-fields.'),
});

const interval = z.array(figure).length(2).describe('The lowest and the highest value. Null where infinite.');
const intervalAtAlpha = z.object({ interval, alpha, status });

const predictionInterval = predictionSet
  .pick({
    id: true,
    model: true,
    group: true,
    calibrationCount: true,
    settings: true,
    audit: true,
    passed: true,
  })
  .extend({
    ...intervalAtAlpha.shape,
    more: z.array(intervalAtAlpha).optional().describe('The intervals for the second and later alphas.'),
  });

const name = z.union([z.string().min(1).max(LIMITS.nameLength), z.number()]);
const probability = z.number().min(0).max(1);

const event = z.object({
  id: name.describe('What a prediction and its label share.'),
  sampleRate: probability.optional().describe("The event's whole chance of being labelled."),
  time: z.union([z.number(), z.string()]).optional().describe('Epoch milliseconds or ISO 8601.'),
});

const className = z.union([name, z.boolean()]);

const tags = z.array(className).describe('Under --task multi-label: the true tags, which may be none.');

const prediction = event.extend({
  probs: z
    .union([z.array(probability), z.record(z.string(), probability)])
    .describe('In column order, or by name. Those of tags need not sum to 1.'),
  classes: z.array(name).optional().describe('The names of the columns of this one row.'),
  model: name.optional(),
  group: name.optional(),
  label: z.union([className, tags]).optional().describe('Calibrates after the set is made.'),
});

const forecast = prediction
  .omit({ probs: true, classes: true })
  .extend({
    prediction: z.number().optional(),
    lower: z.number().optional().describe("The model's own lower quantile."),
    upper: z.number().optional(),
    label: z.number().optional().describe('Calibrates after the interval is made.'),
  })
  .meta({
    anyOf: ['prediction', 'lower', 'upper'].map((field) => ({
      properties: { [field]: {} },
      required: [field],
    })),
  });

const label = z.union([
  event.extend({
    label: z.union([
      className.describe("The true class's name, its column counted from 0, or the true number."),
      tags,
    ]),
  }),
  event.omit({ sampleRate: true }).extend({ retract: z.literal(true).describe("Withdraws the id's label.") }),
]);

const digits = z.string().regex(/^\d+$/);

const deadLetterHeaders = z.object({
  'coverset-topic': z.string(),
  'coverset-partition': digits,
  'coverset-offset': digits,
  'coverset-reason': z.string(),
});

const alert = z.object({
  id: count.describe('The same when the alert begins and when it ends.'),
  kind: z.enum(ALERT_KINDS),
  model: z.string().optional().describe('Absent where the alert concerns all models.'),
  message: z.string(),
  atLabel: count.describe('How many labels had been joined when it began.'),
  startedAtMs: z.number(),
  figures: z
    .object({
      alpha,
      fromLabel: count,
      toLabel: count,
      labelled: count,
      coverage: z.number(),
      meanSetSize: z.number(),
    })
    .optional()
    .describe('The stretch around the alert where coverage fell most or, if it did not fall, all of it.'),
  decisions: z
    .object({ labelled: count, error: z.number(), maxError: z.number() })
    .optional()
    .describe('The run of checked decisions that raised it.'),
  endedAtLabel: count.optional(),
  endedAtMs: z.number().optional(),
});

const judged = z
  .object({
    labelled: count,
    weight: z.number().describe('How many predictions the labelled ones stand for.'),
    coverage: z.number(),
    low: z.number().describe('The low end of the 95% interval for the coverage.'),
    high: z.number(),
    meanSetSize: z.number(),
    predictions: count.optional().describe('Those of the period, less any that await their labels.'),
    skew: z
      .object({
        unverifiedShare: z
          .number()
          .describe('The share of the predictions that no labels speak for. The interval allows for it.'),
        labelledWeight: z.number(),
        labelledCoverage: z.number().describe('Of the labels as they came, weighted only by sampleRate.'),
      })
      .optional()
      .describe('Only where skewed labels have been weighted to match the traffic.'),
  })
  .meta({ id: 'judged' });

const historyPoint = z.object({
  atLabel: count,
  timeMs: z.number(),
  labelled: count,
  warmingLabels: count,
  weight: z.number(),
  effectiveLabels: z.number(),
  alpha,
  coverage: z.number(),
  meanSetSize: z.number(),
  threshold,
  plainThreshold: threshold,
  closeUp: z.literal(true).optional().describe('Around an alert or a sudden fall, and spared from merging.'),
});

const breakdown = z
  .array(
    z.object({
      name: z.string().nullable(),
      total: judged,
      recent: judged,
      precision: z
        .object({ total: judged, recent: judged })
        .optional()
        .describe('For a tag, whose coverage is its recall, and by class.'),
      alpha: alpha.optional().describe('Where classAlpha gives it its own.'),
      status: status.optional().describe('Where --by gives it a window of its own.'),
      threshold: threshold.optional(),
    }),
  )
  .meta({ id: 'breakdown' });

const share = z.object({ total: judged.nullable(), recent: judged.nullable() });

const alphaBrief = z.object({
  alpha,
  ...share.shape,
  warmingLabels: count,
  recall: share
    .optional()
    .describe('For tags, in the place of coverage: the mean over events that have a true tag.'),
  precision: share.optional().describe('The same over events whose set is not empty.'),
});

const alphaDetail = z.object({
  withheld: z.string().nullable().describe('Why the history and the rows do not stand for the traffic.'),
  history: z.array(historyPoint.meta({ id: 'historyPoint' })),
  byClass: breakdown,
  byGroup: breakdown,
  bySetSize: breakdown,
});

const modelDetail = alphaDetail.extend({
  settings: z
    .object({ id: z.string(), ...modelShape, seed: pipelineShape.seed, drawKey: count })
    .nullable()
    .describe('The options that its sets are made under now.'),
  otherAlphas: z
    .array(alphaDetail.extend({ alpha }))
    .describe('For each alpha of more, and then of earlier.'),
  forecasts: z
    .array(z.object({ prediction: z.number(), interval, label: z.number(), group: z.string().optional() }))
    .optional()
    .describe('For numbers: the latest to get their labels.'),
  setSizes: z.array(z.object({ from: count, to: figure, count })),
  scores: z.array(z.object({ from: z.number(), to: figure, share: z.number() })),
});

const errorFigures = z
  .object({
    labelled: count,
    error: z.number(),
    low: z.number().describe('The low end of the 95% interval for the error.'),
    high: z.number(),
  })
  .meta({ id: 'errorFigures' });

const actedOn = z.object({
  share: figure.describe('Of all predictions.'),
  recentShare: figure,
  withheld: z.literal(true).optional().describe('No labels speak for some of those events.'),
  total: errorFigures.nullable(),
  recent: errorFigures.nullable().describe('The last 200 to 400 labels.'),
});

const decisions = actedOn.extend({
  maxError: z.number(),
  auditRate: z.number(),
  status: z.enum(DECISION_STATUSES),
  confidence: figure.describe('The lowest confidence that is decided now. Null while none is.'),
  decided: count,
  audited: count,
  auditsOnly: z.boolean().describe('Decided events do not get labels as audits do, so only audits count.'),
  ignoredLabels: count.describe('Labels of decided events that counted for nothing on that account.'),
  wronglyDecided: z
    .array(z.object({ name: z.string(), share: z.number(), labelled: count }))
    .describe('Up to three true classes of which a large share is decided as another.'),
});

const model = z.object({
  model: z.string(),
  task: z.enum(TASK_NAMES),
  verdict: z.enum(VERDICTS),
  concern: z.string().nullable().describe('Why it needs a look, where no alert says so.'),
  status,
  predictions: count,
  warmingSets: count,
  meanSetSize: figure.describe('For numbers, the mean width of the intervals that have both ends.'),
  misses: z
    .object({ below: z.number(), above: z.number() })
    .nullable()
    .optional()
    .describe('For numbers: the shares of labels beyond each end, since the start.'),
  forgotten: z
    .literal(true)
    .optional()
    .describe("In a replay's report: its windows were dropped while it was idle."),
  ...alphaBrief.shape,
  more: z.array(alphaBrief.extend({ coverage: figure })).describe('The second and later alphas.'),
  earlier: z.array(alphaBrief).describe('Alphas that are no longer promised.'),
  firstLabels: z
    .object({ labelled: count, weight: z.number(), coveredWeight: z.number() })
    .describe("Each event's first label, as it came."),
  checkedShare: figure.describe('The share of its predictions that have a label.'),
  awaited: count.describe('Predictions that are too young for a label, and so in no figure.'),
  assumption: z.string().nullable().describe('What the figures take of the events that have no label.'),
  amended: z
    .object({ labelled: z.int(), weight: z.number(), coveredWeight: z.number() })
    .describe('What corrections and retractions have added to total, or taken from it.'),
  shortClasses: z
    .array(z.strictObject({ name: z.string(), coverage: z.number(), labelled: z.number() }))
    .describe('Up to three classes whose recent coverage is clearly far below the target.'),
  unverifiedShare: z.number().describe('The share of its recent traffic that no labels speak for.'),
  advice: z.string().nullable().describe('Which events to label, while some traffic is unverified.'),
  estimatedCoverage: figure.describe('An estimate, for the sets made since the newest that has a label.'),
  singleClass: actedOn.describe('The sets of one class. Alpha does not bound their error.'),
  decisions: decisions.nullable().describe('Since --max-error was last changed. Null without it.'),
  unlistedLabels: count,
  unlistedLabelExample: z.string().nullable().describe('The latest label that named no listed class.'),
  lastLabelAtMs: figure,
  activeAtMs: z.number().describe('About when it last had a prediction or a label.'),
  calibrationCount: count,
  threshold,
  plainThreshold: threshold.describe(
    'What the threshold would be without the guard and the weights from the traffic.',
  ),
  ...modelDetail.partial().shape,
});

const comparison = z.object({
  names: z.array(z.string()),
  withheld: z.string().nullable().describe('Why models is empty.'),
  better: z
    .object({ model: z.string(), reason: z.string() })
    .nullable()
    .describe('Null unless the evidence is clear.'),
  labelled: count.describe('The labelled ids that both models answered.'),
  models: z.array(
    z.object({
      model: z.string(),
      coverage: z.number(),
      low: z.number(),
      high: z.number(),
      meanSetSize: z.number(),
      decidedShare: z.number().describe('Audits included.'),
      decisionError: errorFigures.nullable(),
    }),
  ),
});

const summary = z.object({
  predictions: count,
  labelled: count,
  refused: count,
  coverage: figure.describe('Null until a label has joined, and while over 1% of the traffic is unverified.'),
  meanSetSize: figure,
  alpha,
  by: z.enum(STRATIFIERS).nullable(),
  counters: z.object(
    Object.fromEntries(
      [...COUNTER_NAMES, 'unlistedLabels', 'withdrawnUnlistedLabels'].map((name) => [name, z.int()]),
    ),
  ),
  labelDelayMs: z.object({ p50: z.number(), p90: z.number(), p99: z.number() }).nullable(),
  alerts: z.array(alert),
  comparisons: z.array(comparison).describe('Pairs of models that answer the same ids.'),
  modelCount: count,
  models: z.array(model),
});

export const RECORD_SCHEMAS: Record<string, z.ZodType> = {
  prediction: prediction.meta({ title: 'Prediction', description: "A prediction in Coverset's own format." }),
  label: label.meta({ title: 'Label', description: "A label or its retraction, in Coverset's own format." }),
  'prediction-set': predictionSet.meta({
    title: 'Prediction set',
    description: 'A value on the sets topic, or a line that replay prints.',
  }),
  forecast: forecast.meta({ title: 'Forecast', description: 'A prediction under --task regression.' }),
  'prediction-interval': predictionInterval.meta({
    title: 'Prediction interval',
    description: 'What takes the place of a prediction set under --task regression.',
  }),
  'dead-letter': deadLetterHeaders.meta({
    title: 'Dead letter',
    description:
      "The headers, as text, that are added to a refused message's own. Its key and value are unchanged.",
  }),
  alert: alert.meta({ title: 'Alert', description: 'A value on the alerts topic.' }),
  summary: summary.meta({
    title: 'Summary',
    description:
      'A JSON report, or the answer of /api/summary. On the coverage topic it has no history, breakdowns or histograms.',
  }),
};

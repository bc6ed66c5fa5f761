import type { AlertKind } from '../../records/alert.js';
import type { TaskName } from '../../records/options.js';
import { quote } from '../../records/read-fields.js';
import { UNRELATED_CAUSES } from './fit-watch.js';

type Advice = Record<AlertKind, (model: string, cause?: string) => string>;

const ADVICE: Advice = {
  coverage: (model) =>
    `The sets of model ${model} miss the true class more often than promised. Send more cases to a person until this ends, and check the model's inputs and the labels for a recent change.`,
  'decision-error': (model) =>
    `The decisions of model ${model} have been wrong more often than --max-error allows, so fewer are being made. Review those made shortly before this alert, and check the model's inputs and the labels for a recent change.`,
  'audits-stalled': (model) =>
    `The audits of model ${model} have stopped getting labels, so nothing is being decided. Label the events that have audit: true, and decisions will begin again.`,
  drift: (model) =>
    `Model ${model} fits its labels worse than it did, so its sets are growing to keep the promise. Look for a change in the traffic or the labelling, and retrain the model if the change is here to stay.`,
  'traffic-shift': (model) =>
    `Model ${model} has become less confident than it was, and the labels for that traffic may not have come yet. Look for a new source of traffic or a broken input, and get some of the new events labelled soon.`,
  'label-bias': (model) =>
    `The checked cases of model ${model} are not typical of the rest, so its figures rest on an assumption. Have 5% of all cases checked at random (--audit-rate 0.05 marks them), and give each label its chance of being checked (sampleRate).`,
  'labels-stalled': (model) =>
    `Model ${model} keeps predicting, but its labels have stopped, so its sets rest on old scores. Check the job that sends the labels.`,
  'labels-unmatched': () =>
    'Many labels find no prediction. Check that both carry the same id, written the same way, and that labels come within the label horizon (--label-horizon).',
  'labels-are-guesses': (model) =>
    `The labels of model ${model} always agree with it, even where it is unsure, so they look like its own guess and its coverage proves nothing. Its thresholds are held meanwhile. Check which field is read as the label (--label-from), and that reviewers do not just accept a suggestion.`,
  'labels-follow-sets': (model) =>
    `The labels of model ${model} depend on its sets, as when reviewers are offered nothing else, so they cannot show a miss. Its coverage is withheld, and its thresholds are held unless the guard is off. Show reviewers every class for the events marked audit: true, now at least 5% of all, and both return once those have labels.`,
  'labels-unrelated': (model) =>
    `The predictions of model ${model} fit their labels no better than chance, so its sets keep the promise only by their size. ${UNRELATED_CAUSES}. Run coverset check on the same input.`,
  'id-conflict': (model) =>
    `Model ${model} gave different probabilities for one id, and such ids calibrate nothing. Give each event an id of its own: a customer's key is not one.`,
  'records-refused': (_, cause) =>
    `Many records are being refused, and get no set or calibrate nothing. Mend the producer or the settings, then send them again. The commonest reason: ${cause}`,
  unreachable: (model, example) =>
    `So many labels of model ${model} name a class that it did not list${example ? `, such as ${quote(example)},` : ''} that no set can keep the promise. List more classes in each prediction, check how the labels are spelt, or raise alpha.`,
};

/** Where the words for classes do not fit a task. */
const OWN_ADVICE: Partial<Record<TaskName, Partial<Advice>>> = {
  regression: {
    coverage: (model) =>
      `The intervals of model ${model} miss their labels more often than promised. Allow a wider margin until this ends, see on the dashboard whether the misses are above or below, and check the model's inputs and the labels' unit for a recent change.`,
    drift: (model) =>
      `The errors of model ${model} have grown, so its intervals are moving or widening to keep the promise. Look for a change in the traffic or the labelling, and retrain the model if the change is here to stay.`,
    'label-bias': (model) =>
      `The labelled events of model ${model} differ from the rest in the width of its own quantiles. Label a random share of all events (--audit-rate), and give each label its sampleRate.`,
    'labels-stalled': (model) =>
      `Model ${model} keeps predicting, but its labels have stopped, so its intervals rest on old errors. Check the job that sends the labels.`,
    'labels-unrelated': (model) =>
      `The predictions of model ${model} vary, but their labels do not follow them, so its intervals keep the promise only by their width. The likely causes are labels joined on the wrong id, or another column read as the prediction. Run coverset check on the same input.`,
    'id-conflict': (model) =>
      `Model ${model} gave different predictions for one id, and such ids calibrate nothing. Give each forecast an id of its own, from its series, its time and its horizon.`,
  },
  'multi-label': {
    coverage: (model) =>
      `The sets of model ${model} miss more of the true tags than promised. Expect tags to be missing until this ends, and check the model's inputs and the labels for a recent change.`,
    unreachable: (model, example) =>
      `So many true tags of model ${model} are not among those that it scored${example === undefined ? '' : `, such as ${quote(example)},`} that no set can keep the promise. Score more candidates in each prediction, check how the labels are spelt, or raise alpha.`,
    'labels-unrelated': (model) =>
      `The scores of model ${model} fit their true tags no better than chance, so its sets keep the promise only by their size. The likely causes are labels joined on the wrong id, or columns in another order than the tags. Run coverset check on the same input.`,
  },
};

/** What happened, and what to do. */
export function adviceFor(
  kind: AlertKind,
  model: string | undefined,
  cause?: string,
  task: TaskName = 'classification',
): string {
  return (OWN_ADVICE[task]?.[kind] ?? ADVICE[kind])(quote(model), cause);
}

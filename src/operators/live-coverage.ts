import type { OperatorFunction } from 'rxjs';
import type { KeptTicket } from '../codec/tickets.js';
import { CoverageCounts, type Interval } from '../conformal/metrics.js';
import { RecordError } from '../errors.js';
import { ClassList } from '../records/class-list.js';
import type { Label, Ticket } from '../records/events.js';
import { quote } from '../records/read-fields.js';
import type { ClassName, PredictionRecord } from '../records/records.js';
import { ClassPrediction } from '../tasks/classification/class-prediction.js';
import { matchLabel } from '../tasks/classification/match-label.js';
import { PredictionReader } from '../tasks/classification/prediction-reader.js';
import { joinById, type Labels } from './join-by-id.js';
import { type StepOptions, settingsOf } from './step-options.js';

/** What `liveCoverage` needs of a set. */
export interface SetToJudge extends Pick<PredictionRecord, 'id' | 'model' | 'sampleRate' | 'time'> {
  set: readonly ClassName[];
}

/** Over the sets that have had a label. The figures are null if retractions have left none. */
export interface LiveCoverage {
  labelled: number;
  /** The share of them that held it. */
  coverage: number | null;
  /** Its 95% confidence interval. */
  interval: Interval | null;
  meanSetSize: number | null;
}

/**
 * Judges each set by its label, and emits the running coverage and set size.
 *
 * It emits whenever a label, a correction or a retraction meets its set, whichever of them came first. The
 * figures are totals since the subscription, weighted by each label's `sampleRate`. Only the first set that a
 * model gives an id is judged. Where sets name their classes and labels are column numbers, it needs `classes`.
 *
 * It subscribes to the labels, and then to the sets. It completes when both have, since labels come late. An
 * error of either ends it. A record that cannot be read goes to `onRefused`, and the stream goes on.
 *
 * @example
 * of({ id: 'a', set: ['bug'] }, { id: 'b', set: ['bug', 'other'] })
 *   .pipe(liveCoverage(of({ id: 'a', label: 'bug' }, { id: 'b', label: 'billing' })))
 *   .subscribe(({ labelled, coverage, meanSetSize }) => console.log(labelled, coverage, meanSetSize));
 * // Logs:
 * // 1 1 1
 * // 2 0.5 1.5
 *
 * @param labels Labels, corrections and retractions.
 * @param options `labelHorizon`, `classes` and `onRefused`.
 * @returns A function that returns an Observable of running figures.
 * @throws A ConfigError, at once, for options that are not valid.
 * @see {@link applyThreshold}
 */
export function liveCoverage(
  labels: Labels,
  options: StepOptions = {},
): OperatorFunction<SetToJudge, LiveCoverage> {
  const { horizonMs, classList } = settingsOf(options);
  const reader = new PredictionReader(() => undefined);

  /** A set has no probabilities, so all tickets get the same row, and a second set of an id is a mere repeat. */
  function toTicket({ id, model, sampleRate, set }: SetToJudge, timeMs: number): Ticket<ClassPrediction> {
    const ticket = reader.read({ id, model, sampleRate, probs: [1] }, timeMs);
    const members = set.map((member) =>
      typeof member === 'number' ? (classList?.names[member] ?? member) : member,
    );
    ticket.body.named = !members.every(Number.isInteger);
    ticket.body.classes = new ClassList(members.map(String));
    ticket.body.sets = [[...members.keys()]];
    return ticket;
  }

  function judge(ticket: KeptTicket, label: Label): [covered: boolean, setSize: number, weight: number] {
    const prediction = ClassPrediction.from(ticket.body);
    const { row, named, sets } = prediction;
    const members = prediction.classes as ClassList;
    const name = label.truth as string;
    const covered =
      sets[0].length > 0 &&
      (named
        ? matchLabel(name, prediction, classList).column >= 0
        : members.columnOf(matchLabel(name, { row, named, classes: undefined }, undefined).className) >= 0);
    return [covered, sets[0].length, 1 / (label.sampleRate ?? ticket.sampleRate ?? 1)];
  }

  return joinById(labels, horizonMs, options, () => {
    const counts = new CoverageCounts();
    return {
      take(record: SetToJudge, join): void {
        if (!Array.isArray(record?.set))
          throw new RecordError(`"set" must be a list, not ${quote(record?.set)}`);
        join.addTicket(toTicket(record, join.timeOf(record, Date.now())));
      },
      paired(ticket, earlier, label): LiveCoverage {
        // The new label goes first, so that nothing has changed if it is refused.
        if (label) counts.add(...judge(ticket, label));
        if (earlier) counts.remove(...judge(ticket, earlier));
        const { count: labelled, coverage, meanSetSize } = counts;
        if (labelled === 0) return { labelled, coverage: null, interval: null, meanSetSize: null };
        return { labelled, coverage, interval: counts.interval(), meanSetSize };
      },
    };
  });
}

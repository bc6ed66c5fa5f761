const SHORTEST_RUN = 20;
const MOST_RUNS = 32;
/** A delay is forgotten over this many times its own length. */
const DELAYS_REMEMBERED = 10;
/** A straggler adds at most the time of this many other labels to the usual delay. */
const MOST_LABELS_EARNED = 1000;
const FEWEST_AVERAGED = 500;

/** The sequences from `from` up to `end`, which is not included. */
export interface Run {
  from: number;
  end: number;
}

/** How far one model's labels have got through its predictions. Time is counted in predictions. */
export interface LabelPace {
  predictions: number;
  labels: number;
  /** The highest sequences that have been seen on a prediction, and on a label. */
  newest: number;
  newestLabelled: number;
  /** The longest that labels have lately taken, and the furthest that predictions have lately run ahead of all labels. */
  delay: number;
  lead: number;
  /** The mean square of the latest labels' delays. */
  squaredDelay: number;
  /** The longest runs of sequences before `newestLabelled` that have no label. */
  unlabelled: Run[];
  /** With several Predictors, sequences skip ahead by up to this many, which leaves runs that hold no prediction. */
  skip: number;
}

export function newLabelPace(): LabelPace {
  return {
    predictions: 0,
    labels: 0,
    newest: 0,
    newestLabelled: 0,
    delay: 0,
    lead: 0,
    squaredDelay: 0,
    unlabelled: [],
    skip: 0,
  };
}

export function notePrediction(pace: LabelPace, sequence: number): void {
  if (sequence > pace.newest) pace.newest = sequence;
  if (++pace.predictions - pace.newest > pace.skip) pace.skip = pace.predictions - pace.newest;
}

/** For an event's first label, which came when the model had made this many predictions. */
export function noteDelay(pace: LabelPace, sequence: number, predictions: number): void {
  const delay = predictions - sequence;
  const advance = sequence - pace.newestLabelled;
  const longest = pace.delay + (MOST_LABELS_EARNED * pace.newestLabelled) / ++pace.labels;
  // The mean spans a whole burst, whose last labels are its quickest.
  const averaged = Math.min(pace.labels, Math.max(FEWEST_AVERAGED, pace.delay, pace.lead));
  pace.squaredDelay += (1 + delay * delay - pace.squaredDelay) / averaged;
  if (advance <= 0) {
    pace.delay = Math.max(pace.delay, Math.min(delay, longest));
    return;
  }
  const forgotten = advance / DELAYS_REMEMBERED;
  pace.delay = Math.max(0, delay, pace.delay - forgotten);
  pace.lead = Math.max(0, pace.labels > 1 ? delay + advance - 1 : delay, pace.lead - forgotten);
}

/** The prediction has its label, or needs none. */
export function noteSettled(pace: LabelPace, sequence: number): void {
  const { unlabelled, newestLabelled } = pace;
  if (sequence > newestLabelled) {
    pace.newestLabelled = sequence;
    keepRun(unlabelled, newestLabelled + 1, sequence);
    return;
  }
  for (let at = 0; at < unlabelled.length; at++) {
    const { from, end } = unlabelled[at];
    if (sequence < from || sequence >= end) continue;
    unlabelled.splice(at, 1);
    keepRun(unlabelled, from, sequence);
    keepRun(unlabelled, sequence + 1, end);
    return;
  }
}

function keepRun(runs: Run[], from: number, end: number): void {
  if (end - from < SHORTEST_RUN || runs.push({ from, end }) <= MOST_RUNS) return;
  const shortest = runs.reduce((a, b) => (b.end - b.from < a.end - a.from ? b : a));
  runs.splice(runs.indexOf(shortest), 1);
}

import type { Fit } from '../../records/events.js';
import { quote } from '../../records/read-fields.js';
import { DEFAULT_MODEL } from '../../records/record-reader.js';

/** A stretch of labels is judged once it has this many, and ends unjudged at the most. */
const FEWEST_LABELS = 400;
const MOST_LABELS = 20_000;

/** Labels that did not fit are forgotten this often, so that a repair soon shows. */
const MOST_UNRELATED = 4000;

/** So many labels must differ from the usual one. Of a rare class, fewer show nothing. */
const FEWEST_TELLING = 40;

/** In standard errors: the gain that must have been due, and the one that settles that there is some. */
const DUE = 7;
const SHOWN = 4;

export const UNRELATED_CAUSES =
  'The likely causes are labels joined on the wrong id, columns in another order than the classes, ranks read as ' +
  'classes, or a first token that is no answer';

export const predictionsOf = (model: string): string =>
  model === DEFAULT_MODEL ? 'The predictions' : `The predictions of model ${quote(model)}`;

/**
 * Tests whether predictions fit their labels any better than they fit other events' labels, which is whether the two
 * have a covariance. Honest predictions promise one as large as their own variance, so a constant one promises none.
 */
export class FitTest {
  state = {
    labels: 0,
    means: [0, 0, 0, 0],
    gain: 0,
    gainSquares: 0,
    promised: 0,
    spread: 0,
    spreadSquares: 0,
  };

  add(fit: Fit): void {
    if (fit.length === 0) return;
    const { state } = this;
    const { means } = state;
    const share = 1 / ++state.labels;
    let [gain, promised, spread] = [0, 0, 0];
    for (let axis = 0; axis < 2; axis++) {
      const expected = fit[axis] - means[axis];
      const observed = fit[axis + 2] - means[axis + 2];
      means[axis] += share * expected;
      means[axis + 2] += share * observed;
      gain += (1 - share) * expected * observed;
      promised += (1 - share) * expected * expected;
      spread += (1 - share) * observed * observed;
    }
    state.gain += gain;
    state.gainSquares += gain * gain;
    state.promised += promised;
    state.spread += spread;
    state.spreadSquares += spread * spread;
  }

  /** In standard errors of pure chance. */
  get gain(): number {
    return this.state.gain / Math.sqrt(this.state.gainSquares);
  }

  /** Whether the gain is under `most`, and far under what was due. `kept` is the share of its promise to expect. */
  isNoBetter(most: number, kept = 1): boolean {
    const { promised, gainSquares, spread, spreadSquares } = this.state;
    const due = (kept * promised) / Math.sqrt(gainSquares);
    return (
      due >= DUE && spread ** 2 >= FEWEST_TELLING * spreadSquares && this.gain < Math.min(most, due / 2.5)
    );
  }

  /** For one look at a whole sample. A small one gives a weak model the benefit of the doubt. */
  get isUnrelated(): boolean {
    return this.state.labels >= 100 && this.isNoBetter(Math.min(3.5, Math.sqrt(this.state.labels) / 8));
  }

  /** What to say where it `isUnrelated`. */
  describe(model = DEFAULT_MODEL, cause = UNRELATED_CAUSES): string {
    const evidence = `in ${this.state.labels} events, other events' labels fit as well`;
    return `${predictionsOf(model)} fit their labels no better than chance: ${evidence}. ${cause}.`;
  }
}

/** Puts a stream's labels to that test, a stretch at a time. */
export class FitWatch {
  private readonly test = new FitTest();
  /** `kept` is the share of its promise that the model has been keeping, so that an overconfident one gets longer. */
  state = { isUnrelated: false, kept: 1, stretch: this.test.state };

  /** How many times its promise the model has lately been keeping. Not finite where that cannot be told. */
  get sharpness(): number {
    const { labels, gain, promised } = this.state.stretch;
    return labels < FEWEST_TELLING ? Infinity : gain / promised;
  }

  observe(fit: Fit): void {
    const { state, test } = this;
    test.state = state.stretch;
    test.add(fit);
    const { labels, gain, promised } = state.stretch;
    if (labels < FEWEST_LABELS) return;
    const isShown = test.gain >= SHOWN;
    if (isShown) state.kept = (state.kept + Math.min(1, gain / promised)) / 2;
    // The bar rises with the labels, as a weak model needs more of them to clear it.
    state.isUnrelated =
      !isShown && (state.isUnrelated || test.isNoBetter(Math.min(3.5, labels / 280), state.kept));
    if (isShown || labels >= (state.isUnrelated ? MOST_UNRELATED : MOST_LABELS))
      state.stretch = new FitTest().state;
  }
}

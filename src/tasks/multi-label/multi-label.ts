import type { KeptTicket } from '../../codec/tickets.js';
import { hashText } from '../../conformal/draw.js';
import { RecordError } from '../../errors.js';
import type { ClassList } from '../../records/class-list.js';
import type { Fit, HeldOutScore, Judgement, Ticket, Truth } from '../../records/events.js';
import { NO_PROFILE, profileOfSet, withConfidence } from '../../records/profile.js';
import type { UncheckedRecord } from '../../records/record-reader.js';
import type { PredictionSet, SetAtAlpha } from '../../records/records.js';
import type { Settings } from '../../records/settings.js';
import type { ModelView } from '../../records/thresholds.js';
import type { LabelMatch } from '../classification/match-label.js';
import { PredictionReader } from '../classification/prediction-reader.js';
import { finiteOrNull, nameAll } from '../classification/set-maker.js';
import { stratumFor } from '../stratum-for.js';
import type { Task } from '../task.js';
import { matchTags, readTags } from './tag-labels.js';
import { scoreOf, TagPrediction } from './tag-prediction.js';

/** Rounding takes real models a little past 1. */
const HIGHEST_PROBABILITY = 1.001;
/** An outcome names only the likeliest tags of a huge set, which bounds its size. */
const MOST_NAMED = { tags: 100, characters: 20_000 };
/** A tagger's own guess is the tags that are at least this likely. */
const GUESS = 0.5;

/** Any number of true tags for each event, each with a probability of its own, and a set of tags as the answer. */
export class MultiLabel implements Task<TagPrediction> {
  private readonly reader: PredictionReader;
  private lastClasses: ClassList | undefined;

  constructor(private readonly settings: Settings) {
    this.reader = new PredictionReader(() => settings.classList);
  }

  readPrediction(record: UncheckedRecord, model: string): TagPrediction {
    const { row, classes, named } = this.reader.readRow(record, model);
    const body = new TagPrediction(
      row,
      classes,
      named,
      classes !== undefined && classes !== this.lastClasses,
    );
    this.lastClasses = classes;
    for (let column = 0; column < row.length; column++) {
      const probability = row[column];
      if (!(probability >= 0 && probability <= HIGHEST_PROBABILITY)) throw noProbability(row, column);
      // Whole numbers add up alike in any order of the names.
      const key = named ? hashText(body.nameOf(column), 1) : Math.imul(column + 1, 0x9e3779b1) >>> 0;
      body.fingerprint += Math.floor((probability + 1) * key * 8);
    }
    return body;
  }

  readLabel(label: unknown): Truth {
    return readTags(label);
  }

  assess({ body }: Ticket<TagPrediction>): number {
    return body.highest;
  }

  answer(ticket: Ticket<TagPrediction>, calibration: ModelView): PredictionSet {
    const { missRates, record } = this.settings;
    const { id, model, body } = ticket;
    const stratum = stratumFor(ticket, calibration);
    const { thresholds, statuses, levels, relativeLevel } = calibration.thresholdsOf(
      stratum,
      ticket.sequence - 1,
    );
    body.thresholds = thresholds.slice();
    body.levels = levels;
    const { columns, sizes } = body.rank();
    const [first, ...more] = sizes.map(
      (size, at): SetAtAlpha => ({
        alpha: missRates[at].alpha,
        set: nameAll(size < columns.length ? columns.slice(0, size) : columns, body.classes),
        threshold: finiteOrNull(thresholds[at]),
        status: statuses[at],
      }),
    );
    const { set, alpha, threshold, status } = first;
    const calibrationCount = stratum.window.size;
    const answer: PredictionSet = {
      id,
      model,
      set,
      alpha,
      threshold,
      calibrationCount,
      status,
      settings: record.id,
    };
    if (more.length > 0) answer.more = more;
    ticket.size = set.length;
    ticket.profile = profileOfSet(set, relativeLevel);
    ticket.effectiveCount = Math.floor(stratum.window.effectiveCount);
    return answer;
  }

  judge(ticket: KeptTicket, truth: Truth): Judgement {
    const prediction = TagPrediction.from(ticket.body);
    const tags = matchTags(truth, prediction, this.settings.classList);
    const { columns, sizes } = prediction.rank();
    const places = tags.map(({ column }) => columns.indexOf(column)).map((at) => (at < 0 ? Infinity : at));
    const losses = sizes.map((size) => {
      const missed = places.reduce((count, place) => count + Number(place >= size), 0);
      return missed === 0 || this.settings.cover === 'all' ? Math.sign(missed) : missed / places.length;
    });
    return {
      scores: this.scoresOf(prediction, tags),
      truths: tags.map(({ className }) => className),
      losses,
      sizes,
      levels: prediction.levels,
      isGuessRight: isGuess(prediction, tags),
      isAlwaysCovered: false,
      fit: fitOf(prediction, tags),
      details: [],
      ranking: { names: leadingNames(prediction, columns), places },
    };
  }

  fitOf(prediction: TagPrediction, truth: Truth): Fit {
    return fitOf(prediction, matchTags(truth, prediction, this.settings.classList));
  }

  holdOut({ model, group, width, sampleRate = 1, body }: Ticket<TagPrediction>, truth: Truth): HeldOutScore {
    const tags = matchTags(truth, body, this.settings.classList);
    const scores = this.scoresOf(body, tags);
    const truths = tags.map(({ className }) => className);
    const profile = withConfidence(NO_PROFILE, body.highest);
    return { model, group, scores, truths, weight: 1 / sampleRate, width, profile };
  }

  /** A set holds all of the tags exactly if it holds the least likely. */
  private scoresOf({ row }: TagPrediction, tags: readonly LabelMatch[]): number[] {
    const scores = tags.map(({ column }) => (column < 0 ? Infinity : scoreOf(row[column])));
    if (scores.length > 1) scores.sort((a, b) => (a < b ? 1 : -1));
    return this.settings.cover === 'all' ? scores.slice(0, 1) : scores;
  }
}

function noProbability(row: Float64Array, column: number): RecordError {
  return new RecordError(
    Number.isNaN(row[column])
      ? `probability ${column + 1} of ${row.length} is not a number (NaN, null or text)`
      : `${row[column]} is not a probability between 0 and 1 (--scale logits reads logits, and --scale scores any other numbers)`,
  );
}

function leadingNames(prediction: TagPrediction, columns: readonly number[]): string[] {
  const names: string[] = [];
  let room = MOST_NAMED.characters;
  for (let place = 0; place < Math.min(columns.length, MOST_NAMED.tags) && room > 0; place++) {
    names.push(prediction.nameOf(columns[place]));
    room -= names[place].length;
  }
  return names;
}

function isGuess({ row }: TagPrediction, tags: readonly LabelMatch[]): boolean {
  if (!tags.every(({ column }) => column >= 0 && row[column] >= GUESS)) return false;
  return row.reduce((count, probability) => count + Number(probability >= GUESS), 0) === tags.length;
}

/**
 * Each name is a point on a circle. The label is the mean of its tags' points, and the prediction is the point of its
 * likeliest tag, times that tag's share of the row. So scores that are no true probabilities promise little.
 */
function fitOf(prediction: TagPrediction, tags: readonly LabelMatch[]): Fit {
  const { row } = prediction;
  if (tags.length === 0 || row.length === 0) return [];
  let top = 0;
  let sum = 0;
  for (let column = 0; column < row.length; column++) {
    sum += row[column];
    if (row[column] > row[top]) top = column;
  }
  const fit = [0, 0, 0, 0];
  const addPoint = (axis: number, name: string, share: number): void => {
    const angle = (hashText(name, 0) / 2 ** 31) * Math.PI;
    fit[axis] += share * Math.cos(angle);
    fit[axis + 1] += share * Math.sin(angle);
  };
  addPoint(0, prediction.nameOf(top), row[top] / Math.max(1, sum));
  for (const { className } of tags) addPoint(2, className, 1 / tags.length);
  return fit;
}

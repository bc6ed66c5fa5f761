import type { KeptTicket } from '../../codec/tickets.js';
import { checked, guessOf } from '../../conformal/decisions/guess.js';
import { SetSelector } from '../../conformal/sets/sets.js';
import { RecordError } from '../../errors.js';
import type { Fit, HeldOutScore, Judgement, Ticket, Truth } from '../../records/events.js';
import { NO_PROFILE, withAlwaysCovered, withConfidence } from '../../records/profile.js';
import { quote } from '../../records/read-fields.js';
import type { UncheckedRecord } from '../../records/record-reader.js';
import type { ClassName, PredictionSet } from '../../records/records.js';
import type { Settings } from '../../records/settings.js';
import type { ModelView } from '../../records/thresholds.js';
import type { FileReading, HeldOutKey, SampledRecord, Task } from '../task.js';
import { borderlineOf, nearTieOf } from './borderline.js';
import { ClassPrediction } from './class-prediction.js';
import { readClassSample } from './class-sample.js';
import { ClassSetMaker } from './class-set-maker.js';
import { describeBetterOrder } from './column-order.js';
import { EventScorer } from './event-scorer.js';
import { fitOf } from './fit.js';
import { matchTruth, readClassTruth } from './match-label.js';
import { classWithoutLabels, noClassNamed, offByOne, otherOrder, ranksAsClasses } from './misread-columns.js';
import { guessAsLabel, scoreOfGuess } from './misread-guesses.js';
import { PredictionReader } from './prediction-reader.js';
import { byClassName, type SetMaker, SharedThresholdSetMaker } from './set-maker.js';

/** Where several fit, the first is the cause of the others. */
const MISTAKES = [
  scoreOfGuess,
  offByOne,
  otherOrder,
  noClassNamed,
  ranksAsClasses,
  guessAsLabel,
  classWithoutLabels,
];

/** Of a wider row, only the classes that have an alpha of their own get a precision. */
const MOST_WITH_PRECISION = 20;

const NO_DETAILS: readonly number[] = [];

/** One true class for each event, and a set of classes as the answer. */
export class Classification implements Task<ClassPrediction> {
  private readonly reader: PredictionReader;
  private readonly scorer: EventScorer;
  private readonly selector: SetSelector;
  private readonly maker: SetMaker;
  private scores = new Float64Array(0);

  constructor(private readonly settings: Settings) {
    this.reader = new PredictionReader(() => settings.classList);
    this.scorer = new EventScorer(settings);
    this.selector = new SetSelector(settings);
    this.maker = new (settings.by === 'class' ? ClassSetMaker : SharedThresholdSetMaker)(
      settings,
      this.selector,
    );
  }

  readPrediction(record: UncheckedRecord, model: string): ClassPrediction {
    return this.reader.readBody(record, model);
  }

  readLabel(label: unknown): Truth {
    return readClassTruth(label);
  }

  assess({ body }: Ticket<ClassPrediction>): number {
    const { ranking } = this.selector;
    ranking.start(this.scorer.tempered(body.row));
    ranking.extend();
    body.isTied = ranking.endOfBlock(0) > 1;
    body.temperature = this.settings.temperature;
    return body.row[ranking.columns[0]];
  }

  answer(ticket: Ticket<ClassPrediction>, calibration: ModelView): PredictionSet {
    const set = this.maker.make(ticket, calibration, this.scorer.uForId(ticket.idHash));
    ticket.size = set.set.length;
    return set;
  }

  decisionOf({ set }: PredictionSet): ClassName {
    return set[0];
  }

  explain(ticket: Ticket<ClassPrediction>, calibration: ModelView, set: PredictionSet): void {
    const { row, classes } = ticket.body;
    const u = this.scorer.uForId(ticket.idHash);
    const strata = this.maker.strataFor(ticket, calibration);
    if (this.scores.length < row.length) this.scores = new Float64Array(row.length);
    this.selector.scoreAll(u, this.scores);
    const pValues = new Array<number>(row.length);
    for (let column = 0; column < row.length; column++) {
      pValues[column] = (Array.isArray(strata) ? strata[column] : strata).window.pValue(this.scores[column]);
    }
    set.u = u;
    set.pValues = classes ? byClassName(pValues.keys(), classes, (column) => pValues[column]) : pValues;
  }

  judge(ticket: KeptTicket, truth: Truth): Judgement | undefined {
    const { setRule } = this.settings;
    const prediction = ClassPrediction.from(ticket.body);
    const { row, sets } = prediction;
    const match = matchTruth(truth, prediction, this.settings.classList);
    if (!match) return undefined;
    const { column, className } = match;
    const isMostLikely = column >= 0 && row[column] === ticket.confidence;
    const isGuessRight = isMostLikely && !prediction.isTied;
    const place = sets[0].indexOf(column);
    // Under `crossing`, a score does not say at which threshold its class enters, so the emitted set is taken for it.
    const hasCrossed = setRule === 'crossing' && !ticket.warming && place >= 0;
    const isOneSet = sets.length === 1;
    return {
      scores: [this.scorer.scoreAnswered(prediction, ticket.idHash, column, place)],
      truths: [className],
      losses: isOneSet ? [Number(place < 0)] : lossesOf(sets, column),
      sizes: isOneSet ? [sets[0].length] : sets.map(({ length }) => length),
      levels: prediction.isPerClass ? levelsOfClass(prediction, column) : prediction.levels,
      isGuessRight,
      isTiedForBest: isMostLikely && prediction.isTied,
      borderline: borderlineOf(prediction, column, isGuessRight),
      nearTie: nearTieOf(prediction, column),
      isAlwaysCovered: setRule !== 'exact' && (isMostLikely || hasCrossed),
      fit: fitOf(prediction, match, sets[0]),
      details: NO_DETAILS,
      members: prediction.isPerClass ? this.membersOf(prediction) : undefined,
    };
  }

  fitOf(prediction: ClassPrediction, truth: Truth): Fit {
    const match = matchTruth(truth, prediction, this.settings.classList);
    return match ? fitOf(prediction, match) : [];
  }

  betterReading(sample: readonly SampledRecord[]): string | undefined {
    return describeBetterOrder(readClassSample(sample, this.settings.classList));
  }

  mistakeIn(sample: readonly SampledRecord[], reading: FileReading): string | undefined {
    const read = readClassSample(sample, this.settings.classList, reading.labels);
    return MISTAKES.reduce<string | undefined>((found, find) => found ?? find(read, reading), undefined);
  }

  holdOut(ticket: Ticket<ClassPrediction>, truth: Truth, key: HeldOutKey): HeldOutScore {
    const { scorer } = this;
    const { model, group, width, sampleRate = 1, body } = ticket;
    const match = matchTruth(truth, body, this.settings.classList);
    if (!match)
      throw new RecordError(
        `a calibration row needs a label, and ${quote(`${truth}`)} means that it has none`,
      );
    const { column, className } = match;
    const u = 'count' in key ? scorer.uForCount(key.count) : scorer.uForId(key.idHash);
    const score = scorer.score(body.row, column, u);
    const guess = checked(guessOf(body.row), column);
    const isKept = this.settings.setRule !== 'exact' && body.row[column] === guess.confidence;
    const profile = withAlwaysCovered(withConfidence(NO_PROFILE, guess.confidence), isKept);
    return {
      model,
      group,
      scores: [score],
      truths: [className],
      weight: 1 / sampleRate,
      width,
      profile,
      guess,
    };
  }

  private membersOf({
    row,
    classes = this.settings.classList,
    sets: [set],
  }: ClassPrediction): string[] | undefined {
    const { ownMissRates } = this.settings;
    const isNarrow = row.length <= MOST_WITH_PRECISION;
    if (!isNarrow && ownMissRates.size === 0) return undefined;
    const names = set.map((column) => classes?.names[column] ?? String(column));
    return isNarrow ? names : names.filter((name) => ownMissRates.has(name));
  }
}

const lossesOf = (sets: readonly number[][], column: number): number[] =>
  sets.map((members) => Number(!members.includes(column)));

function levelsOfClass({ levels, sets }: ClassPrediction, column: number): readonly number[] {
  let end = 0;
  return sets.map((members) => {
    end += members.length;
    const place = members.indexOf(column);
    return place < 0 ? Number.NaN : (levels[end - members.length + place] ?? 0);
  });
}

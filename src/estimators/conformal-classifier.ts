import { checked } from '../conformal/decisions/guess.js';
import { ConfigError } from '../errors.js';
import type { CalibrationScores } from '../tasks/classification/exported-scores.js';
import { checkFit } from './check-fit.js';
import {
  type ClassLabel,
  checkColumnCount,
  classesOfColumns,
  type Groups,
  matchLabels,
  readGroups,
  readLabels,
  sortedClasses,
} from './classes.js';
import { Confidences } from './confidences.js';
import { HeldOutScores } from './held-out-scores.js';
import type { ClassifierSettings } from './options.js';
import { type FlatProbabilities, type ProbabilityRows, ProbabilityTable } from './probability-table.js';
import { asStreamSettings } from './row-scores.js';
import { checkList, checkSamples, pickRows } from './samples.js';
import { checkHasMethod, SplitConformal, type Trainable } from './split-conformal.js';
import { TableScorer, type Thresholds } from './table-scorer.js';

export interface Estimator<Sample, Label = ClassLabel> extends Trainable<Sample, Label> {
  /** A row of probabilities for each sample. Its columns follow the sorted classes. */
  predictProba(X: Sample[]): ProbabilityRows;
}

/** The estimator for samples that are already rows of probabilities. */
export const precomputed: Estimator<ArrayLike<number>> = { predictProba: (X) => X };

/** What the four batch classifiers share. `groups` is only for a Mondrian classifier by group. */
export abstract class ConformalClassifier<Sample, Label extends ClassLabel> extends SplitConformal {
  private columnClasses: readonly ClassLabel[] = [];
  private unknownLabels = 0;
  /** Only with `maxError` or by confidence, because it takes another pass over the rows. */
  private confidences: Confidences | undefined;
  /** From `fit`: its classes, and the columns of those that the estimator was trained on. */
  private trained: { classes: readonly ClassLabel[]; columns: number[] } | undefined;
  private readonly scorer: TableScorer;

  protected constructor(
    readonly estimator: Estimator<Sample, Label>,
    protected readonly settings: ClassifierSettings,
  ) {
    checkHasMethod(estimator, 'predictProba');
    super(settings);
    this.scorer = new TableScorer(settings);
  }

  /** The class of each column of a mask. */
  get classes(): ClassLabel[] {
    return [...this.columnClasses];
  }

  /** How many calibration labels named no class. Each counts as a miss. */
  get unknownLabelCount(): number {
    return this.unknownLabels;
  }

  /** With `maxError`, the lowest confidence that is decided. Null if none is safe, as far as the rows show. */
  get decisionConfidence(): number | null {
    return this.confidences?.cut?.confidence ?? null;
  }

  /** Trains on some of the rows and calibrates on the rest. */
  fit(X: Sample[], y: ArrayLike<Label>, groups?: Groups): this {
    checkSamples(X);
    const labels = readLabels(y, X.length);
    const groupNames = this.groupsOf(groups, X.length);
    this.trained = undefined;
    const { training, heldOut } = this.train(this.estimator, X, y);
    const table = this.askEstimator(pickRows(X, heldOut));

    const expected = this.settings.classes ?? sortedClasses(y);
    const seen = new Set(matchLabels(pickRows(labels, training), expected).map(({ column }) => column));
    const classes =
      table.classCount === seen.size
        ? expected
        : classesOfColumns(this.settings.classes, y, table.classCount);
    this.trained = { classes, columns: [...expected.keys()].filter((column) => seen.has(column)) };
    return this.calibrateOn(table, pickRows(y, heldOut), groupNames && pickRows(groupNames, heldOut));
  }

  /** For an estimator that is already trained, on other rows than these. */
  calibrate(X: Sample[], y: ArrayLike<Label>, groups?: Groups): this {
    return this.calibrateOn(this.askEstimator(X), y, groups);
  }

  /** `calibrate` from probabilities, one row after another. The estimator is not asked. */
  calibrateFlat(probs: FlatProbabilities, y: ArrayLike<Label>, groups?: Groups): this {
    checkList(y, 'y');
    return this.calibrateOn(ProbabilityTable.fromFlat(probs, { rowCount: y.length }), y, groups);
  }

  /** Samples by classes: true where the class is in the sample's set. */
  predictSet(X: Sample[], groups?: Groups): boolean[][] {
    const table = this.tableToPredict(X);
    const mask = this.maskOf(table, groups);
    const sets: boolean[][] = [];
    for (let at = 0; at < mask.length; ) {
      const set = new Array<boolean>(table.classCount);
      for (let column = 0; column < set.length; column++) set[column] = mask[at++] === 1;
      sets.push(set);
    }
    return sets;
  }

  /** `predictSet` for large inputs: the mask has a 1 or a 0 in the place of each probability. */
  predictSetFlat(probs: FlatProbabilities, groups?: Groups): Uint8Array {
    return this.maskOf(this.flatTableToPredict(probs), groups);
  }

  /** For each sample, the class that is safe to act on, or null. It needs `maxError`. */
  decide(X: Sample[]): (ClassLabel | null)[] {
    return this.decisionsOf(this.tableToPredict(X));
  }

  /** `decide` from probabilities, one row after another. */
  decideFlat(probs: FlatProbabilities): (ClassLabel | null)[] {
    return this.decisionsOf(this.flatTableToPredict(probs));
  }

  /** Samples by classes. For the same draw, the `exact` set is the classes with a p-value above alpha. */
  pValues(X: Sample[], groups?: Groups): number[][] {
    const table = this.tableToPredict(X);
    const groupNames = this.strataOfRows(table, groups);
    const byClass = this.columnClasses.map((label) => this.heldOut.stratumOf(String(label)));
    return this.scorer.mapScores(table, (scores, row) => {
      const ofGroup = groupNames && this.heldOut.stratumOf(groupNames[row]);
      return byClass.map((ofClass, column) => (ofGroup ?? ofClass).window.pValue(scores[column]));
    });
  }

  /** What `RollingConformalClassifier.seed` takes, so that a stream starts calibrated. */
  exportScores(): CalibrationScores {
    this.checkFitted();
    const stream = asStreamSettings(this.settings);
    if (!stream) throw new ConfigError('only aps, raps and lac scores can seed a stream');
    const { setRule: _, ...settings } = stream;
    const { by } = this.settings;
    const { names } = this.heldOut;
    const guesses = this.confidences?.heldOut;
    const width = this.columnClasses.length;
    // An estimator that never saw some class gives narrower rows than ours, and the stream may get either.
    const hasOneWidth = !this.trained || this.trained.columns.length === width;
    return {
      settings,
      scores: this.scores,
      ...(hasOneWidth && { width }),
      ...(names && by !== 'confidence' && { by, cells: [...names] }),
      ...(guesses && {
        confidences: guesses.map(({ confidence }) => confidence),
        isTopClass: guesses.map(({ isGuessRight }) => isGuessRight),
      }),
    };
  }

  private calibrateOn(given: ProbabilityTable, y: ArrayLike<ClassLabel>, groups: Groups | undefined): this {
    const labels = readLabels(y, given.rowCount);
    const groupNames = this.groupsOf(groups, given.rowCount);
    const table = this.withUntrainedClasses(given);
    const classes = classesOfColumns(this.trained?.classes ?? this.settings.classes, y, table.classCount);
    const matches = matchLabels(labels, classes);
    checkFit(table, matches, this.settings.classes !== undefined);
    const columns = matches.map(({ column }) => column);
    const scores = this.scorer.scoreLabels(table, columns);
    const { by, maxError } = this.settings;

    this.columnClasses = classes;
    this.unknownLabels = matches.filter(({ column }) => column < 0).length;
    let names = by === 'class' ? matches.map(({ className }) => className) : groupNames;
    if (maxError !== undefined || by === 'confidence') {
      const guesses = table.guesses().map((guess, row) => ({ ...checked(guess, columns[row]), weight: 1 }));
      const confidences = new Confidences(guesses, this.missRate, maxError);
      if (by === 'confidence') names = guesses.map((guess) => confidences.bandOf(guess));
      this.confidences = confidences;
    }
    this.heldOut = new HeldOutScores(this.missRate, scores, names);
    return this;
  }

  private askEstimator(X: Sample[]): ProbabilityTable {
    checkSamples(X);
    const rows = this.estimator.predictProba(X);
    checkList(rows, 'predictProba(X)', X.length);
    return ProbabilityTable.fromRows(rows, 'predictProba(X)');
  }

  /** A rare class may have fallen wholly among the held-out rows. It keeps its column, at probability 0. */
  private withUntrainedClasses(table: ProbabilityTable): ProbabilityTable {
    const { trained } = this;
    if (table.classCount !== trained?.columns.length || table.classCount === trained.classes.length)
      return table;
    return table.spread(trained.columns, trained.classes.length);
  }

  private tableToPredict(X: Sample[]): ProbabilityTable {
    this.checkFitted();
    const table = this.withUntrainedClasses(this.askEstimator(X));
    checkColumnCount(this.columnClasses, table.classCount);
    return table;
  }

  private flatTableToPredict(probs: FlatProbabilities): ProbabilityTable {
    this.checkFitted();
    return ProbabilityTable.fromFlat(probs, { classCount: this.columnClasses.length });
  }

  private decisionsOf(table: ProbabilityTable): (ClassLabel | null)[] {
    if (this.settings.maxError === undefined) {
      throw new ConfigError('decide needs the maxError option: the share of decisions that may be wrong');
    }
    return this.decidedColumns(table).map((column) =>
      column === undefined ? null : this.columnClasses[column],
    );
  }

  private decidedColumns(table: ProbabilityTable): (number | undefined)[] {
    const columns = table.guesses().map((guess) => this.confidences?.decide(guess));
    if (this.settings.by !== 'class') return columns;
    // By class, a decision must be all of its set. `predictSet` takes other draws, so that must hold at any.
    const hasRival = this.scorer.rivalsOf(table, columns, this.classThresholds);
    return columns.map((column, row) => (hasRival[row] ? undefined : column));
  }

  /** A decided class is always in its set. */
  private maskOf(table: ProbabilityTable, groups: Groups | undefined): Uint8Array {
    const mask = this.scorer.maskOf(table, this.thresholdsFor(table, groups));
    if (!this.confidences?.cut) return mask;
    for (const [row, column] of this.decidedColumns(table).entries()) {
      if (column !== undefined) mask[row * table.classCount + column] = 1;
    }
    return mask;
  }

  /** The group or band of each row, where those have the windows. */
  private strataOfRows(table: ProbabilityTable, groups: Groups | undefined): string[] | undefined {
    const groupNames = this.groupsOf(groups, table.rowCount);
    const { confidences } = this;
    if (!confidences || this.settings.by !== 'confidence') return groupNames;
    return table.guesses().map((guess) => confidences.bandOf(guess));
  }

  private get classThresholds(): number[] {
    return this.columnClasses.map((label) => this.heldOut.thresholdOf(String(label)));
  }

  private thresholdsFor(table: ProbabilityTable, groups: Groups | undefined): Thresholds {
    const groupNames = this.strataOfRows(table, groups);
    const { heldOut } = this;
    if (groupNames) return { ofRow: (row) => heldOut.thresholdOf(groupNames[row]) };
    if (heldOut.names) return { byClass: this.classThresholds };
    const { quantile } = this;
    return { ofRow: () => quantile };
  }

  private groupsOf(groups: Groups | undefined, rowCount: number): string[] | undefined {
    if (this.settings.by === 'group') return readGroups(groups, rowCount);
    if (groups) throw new ConfigError("groups are only for a MondrianConformalClassifier with by: 'group'");
    return undefined;
  }
}

import { hashText } from '../conformal/draw.js';
import { ConfigError, RecordError } from '../errors.js';
import { LIMITS } from '../limits.js';
import type { HeldOutScore } from '../records/events.js';
import { quote, readId } from '../records/read-fields.js';
import { checkIsRecord, hasPrediction } from '../records/record-reader.js';
import type { Settings } from '../records/settings.js';
import { ROWS_THAT_COUNT } from '../records/thresholds.js';
import { Tasks } from '../tasks/index.js';
import { FitTest } from './alerts/fit-watch.js';
import type { WarmStartPart } from './calibration-files.js';
import type { Calibrator } from './calibrator.js';
import { summarize } from './summarize.js';
import type { ModelCalibration } from './windows/model-calibration.js';

const SCORES_PER_PART = 4000;
/** Fits a topic with Kafka's default limit, at up to three bytes a character. */
const NAME_CHARACTERS_PER_PART = 240_000;

/** Scores held-out rows, which go straight to the windows: not into the join, nor the coverage figures. */
export class WarmStart {
  readonly scores: HeldOutScore[] = [];
  /** Each model, with the width of its unnamed rows. */
  private readonly models = new Map<string, number | undefined>();
  /** Each model's sum of its rows' hashes, which is exact, and so the same in any order. */
  private readonly rowsHashes = new Map<string, number>();
  /** The names of each model's columns, as JSON. Undefined once two rows differ, as top-k lists do. */
  private readonly names = new Map<string, string | undefined>();
  private readonly fitTests = new Map<string, FitTest>();
  private readonly tasks: Tasks;

  /** Rows without ids take their draws from a counter, which starts at `firstRow`. */
  constructor(
    readonly settings: Settings,
    private readonly firstRow = 0,
  ) {
    this.tasks = new Tasks(settings);
  }

  /** Throws a RecordError for a row that cannot be read. */
  add(record: unknown): void {
    checkIsRecord(record);
    if (!hasPrediction(record) || record.label == null) {
      throw new RecordError(
        'a calibration row needs both a prediction ("probs" or "prediction") and "label"',
      );
    }
    const ticket = this.tasks.readTicket(record, 0, record.id == null ? '' : readId(record.id));
    const { model, group, width, sampleRate } = ticket;
    if (this.models.size >= LIMITS.models && !this.models.has(model)) {
      throw new RecordError(`model ${quote(model)} is past the limit of ${LIMITS.models} live models`);
    }
    const modelWidth = this.models.get(model) ?? width;
    if (width !== undefined && width !== modelWidth) {
      throw new RecordError(
        `probs has ${width} values, but earlier calibration rows of model ${quote(model)} have ${modelWidth}`,
      );
    }
    const truth = this.tasks.readTruthFor(model, record.label);
    const key = record.id == null ? { count: this.firstRow + this.scores.length } : ticket;
    const task = this.tasks.of(model);
    this.scores.push(task.holdOut(ticket, truth, key));
    if (!this.fitTests.has(model)) this.fitTests.set(model, new FitTest());
    this.fitTests.get(model)?.add(task.fitOf(ticket.body, truth));
    const { names } = ticket.body;
    const isAlike = !this.models.has(model) || areSameNames(names, this.names.get(model));
    this.names.set(model, isAlike ? names : undefined);
    this.models.set(model, modelWidth);
    const rowHash = hashText(`${ticket.fingerprint} ${truth} ${group} ${sampleRate}`, 0);
    this.rowsHashes.set(model, ((this.rowsHashes.get(model) ?? 0) + rowHash) % 2 ** 52);
  }

  /** A message for each model whose rows and labels do not belong together. */
  misfits(): string[] {
    return [...this.fitTests].flatMap(([model, test]) => (test.isUnrelated ? test.describe(model) : []));
  }

  /** Splits each model's scores into parts that each fit one Kafka message. */
  toParts(format2Digest: string): WarmStartPart[] {
    const byModel = new Map(Array.from(this.models.keys(), (model): [string, HeldOutScore[]] => [model, []]));
    for (const score of this.scores) byModel.get(score.model)?.push(score);
    return [...byModel].flatMap(([model, scores]) => {
      const names = this.names.get(model);
      const file = {
        model,
        rows: scores.length,
        columns: names ? JSON.parse(names).length : this.models.get(model),
        rowsHash: String(this.rowsHashes.get(model)),
        format2Digest,
      };
      const longest = scores.reduce(
        (most, { group = '', truths }) => Math.max(most, model.length + group.length + truths.join().length),
        1,
      );
      const widest = scores.reduce((most, row) => Math.max(most, row.scores.length), 1);
      const perPart = Math.ceil(Math.min(SCORES_PER_PART / widest, NAME_CHARACTERS_PER_PART / longest));
      const count = Math.ceil(scores.length / perPart);
      // Each part takes rows from all over the file, as the last one alone may be what a window keeps.
      return Array.from({ length: count }, (_, part) => ({
        scoreKey: this.settings.forModel(model).scoreKey,
        digest: String(part),
        scores: scores.filter((_, row) => row % count === part),
        file,
      }));
    });
  }
}

function areSameNames(a: string | undefined, b: string | undefined): boolean {
  if (a === undefined || b === undefined) return false;
  return a === b || String(JSON.parse(a).sort()) === String(JSON.parse(b).sort());
}

function wrongWidth(model: string, found: number | undefined, classes: number | undefined): ConfigError {
  return new ConfigError(
    `The calibration rows have ${found} values, but model ${quote(model)} has ${classes} classes. Give rows of the same model, or reset it first if it was retrained.`,
  );
}

/** Throws a ConfigError if the rows are not as wide as those that their model has had. */
export function checkHeldOutWidths(scores: readonly HeldOutScore[], calibrator: Calibrator): void {
  const misfit = scores.find((heldOut) => !calibrator.calibrationOf(heldOut.model).accepts(heldOut.width));
  if (!misfit) return;
  const own = calibrator.calibrationOf(misfit.model);
  throw wrongWidth(misfit.model, misfit.width, own.isEstablished ? own.width : own.widthRun?.width);
}

/** A file that has been taken before is not checked again: its model may have been reset and retrained since. */
export function checkFileWidths(parts: readonly WarmStartPart[], calibrator: Calibrator): void {
  for (const part of parts.filter((each) => calibrator.files.isNew(each))) {
    checkHeldOutWidths(part.scores, calibrator);
    if (part.file?.columns && part.digest === '0')
      checkColumns(part.file.model, part.file.columns, calibrator);
  }
}

/** A model whose rows have names may gain classes, but one that has lost some is another model. */
function checkColumns(model: string, columns: number, calibrator: Calibrator): void {
  const { width, widthRun, isEstablished } = calibrator.calibrationOf(model);
  const liveWidth = widthRun && widthRun.rows >= ROWS_THAT_COUNT ? widthRun.width : undefined;
  const fixed = (isEstablished ? width : undefined) ?? liveWidth;
  if (fixed !== undefined && fixed !== columns) throw wrongWidth(model, columns, fixed);
  if (fixed !== undefined || !isEstablished) return;
  const last = calibrator.files.state.byModel.get(model);
  const classes = (last?.use === 'retired' ? undefined : last?.columns) ?? classesCovered(model, calibrator);
  if (columns < classes) throw wrongWidth(model, columns, classes);
}

/** A label may be mistyped, but one that a set has held is a class of the model. */
function classesCovered(model: string, calibrator: Calibrator): number {
  const { models } = summarize(calibrator, (each) => each.model === model);
  return models.flatMap(({ byClass }) => byClass).filter(({ total }) => total.coverage).length;
}

export function describeReplacement(model: string): string {
  return `The calibration file is new, so its scores have replaced those of model ${quote(model)}.`;
}

const isUnused = ({ predictions, labelled }: ModelCalibration): boolean =>
  predictions === 0 && labelled === 0;

export function hasUnusedWarmStart({ models }: Calibrator): boolean {
  return [...models.values()].some(isUnused);
}

/** Says so if held-out scores wait for a model that sends nothing, while another model's sets are warming up. */
export function describeUnusedWarmStart({ models }: Calibrator): string | undefined {
  const namesOf = (isListed: (calibration: ModelCalibration) => boolean): string =>
    [...models]
      .filter(([, calibration]) => isListed(calibration))
      .map(([model]) => quote(model))
      .join(', ');
  const unused = namesOf(isUnused);
  const cold = namesOf(
    ({ predictions, labelled, pooled }) => predictions > 0 && pooled.window.size <= labelled,
  );
  if (!unused || !cold) return undefined;
  return `The warm start is for model ${unused}, which has sent no prediction, while ${cold} started cold. Give the calibration rows the "model" that the predictions have.`;
}

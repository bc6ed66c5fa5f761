import type * as z from 'zod';
import type { ScoreSettings } from '../conformal/options.js';
import { MissRate } from '../conformal/window/threshold.js';
import { ConfigError, messageOf, StateError } from '../errors.js';
import { parseOptions, toMilliseconds } from '../parse-options.js';
import { ClassList } from './class-list.js';
import { type PipelineOptions, pipelineSchema, type TaskName } from './options.js';
import { quote } from './read-fields.js';
import { type Recipe, recipeOf } from './recipe.js';
import { type SettingsRecord, toSettingsRecord } from './settings-record.js';
import { refuseIgnored, tasksIn, withoutIgnored } from './task-options.js';

const MOST_SCORES_TO_ESTABLISH = 20;
/** The audit rate where something rests on audits. */
export const USUAL_AUDIT_RATE = 0.05;

const LONGEST_VALUE_SHOWN = 200;

type Options = z.output<typeof pipelineSchema>;

const DEFAULTS = pipelineSchema.parse({});

/** The validated options, with what every stage derives from them: the shared ones, or those of one model. */
export interface Settings extends Options {
  task: TaskName;
  auditRate: number;
  missRates: MissRate[];
  /** Those of the strata that have an alpha of their own, by name. */
  ownMissRates: ReadonlyMap<string, MissRate>;
  classList: ClassList | undefined;
  horizonMs: number;
  forgetModelsAfterMs: number;
  /** Scores share a window only if they were made under the same one. */
  scoreKey: string;
  /** Whether an event may have several scores, or none. */
  hasScoreLists: boolean;
  /** Whether a prediction says how sure it is, so that traffic can be told apart by that. */
  hasConfidence: boolean;
  /** Whether an answer's size is a width in the label's unit, and a truth only the side that the label fell on. */
  hasWidths: boolean;
  /** Whether each truth has a window, and so a promise, of its own. */
  isPerTruth: boolean;
  /** Whether the strata that have too few scores share one threshold. */
  poolsSparseStrata: boolean;
  /** With fewer scores than this, a model or a stratum has no threshold, and gives way to other names. */
  scoresToEstablish: number;
  record: SettingsRecord;
  /** All of the options, of all models, as they are stored. Equal settings have equal text. */
  text: string;
  recipe: Recipe;
  /** The same object for all models that have no options of their own. */
  forModel(model: string): Settings;
}

export function resolveSettings(given: PipelineOptions | undefined): Settings {
  const options = parseOptions(pipelineSchema, given);
  const byModel = new Map<string, Settings>();
  const forModel = (model: string): Settings => byModel.get(model) ?? shared;
  const models =
    options.models && Object.fromEntries(Object.entries(options.models).sort(([a], [b]) => (a < b ? -1 : 1)));
  const common = { forModel, text: JSON.stringify({ ...options, models }) };
  refuseIgnored(options, DEFAULTS, tasksIn(options));
  const shared = derive(options, common, '');
  for (const [model, overrides] of Object.entries(options.models ?? {})) {
    const own = Object.fromEntries(Object.entries(overrides).filter(([, value]) => value !== undefined));
    const where = `model ${quote(model)}: `;
    const settings = derive({ ...options, ...own }, common, where);
    refuseIgnored(own, DEFAULTS, [settings.task], where);
    byModel.set(model, settings);
  }
  return shared;
}

function derive(given: Options, common: Pick<Settings, 'forModel' | 'text'>, where: string): Settings {
  const { task = 'classification' } = given;
  const options = withoutIgnored(given, DEFAULTS, task);
  const alphas = [options.alpha].flat();
  if (new Set(alphas).size < alphas.length) throw new ConfigError(`${where}alpha: lists one value twice`);
  if ((options.floor ?? -Infinity) > (options.ceiling ?? Infinity))
    throw new ConfigError(`${where}floor: ${options.floor} is above the ceiling of ${options.ceiling}`);
  const missRates = alphas.map((alpha) => new MissRate(alpha));
  const ownMissRates = ownMissRatesOf(options, where);
  for (const { alpha, fewestScores } of [...missRates, ...ownMissRates.values()]) {
    if (options.window < fewestScores) {
      throw new ConfigError(
        `${where}window: ${options.window} scores are too few for alpha ${alpha}, which needs at least ${fewestScores}`,
      );
    }
  }

  return {
    ...options,
    task,
    auditRate: options.auditRate ?? (options.maxError === undefined ? 0 : USUAL_AUDIT_RATE),
    missRates,
    ownMissRates,
    classList: options.classes && new ClassList(options.classes.map(String)),
    horizonMs: toMilliseconds(options.labelHorizon),
    forgetModelsAfterMs: toMilliseconds(options.forgetModelsAfter),
    scoreKey: scoreKeyFor(task, options),
    hasScoreLists: task === 'multi-label',
    hasConfidence: task !== 'regression',
    hasWidths: task === 'regression',
    isPerTruth: options.by === 'class',
    poolsSparseStrata: options.rareClasses === 'pool',
    scoresToEstablish: Math.min(
      MOST_SCORES_TO_ESTABLISH,
      ...missRates.map(({ fewestScores }) => fewestScores),
    ),
    recipe: recipeOf(task, alphas),
    record: toSettingsRecord(options),
    ...common,
  };
}

function ownMissRatesOf(
  { by, alpha, classes, classAlpha = {}, rareClasses }: Options,
  where: string,
): Map<string, MissRate> {
  const names = Object.keys(classAlpha);
  if (by !== 'class' && (names.length > 0 || rareClasses === 'pool'))
    throw new ConfigError(`${where}${names.length > 0 ? 'classAlpha' : 'rareClasses'}: needs --by class`);
  if (names.length > 0 && [alpha].flat().length > 1)
    throw new ConfigError(`${where}classAlpha: needs a single alpha, not a list`);
  const known = classes && new Set(classes.map(String));
  const unknown = names.find((name) => known && !known.has(name));
  if (unknown !== undefined)
    throw new ConfigError(`${where}classAlpha: ${quote(unknown)} is not one of the classes`);
  return new Map(names.map((name) => [name, new MissRate(classAlpha[name])]));
}

/** The shared settings, and those of each model that has its own. */
export function recordsOf({ record, models = {}, forModel }: Settings): SettingsRecord[] {
  return [record, ...Object.keys(models).map((model) => forModel(model).record)];
}

export function parseStoredSettings(text: string): Settings {
  try {
    return resolveSettings(JSON.parse(text));
  } catch (cause) {
    throw new StateError(
      `the stored settings cannot be read, so a newer Coverset may have written them: ${messageOf(cause)}`,
    );
  }
}

/** Names the options that differ, with their new values where those are short. Empty if none does. */
export function changedOptions(before: Settings, after: Settings): string {
  const [old, now] = [before, after].map(({ text }): Record<string, unknown> => JSON.parse(text));
  const show = (value: unknown): string => JSON.stringify(value) ?? 'unset';
  return Object.keys({ ...old, ...now })
    .filter((key) => show(old[key]) !== show(now[key]))
    .map((key) => (show(now[key]).length > LONGEST_VALUE_SHOWN ? key : `${key} ${show(now[key])}`))
    .join(', ');
}

function scoreKeyFor(task: TaskName, options: Options): string {
  if (task === 'regression') return `${task}, sides ${options.sides ?? 'both'}`;
  return task === 'multi-label' ? `${task}, cover ${options.cover ?? 'recall'}` : scoreKeyOf(options);
}

/** Names just the settings that change a score, in words fit for a message. */
export function scoreKeyOf(settings: Omit<ScoreSettings, 'setRule'>): string {
  const { score, lambda, kReg, temperature, randomized } = settings;
  const penalty = score === 'raps' ? `, lambda ${lambda}, kReg ${kReg}` : '';
  const draw = score === 'lac' || randomized ? '' : ', not randomized';
  return `${score}${penalty}, temperature ${temperature}${draw}`;
}

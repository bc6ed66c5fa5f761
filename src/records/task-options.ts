import { ConfigError } from '../errors.js';
import type { TaskName } from './options.js';

export interface TaskOptions {
  task?: TaskName;
  models?: Record<string, { task?: TaskName }>;
}

const CLASSES: readonly TaskName[] = ['classification'];
const TAGS: readonly TaskName[] = ['multi-label'];
const NUMBERS: readonly TaskName[] = ['regression'];
const PROBABILITIES = [...CLASSES, ...TAGS];

/** The options that only some tasks use, by name or as `name value`. Any other option serves all tasks. */
const TASKS_OF_OPTION: Record<string, readonly TaskName[] | undefined> = {
  score: CLASSES,
  lambda: CLASSES,
  kReg: CLASSES,
  temperature: CLASSES,
  randomized: CLASSES,
  setRule: CLASSES,
  classes: PROBABILITIES,
  explain: CLASSES,
  maxError: CLASSES,
  classAlpha: CLASSES,
  rareClasses: CLASSES,
  'by class': CLASSES,
  'by confidence': CLASSES,
  scale: PROBABILITIES,
  'scale binary': CLASSES,
  'scale scores': TAGS,
  cover: TAGS,
  packed: PROBABILITIES,
  probsFrom: PROBABILITIES,
  classesFrom: PROBABILITIES,
  probsColumn: PROBABILITIES,
  preset: PROBABILITIES,
  sides: NUMBERS,
  floor: NUMBERS,
  ceiling: NUMBERS,
  predictionFrom: NUMBERS,
  lowerFrom: NUMBERS,
  upperFrom: NUMBERS,
  predictionColumn: NUMBERS,
  lowerColumn: NUMBERS,
  upperColumn: NUMBERS,
};

/** Undefined if one of these tasks uses the option, and else its name with the tasks that would. */
function whyIgnored(key: string, value: unknown, tasks: readonly TaskName[]): string | undefined {
  const name = typeof value === 'string' && TASKS_OF_OPTION[`${key} ${value}`] ? `${key} ${value}` : key;
  const users = TASKS_OF_OPTION[name];
  if (!users || tasks.some((task) => users.includes(task))) return undefined;
  return `${name}: is for --task ${users.join(' or ')}, and does nothing under --task ${tasks.join(' or ')}`;
}

/** Throws a ConfigError for an option that none of these tasks uses, unless it has its default. */
export function refuseIgnored(
  options: object,
  defaults: object,
  tasks: readonly TaskName[],
  where = '',
): void {
  for (const [key, value] of Object.entries(options)) {
    const why = value !== undefined && value !== Reflect.get(defaults, key) && whyIgnored(key, value, tasks);
    if (why) throw new ConfigError(where + why);
  }
}

/** The options that some of these tasks use. */
export function usedBy(options: object, tasks: readonly TaskName[]): [string, unknown][] {
  return Object.entries(options).filter(([key, value]) => !whyIgnored(key, value, tasks));
}

/** Puts back the default of each option that this task ignores, and that so is shared for other models' sake. */
export function withoutIgnored<Options extends object>(
  options: Options,
  defaults: object,
  task: TaskName,
): Options {
  const ignored = Object.entries(options).filter(([key, value]) => whyIgnored(key, value, [task]));
  return { ...options, ...Object.fromEntries(ignored.map(([key]) => [key, Reflect.get(defaults, key)])) };
}

/** That of the model which a record names, before the record is checked. */
export function taskOf({ task = 'classification', models }: TaskOptions, model?: unknown): TaskName {
  return models?.[typeof model === 'object' ? 'default' : String(model ?? 'default')]?.task ?? task;
}

/** Those of the shared options, and of each model that has its own. */
export function tasksIn(options: TaskOptions): TaskName[] {
  const { task = 'classification', models = {} } = options;
  return [...new Set([task, ...Object.values(models).map((own) => own.task ?? task)])];
}

import { ConfigError } from '../errors.js';
import type { TaskName } from './options.js';

const CLASSES: readonly TaskName[] = ['classification'];

/** The options that only some tasks use, by name or as `name value`. Any other option serves all tasks. */
const TASKS_OF_OPTION: Record<string, readonly TaskName[] | undefined> = {
  score: CLASSES,
  lambda: CLASSES,
  kReg: CLASSES,
  temperature: CLASSES,
  randomized: CLASSES,
  setRule: CLASSES,
  classes: CLASSES,
  explain: CLASSES,
  maxError: CLASSES,
  'by class': CLASSES,
  'by confidence': CLASSES,
  scale: CLASSES,
  packed: CLASSES,
  probsFrom: CLASSES,
  classesFrom: CLASSES,
  probsColumn: CLASSES,
};

/** Undefined if one of these tasks uses the option, and else its name with the tasks that would. */
function whyIgnored(key: string, value: unknown, tasks: readonly TaskName[]): string | undefined {
  const name = typeof value === 'string' && !TASKS_OF_OPTION[key] ? `${key} ${value}` : key;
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

/** Puts back the default of each option that this task ignores, and that so is shared for other models' sake. */
export function withoutIgnored<Options extends object>(
  options: Options,
  defaults: object,
  task: TaskName,
): Options {
  const ignored = Object.entries(options).filter(([key, value]) => whyIgnored(key, value, [task]));
  return { ...options, ...Object.fromEntries(ignored.map(([key]) => [key, Reflect.get(defaults, key)])) };
}

/** Those of the shared options, and of each model that has its own. */
export function tasksIn(options: {
  task?: TaskName;
  models?: Record<string, { task?: TaskName }>;
}): TaskName[] {
  const { task = 'classification', models = {} } = options;
  return [...new Set([task, ...Object.values(models).map((own) => own.task ?? task)])];
}

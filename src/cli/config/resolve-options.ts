import * as z from 'zod';
import { ConfigError } from '../../errors.js';
import { foldName } from '../../formats/fold-name.js';
import { describeIssue } from '../../parse-options.js';
import { coerce } from './coerce.js';
import { nearest } from './nearest.js';
import { type OptionSpec, specsOf } from './option-spec.js';
import type { Setting } from './setting.js';

/**
 * A command's options from its settings, of which a later one overrides an earlier one. One file and one
 * environment serve all commands, so a setting that is not this command's is checked against `otherShapes`.
 */
export async function resolveOptions<Shape extends z.ZodRawShape>(
  shape: Shape,
  settings: readonly Setting[],
  otherShapes: () => Promise<z.ZodRawShape[]>,
): Promise<z.output<z.ZodObject<Shape>>> {
  const own = validate(shape, settings);
  const problems = own.problems;
  if (own.unknown.length > 0) {
    const everyOption: z.ZodRawShape = Object.assign({}, ...(await otherShapes()), shape);
    const others = validate(z.object(everyOption).partial().shape, own.unknown);
    problems.push(...others.problems, ...others.unknown.map((each) => unknownOption(each, others.specs)));
  }
  if (problems.length > 0) throw new ConfigError(problems.join('\n'));
  return own.options as z.output<z.ZodObject<Shape>>;
}

interface Validation {
  options: unknown;
  problems: string[];
  unknown: Setting[];
  specs: OptionSpec[];
}

function validate(shape: z.ZodRawShape, settings: readonly Setting[]): Validation {
  const specs = specsOf(shape);
  const given = new Map<OptionSpec, Setting>();
  const unknown: Setting[] = [];
  for (const setting of settings) {
    const name = foldName(setting.name);
    const spec = specs.find(({ key, flag = key }) => foldName(key) === name || foldName(flag) === name);
    if (!spec) unknown.push(setting);
    else if (setting.value !== null) given.set(spec, setting);
  }
  const values = [...given].map(([spec, { value }]) => [spec.key, coerce(value, spec.schema)]);
  const result = z.object(shape).safeParse(Object.fromEntries(values));
  const problems = (result.error?.issues ?? []).map((issue) => {
    const spec = specs.find(({ key }) => key === issue.path[0]) as OptionSpec;
    return badValue(issue, spec, given.get(spec));
  });
  return { options: result.data, problems: [...new Set(problems)], unknown, specs };
}

function badValue(issue: z.core.$ZodIssue, spec: OptionSpec, setting: Setting | undefined): string {
  if (!setting)
    return `${spec.flag ? `--${spec.flag}` : spec.variable} is required. ${spec.schema.description}`;
  // An address may hold a password too.
  const got =
    spec.flag && typeof setting.value === 'string' && !setting.value.includes('@')
      ? ` (got ${JSON.stringify(setting.value)})`
      : '';
  return `${setting.place}: ${describeIssue({ ...issue, path: issue.path.slice(1) })}${got}`;
}

function unknownOption({ name, place, source }: Setting, specs: readonly OptionSpec[]): string {
  const key = nearest(
    name,
    specs.map((spec) => spec.key),
  );
  const meant = source === 'variable' ? specs.find((spec) => spec.key === key)?.variable : key;
  return `${place}: unknown option.${meant ? ` Did you mean ${meant}?` : ''}`;
}

import * as z from 'zod';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** One option as users meet it: a key of the file, a variable and a flag. */
export interface OptionSpec {
  key: string;
  variable: string;
  /** Without dashes in front. A secret has none, since every user of a machine can list command lines. */
  flag: string | undefined;
  schema: JsonSchema;
}

export const VARIABLE_PREFIX = 'COVERSET_';

/** Flags that read better than their option's name would. */
const FLAG_NAMES = new Map([['randomized', 'randomize']]);

export function specsOf(shape: z.ZodRawShape): OptionSpec[] {
  const { properties = {} } = z.toJSONSchema(z.object(shape), { io: 'input', unrepresentable: 'any' });
  return Object.entries(properties as Record<string, JsonSchema>).map(([key, schema]) => {
    const words = key.split(/(?=[A-Z])/);
    return {
      key,
      variable: VARIABLE_PREFIX + words.join('_').toUpperCase(),
      flag: schema.secret ? undefined : (FLAG_NAMES.get(key) ?? words.join('-').toLowerCase()),
      // JSON Schema leaves out the default of an option that is transformed.
      schema: { ...schema, default: z.safeParse(shape[key], undefined).data },
    };
  });
}

/** The alternatives of a union, or else the schema itself. */
export function formsOf(schema: JsonSchema): JsonSchema[] {
  if (Array.isArray(schema.type)) return schema.type.map((type) => ({ ...schema, type }));
  const alternatives = schema.anyOf ?? schema.oneOf;
  return alternatives ? alternatives.flatMap(formsOf) : [schema];
}

export function formOf(schema: JsonSchema, ...types: string[]): JsonSchema | undefined {
  return formsOf(schema).find((form) => types.includes(form.type as string));
}

export function isSwitch(schema: JsonSchema): boolean {
  return formsOf(schema).every((form) => form.type === 'boolean');
}

/** What an option takes, in a word or two: `number`, `a,b,...` or `aps|raps|lac`. */
export function valueHint(schema: JsonSchema): string {
  if (schema.enum) return schema.enum.join('|');
  if (isSwitch(schema)) return 'true|false';
  if (formOf(schema, 'array')) return 'a,b,...';
  if (formOf(schema, 'object')) return 'json';
  return formOf(schema, 'string') ? 'text' : 'number';
}

/** The default as it would be typed, if there is one worth showing. */
export function defaultText(schema: JsonSchema): string | undefined {
  const value = schema.default;
  if (value === undefined) return undefined;
  return (
    (typeof value === 'object' && !Array.isArray(value) ? JSON.stringify(value) : String(value)) || undefined
  );
}

import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';

/** The published schema with its objects closed, so that a field which it does not describe fails here. */
export function checker(name: string) {
  const closed = (_, value) =>
    value?.type === 'object' && value.properties ? { ...value, additionalProperties: false } : value;
  const schema = JSON.parse(readFileSync(`schemas/${name}.schema.json`, 'utf8'), closed);
  const validate = new Ajv({ strictTypes: false }).compile(schema);
  return (json: string) => (validate(JSON.parse(json)) ? [] : validate.errors);
}

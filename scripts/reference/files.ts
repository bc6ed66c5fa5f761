import { z } from 'zod';
import { loadAllCommands } from '../../src/cli/config/commands.js';
import { configurationPage } from './configuration-page.js';
import { RECORD_SCHEMAS } from './record-schemas.js';

/** Each generated file's path from the repository's root, and its text. */
export async function referenceFiles(): Promise<[string, string][]> {
  // The input form leaves objects open, so that a field added later breaks no consumer.
  const schemas = Object.entries(RECORD_SCHEMAS).map(([name, schema]): [string, string] => [
    `schemas/${name}.schema.json`,
    `${JSON.stringify(z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }), null, 2)}\n`,
  ]);
  return [['docs/configuration.md', configurationPage(await loadAllCommands())], ...schemas];
}

import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LABEL_PRESETS, PREDICTION_PRESETS } from '../../src/formats/mapping/presets.js';
import { runCli } from '../support/cli.js';

const pages = ['docs/models.md', 'docs/records.md', 'docs/files.md', 'examples/presets.sh']
  .map((page) => readFileSync(page, 'utf8'))
  .join('');
const recipes = [...pages.matchAll(/^coverset (replay - .*) <<'EOF'\n([^`]*?)^EOF$/gm)].map(
  ([, args, input]) => [args, input],
);

test('the docs have a recipe for every preset', () => {
  const commands = recipes.map(([args]) => `${args} `).join('\n');
  for (const name of Object.keys(PREDICTION_PRESETS)) expect(commands).toContain(`--preset ${name} `);
  for (const name of Object.keys(LABEL_PRESETS)) expect(commands).toContain(`--label-preset ${name} `);
});

test.each(recipes)('coverset %s joins a label to a set that holds it', async (args, input) => {
  const { status, stderr } = await runCli(['replay', ...args.split(' ').slice(1)], { input });
  expect(stderr).toContain('1 labelled, coverage 1.000');
  expect(status).toBe(0);
});

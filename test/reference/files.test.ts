import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { referenceFiles } from '../../scripts/reference/files.js';

test.each(await referenceFiles())('%s is what "npx tsx scripts/reference.ts" writes', (path, text) => {
  expect(readFileSync(path, 'utf8')).toBe(text);
});

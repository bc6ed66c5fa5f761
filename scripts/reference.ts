// Writes the files that are generated from the source: npx tsx scripts/reference.ts
import { writeFileSync } from 'node:fs';
import { referenceFiles } from './reference/files.js';

for (const [path, text] of await referenceFiles()) writeFileSync(path, text);

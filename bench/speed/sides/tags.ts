// Prints the CPU seconds that a file of labelled records takes through one interface of the library, once parsed.

import { readFileSync } from 'node:fs';
import { from } from 'rxjs';
import { importBuilt } from '../harness/built.js';

const STEP_EVENTS = 2000;

const [side, path] = process.argv.slice(2);
const { RollingConformalClassifier, predictionSets } = await importBuilt('index');
const classifier = new RollingConformalClassifier({ task: 'multi-label' });
const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
let microseconds = 0;
let names = 0;
for (let first = 0; first < lines.length; first += STEP_EVENTS) {
  const records = lines.slice(first, first + STEP_EVENTS).map((line) => JSON.parse(line));
  const before = process.cpuUsage();
  if (side === 'class') for (const record of records) classifier.predict(record);
  else if (side === 'operator')
    await from(records)
      .pipe(predictionSets({ classifier }))
      .forEach(() => {});
  // What any program pays to take the names and numbers from the record, and keep them for its label.
  else
    for (const { probs } of records)
      names += JSON.stringify(Object.keys(probs)).length + Object.values(probs).length;
  const { user, system } = process.cpuUsage(before);
  microseconds += user + system;
}
if (names === 0 && classifier.summary().labelled !== lines.length)
  throw new Error('not every label was joined');
await classifier.close();
console.error(microseconds / 1e6);

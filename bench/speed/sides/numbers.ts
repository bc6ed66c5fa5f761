// Prints the CPU seconds that a file of records takes through one interface of the library, once parsed.

import { readFileSync } from 'node:fs';
import { from, type OperatorFunction } from 'rxjs';
import { importBuilt } from '../harness/built.js';

const STEP_RECORDS = 2000;

const [side, path, task] = process.argv.slice(2);
const library = await importBuilt('index');
const model =
  task === 'regression' ? new library.RollingConformalRegressor() : new library.RollingConformalClassifier();
const operator: OperatorFunction<never, unknown> =
  model instanceof library.RollingConformalRegressor
    ? library.predictionIntervals({ regressor: model })
    : library.predictionSets({ classifier: model });
const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
let microseconds = 0;
for (let first = 0; first < lines.length; first += STEP_RECORDS) {
  const records = lines.slice(first, first + STEP_RECORDS).map((line) => JSON.parse(line));
  const before = process.cpuUsage();
  if (side === 'class')
    for (const record of records) 'label' in record ? model.observe(record) : model.predict(record);
  else
    await from(records as never[])
      .pipe(operator)
      .forEach(() => {});
  const { user, system } = process.cpuUsage(before);
  microseconds += user + system;
}
if (model.summary().labelled !== lines.length / 2) throw new Error('not every label was joined');
await model.close();
console.error(microseconds / 1e6);

/** The floor for `replay`: it parses each line of a file, and prints a record the size of a set. */
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { standInSet } from './stand-in-set.js';

let unfinished = '';
let sets = 0;
for await (const chunk of createReadStream(process.argv[2], 'utf8')) {
  const lines = (unfinished + chunk).split('\n');
  unfinished = lines.pop() as string;
  let output = '';
  for (const line of lines) {
    const { id, probs } = JSON.parse(line);
    output += `${standInSet(id, probs)}\n`;
  }
  sets += lines.length;
  if (!process.stdout.write(output)) await once(process.stdout, 'drain');
}
console.error(`${sets} sets`);

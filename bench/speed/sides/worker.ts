/** Answers the harness, a line of JSON at a time. peers/worker.py is its twin for Python. */
import { createInterface } from 'node:readline';
import type { Work } from './job.js';
import { prepareWork } from './work.js';

async function timeRound(work: Work, seconds: number): Promise<number> {
  let events = 0;
  let spentSeconds = 0;
  while (spentSeconds < seconds) {
    const step = work.nextStep();
    const before = process.cpuUsage();
    events += await step();
    const { user, system } = process.cpuUsage(before);
    spentSeconds += (user + system) / 1e6;
  }
  return events / spentSeconds;
}

let work: Work | undefined;
for await (const line of createInterface(process.stdin)) {
  const { job, seconds } = JSON.parse(line);
  if (job) {
    work = await prepareWork(job);
    console.log(JSON.stringify({ quality: work.quality }));
  } else if (seconds) {
    console.log(JSON.stringify(await timeRound(work as Work, seconds)));
  } else {
    await work?.close?.();
    console.log('null');
  }
}

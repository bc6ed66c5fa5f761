/**
 * `npm run test:limits [-- PATTERN]`: every limit at and past its value, under caps on memory and time, and then the
 * sizing rules. The pattern picks trials by name, such as `files`, `kafka`, `sizing` or `batchBytes`.
 */
import { LIMITS } from '../../src/limits.js';
import { FILE_TRIALS, runFileTrial } from './limits/file-trials.js';
import { KAFKA_TRIALS, runKafkaTrial } from './limits/kafka-trials.js';
import { checkSizing, WORKLOADS } from './limits/sizing.js';
import { type Check, conclude, say } from './support/checks.js';
import { Rig } from './support/rig.js';

const pattern = new RegExp(process.argv[2] ?? '');
const SIDES = [0, 1] as const;

function isPicked(name: string) {
  if (pattern.test(name)) say(name);
  return pattern.test(name);
}

await conclude(
  async () => {
    const tried = new Set<string>([...FILE_TRIALS, ...KAFKA_TRIALS].map(({ limit }) => limit));
    const untried = Object.keys(LIMITS).filter((limit) => !tried.has(limit));
    const checks: Check[] = [];
    const add = (part: string, ...found: Check[]) =>
      checks.push(...found.map((check) => ({ ...check, part })));
    if (untried.length > 0) throw new Error(`These limits have no trial: ${untried.join(', ')}.`);
    for (const trial of FILE_TRIALS) {
      if (!isPicked(`files: ${trial.limit}, ${trial.what}`)) continue;
      for (const over of SIDES) add('files', await runFileTrial(trial, over));
    }
    await Rig.run(async (rig) => {
      for (const [index, trial] of KAFKA_TRIALS.entries()) {
        if (!isPicked(`kafka: ${trial.limit}, ${trial.what}`)) continue;
        for (const over of SIDES)
          add('kafka', await runKafkaTrial(rig, `limit-${index}-${over}`, trial, over));
      }
      for (const [index, workload] of WORKLOADS.entries()) {
        if (isPicked(`sizing: ${workload.name}`))
          add('sizing', ...(await checkSizing(rig, `sizing-${index}`, workload)));
      }
    });
    return checks;
  },
  /^(files|kafka|sizing)?$/.test(process.argv[2] ?? ''),
);

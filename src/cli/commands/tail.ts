import { once } from 'node:events';
import * as z from 'zod';
import { connectionShape } from '../../kafka/client/options.js';
import type { ProblemListener } from '../../kafka/subscriber/problems.js';
import { printable } from '../../printable.js';
import { defineCommand, EXIT, pick } from '../command.js';

export default defineCommand({
  name: 'tail',
  summary: "Print a topic's prediction sets as they come, as JSON lines.",
  examples: ['coverset tail --brokers 127.0.0.1:9092', 'coverset tail --from-beginning | jq .set'],
  shape: {
    setsTopic: z.string().min(1).default('prediction-sets').describe('The topic of prediction sets.'),
    fromBeginning: z.boolean().default(false).describe('Start at the oldest set, not the next one.'),
    ...connectionShape,
  },
  async run(options, _argument, signal): Promise<number> {
    const { followSets } = await import('../../kafka/subscriber/set-follower.js');
    let status: number = EXIT.ok;
    const onProblem: ProblemListener = ({ kind, message }) => {
      if (kind !== 'unavailable') status = EXIT.refused;
      process.stderr.write(`${message}\n`);
    };
    const { setsTopic, fromBeginning } = options;
    await followSets(
      { connection: pick(options, connectionShape), topics: [setsTopic], fromBeginning, onProblem, signal },
      (_set, json) => (process.stdout.write(toLine(json)) ? undefined : drained(signal)),
    );
    return status;
  },
});

/** The message's own text, so that long integers keep their digits, on one line and safe for a terminal. */
function toLine(json: string): string {
  return `${printable(json.replace(/[\t\r\n]/g, ''))}\n`;
}

async function drained(signal: AbortSignal): Promise<void> {
  await once(process.stdout, 'drain', { signal }).catch((error) => {
    if (!signal.aborted) throw error;
  });
}

import { z } from 'zod';
import { monitorShape } from '../monitor/options.js';
import { pipelineShape } from '../pipeline/options.js';
import { defineCommand, EXIT, pick } from './command.js';

export default defineCommand({
  name: 'demo',
  summary: "Watch a real classifier's stream drift and recover, with the live dashboard.",
  examples: ['coverset demo', 'coverset demo --by group --rate 1000'],
  shape: {
    events: z.int().min(1).optional().describe('Stop after this many predictions. By default it runs on.'),
    rate: z.number().min(1).default(300).describe('Predictions a second.'),
    ...pipelineShape,
    ...monitorShape,
  },
  async run(options, _argument, signal): Promise<number> {
    const { runEmbedded } = await import('./demo/embedded.js');
    const traffic = { events: options.events, rate: options.rate, idPrefix: 'scan' };
    await runEmbedded(
      { pipeline: pick(options, pipelineShape), monitor: pick(options, monitorShape), traffic },
      signal,
    );
    return EXIT.ok;
  },
});

import * as z from 'zod';
import { alphaWarning, NO_GROUPS_WARNING } from '../../formats/inputs/likely-mistakes.js';
import { labelsShape } from '../../formats/inputs/read-inputs.js';
import { fileShape, formatShape, messageShape, timeShape } from '../../formats/options.js';
import { connectionShape } from '../../kafka/client/options.js';
import { topicShape } from '../../kafka/options.js';
import { printable } from '../../printable.js';
import { pipelineShape } from '../../records/options.js';
import { resolveSettings } from '../../records/settings.js';
import { defineCommand, EXIT, pick, unusedIf } from '../command.js';
import { unusedByFiles } from '../unused-flags.js';
import { findingsOf } from './check/findings.js';
import { Inspection } from './check/inspection.js';
import { sampleFiles } from './check/sample-files.js';

export default defineCommand({
  name: 'check',
  summary: 'Validate the configuration, and show how a file or the topics would be read. It changes nothing.',
  examples: [
    'coverset check --config coverset.yaml',
    'coverset check predictions.csv --labels labels.csv',
    'coverset check --brokers 127.0.0.1:9092 --preset open-inference',
  ],
  argument: {
    syntax: '[file]',
    description: 'A file of records, or - for stdin. It is read in place of the topics.',
  },
  shape: {
    ...labelsShape,
    sample: z
      .int()
      .min(1)
      .max(1_000_000)
      .default(10_000)
      .describe("How many records to read: a file's first, or a topic's newest."),
    ...connectionShape,
    brokers: connectionShape.brokers
      .unwrap()
      .optional()
      .describe('Kafka brokers, as host:port. Without them, no topic is read.'),
    predictionsTopic: topicShape.predictionsTopic,
    labelsTopic: topicShape.labelsTopic,
    ...pipelineShape,
    ...formatShape,
    ...fileShape,
    ...timeShape,
  },
  unused: (options, file) =>
    file === undefined
      ? [
          ...unusedIf(true, ['labels'], 'without a file of predictions'),
          ...unusedIf(options.brokers, { ...fileShape, ...timeShape }, 'on topics'),
        ]
      : [
          ...unusedIf(true, { ...connectionShape, ...topicShape, ...messageShape }, 'on a file'),
          ...unusedByFiles(file, options),
        ],
  async run(options, file, signal): Promise<number> {
    print(['The configuration is valid.']);
    const warning = alphaWarning(options.alpha);
    if (warning) print([`Warning: ${warning}`]);
    const inspection = new Inspection(resolveSettings(pick(options, pipelineShape)));
    if (file !== undefined) {
      await sampleFiles(inspection, file, options, (message) => print([`Warning: ${message}`]));
    } else if (options.brokers) {
      const { sampleTopics } = await import('./check/sample-topics.js');
      await sampleTopics(inspection, options, signal);
    } else {
      print(['Give a file or --brokers to see how records are read.']);
      return EXIT.ok;
    }
    const { lines, isSound } = findingsOf(inspection);
    print(lines);
    if (options.by === 'group' && inspection.lacksGroups) print([`Warning: ${NO_GROUPS_WARNING}`]);
    return isSound ? EXIT.ok : EXIT.refused;
  },
});

function print(lines: readonly string[]): void {
  process.stdout.write(`${lines.map(printable).join('\n')}\n`);
}

import type { Command } from '../../src/cli/command.js';
import {
  defaultText,
  isSwitch,
  type OptionSpec,
  specsOf,
  valueHint,
} from '../../src/cli/config/option-spec.js';
import { calibrationShape } from '../../src/formats/inputs/calibration-file.js';
import { labelsShape } from '../../src/formats/inputs/read-inputs.js';
import { fileShape, formatShape, timeShape } from '../../src/formats/options.js';
import { connectionShape } from '../../src/kafka/client/options.js';
import { serviceShape } from '../../src/kafka/options.js';
import { logShape } from '../../src/monitor/logger.js';
import { apiShape, monitorShape } from '../../src/monitor/options.js';
import { modelShape, pipelineShape } from '../../src/records/options.js';

const INTRODUCTION = `# Configuration

<!-- Generated from the option schemas by "npx tsx scripts/reference.ts". Edit those, not this page. -->

Every option can be given in three ways. A later one overrides an earlier one.

| Where | Form | A list |
| --- | --- | --- |
| A YAML file, named by \`--config\` or \`COVERSET_CONFIG\` | \`setRule: exact\` | \`classes: [a, b, c]\` |
| A variable | \`COVERSET_SET_RULE=exact\` | \`COVERSET_CLASSES=a,b,c\` |
| A flag | \`--set-rule exact\` | \`--classes a,b,c\` |

- One file serves all commands, and each takes the keys that it knows. A key or a \`COVERSET_*\` variable that no
  command knows is an error. The variables that Kubernetes sets for a service called \`coverset\` are ignored.
- An empty key or variable counts as unset. Paths are relative to the working directory.
- A secret has no flag, because other users of a machine can read command lines.
- \`coverset check --config FILE\` validates a file and names the line of each mistake. [config/](../config) holds
  commented examples.

| Exit status | Meaning |
| --- | --- |
| 0 | Every record was read. |
| 1 | Some records were refused. Each is named on stderr, and the rest ran. |
| 2 | Bad usage or configuration, or a file, broker or saved state that cannot be used. |
| 70 | A bug, with its stack trace. |
| 130, 143 | SIGINT or SIGTERM stopped \`replay\` or \`tune\` early. \`replay\` still writes its state and report. |
| 141 | Stdout was closed, as by \`head\`, so \`replay\` did not write its \`--state\` or \`--report\`. Without those, a closed pipe gives 0. |

The first SIGINT or SIGTERM asks for a clean stop. A second ends the process at once.
`;

const isIn =
  (...shapes: object[]) =>
  (key: string): boolean =>
    shapes.some((shape) => key in shape);

/** An option goes under the first topic that has it. Any other goes under its command. */
const TOPICS: [heading: string, has: (key: string) => boolean, note?: string][] = [
  [
    'Making sets',
    isIn(modelShape),
    'The library takes these too. Under `models`, each model can have its own.',
  ],
  ['Shared by all models', isIn(pipelineShape), 'The library takes these too.'],
  ['Schema Registry', (key) => key.startsWith('registry')],
  ['Reading records', isIn(formatShape)],
  ['Reading files', isIn(calibrationShape, labelsShape, fileShape, timeShape)],
  ['Connecting to Kafka', isIn(connectionShape)],
  ['Topics and instances', isIn(serviceShape)],
  ['Dashboard, HTTP API and logs', isIn(monitorShape, apiShape, logShape)],
];

export function configurationPage(commands: readonly Command[]): string {
  const topics = [...TOPICS.map(([heading]) => heading), ...commands.map(({ name }) => `For ${code(name)}`)];
  const takersByRow = topics.map(() => new Map<string, string[]>());
  for (const [at, { name, shape }] of commands.entries()) {
    for (const spec of specsOf(shape)) {
      const topic = TOPICS.findIndex(([, has]) => has(spec.key));
      const takers = takersByRow[topic < 0 ? TOPICS.length + at : topic];
      takers.set(rowOf(spec), [...(takers.get(rowOf(spec)) ?? []), name]);
    }
  }
  const sections = topics.flatMap((heading, at) => {
    const rows = [...takersByRow[at]].map(([row, takers]) => `${row} ${takers.join(', ')} |`);
    const header = ['| Key | Flag | Default | Meaning | Commands |', '| --- | --- | --- | --- | --- |'];
    const parts = [`## ${heading}`, TOPICS[at]?.[2], [...header, ...rows].join('\n')];
    return rows.length > 0 ? `${parts.filter(Boolean).join('\n\n')}\n` : [];
  });
  return [INTRODUCTION, ...sections].join('\n');
}

function rowOf(spec: OptionSpec): string {
  const { key, schema } = spec;
  const fallback = defaultText(schema);
  const choices = schema.enum
    ? ` One of ${schema.enum.map((choice) => code(String(choice))).join(', ')}.`
    : '';
  const cells = [code(key), flagOf(spec), fallback ? code(fallback) : '', `${schema.description}${choices}`];
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
}

function flagOf({ flag, variable, schema }: OptionSpec): string {
  if (flag === undefined) return `none: ${code(variable)}`;
  if (isSwitch(schema)) return code(schema.default ? `--no-${flag}` : `--${flag}`);
  return code(`--${flag} ${schema.enum ? 'name' : valueHint(schema)}`);
}

function code(text: string): string {
  return `\`${text}\``;
}

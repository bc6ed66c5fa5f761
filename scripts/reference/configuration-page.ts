import type { Command } from '../../src/cli/command.js';
import {
  defaultText,
  isSwitch,
  type OptionSpec,
  specsOf,
  valueHint,
} from '../../src/cli/config/option-spec.js';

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

/** Options are grouped by the commands that take them, so that each is listed once. */
export function configurationPage(commands: readonly Command[]): string {
  const takersByRow = new Map<string, string[]>();
  for (const { name, shape } of commands) {
    for (const row of specsOf(shape).map(rowOf))
      takersByRow.set(row, [...(takersByRow.get(row) ?? []), name]);
  }
  const rowsByHeading = new Map<string, string[]>();
  for (const [row, takers] of takersByRow) {
    const heading = `For ${new Intl.ListFormat('en-GB').format(takers.map(code))}`;
    rowsByHeading.set(heading, [...(rowsByHeading.get(heading) ?? []), row]);
  }
  const sections = [...rowsByHeading].map(([heading, rows]) =>
    [
      `## ${heading}`,
      '',
      '| Key | Flag | Default | Meaning |',
      '| --- | --- | --- | --- |',
      ...rows,
      '',
    ].join('\n'),
  );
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

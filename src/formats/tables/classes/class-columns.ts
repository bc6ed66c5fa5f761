import { ConfigError } from '../../../errors.js';
import { ClassList } from '../../../records/class-list.js';
import { shellWord } from '../../../shell-word.js';
import type { FileOptions } from '../../options.js';
import { holdsProbabilities, type Scale } from '../../probabilities.js';
import type { Sample } from '../fields.js';
import { type Column, isMissing, listHeadings } from '../table.js';
import { columnsNamed, inNumberOrder, inOrderOf, namesOf, tokensOf } from './class-names.js';
import { columnsSummingToOne, isMostlyInRange } from './column-sums.js';
import { settleSparseColumns } from './sparse-columns.js';

/** Which columns hold the classes, in the order of any `classes` option. Where it would take a guess, it throws. */
export async function findClassColumns(
  sample: Sample,
  labels: readonly string[],
  options: FileOptions,
): Promise<Column[]> {
  const { others, fields } = sample;
  const { scale = 'probabilities' } = options;
  const classes = options.classes?.map(String);
  if (fields.probs) return [asSecondClass(fields.probs, classes)];
  const numeric = others.filter(holdsNumbers);
  if (scale === 'binary') {
    const [only, rival] = singleProbabilities(numeric);
    if (only && !rival) return [asSecondClass(only, classes)];
    throw notFound(others, numeric, scale);
  }
  const named = classes && columnsNamed(classes, others);
  if (named) return named;

  let columns = scale === 'logits' ? numeric : columnsSummingToOne(numeric, labels, scale);
  if (scale !== 'logits' && columns.length > 1 && columns.length !== classes?.length)
    columns = await settleSparseColumns(columns, sample, labels, scale);
  if (columns.length < 2) throw notFound(others, numeric, scale);
  if (classes) return inOrderOf(classes, columns);
  const rest = numeric.filter((column) => !columns.includes(column));
  if (areDummies(columns, labels) && rest.some(holdsFractions)) throw notFound(others, rest, scale);
  if (scale === 'logits') checkEachIsClass(columns, labels);
  return inNumberOrder(columns) ?? columns;
}

/** A binary model's one column is the chance of the second class, which its heading must not deny. */
function asSecondClass(column: Column, [first, second]: readonly string[] = ['0', '1']): Column {
  const words = new ClassList(tokensOf(column.heading));
  if (words.find(first) < 0 || words.find(second) >= 0) return column;
  throw new ConfigError(
    `the column "${column.heading}" seems to be the chance of "${first}", but one probability is read as the second ` +
      `class's: put that class second, with --classes ${shellWord(`${second},${first}`)}`,
  );
}

/** A feature's one-hot columns sum to 1 too. A tree's votes look the same, but their headings show what they are. */
function areDummies(columns: readonly Column[], labels: readonly string[]): boolean {
  if (columns.some(holdsFractions)) return false;
  const names = new ClassList(namesOf(columns, labels));
  return labels.length > 0 && labels.every((label) => names.find(label) < 0);
}

export function holdsNumbers({ texts, numbers }: Column): boolean {
  const count = numbers.filter((number) => !Number.isNaN(number)).length;
  return count > 0 && 2 * count >= texts.filter((text) => !isMissing(text)).length;
}

const holdsFractions = (column: Column): boolean => column.holdsFractions;

/** The columns that could be a binary model's one probability. Beside a column of fractions, one of flags is not. */
function singleProbabilities(numeric: readonly Column[]): Column[] {
  const columns = numeric.filter((column) => isMostlyInRange(column));
  return columns.some(holdsFractions) ? columns.filter(holdsFractions) : columns;
}

/** Names the likeliest remedy first. */
function notFound(others: readonly Column[], numeric: readonly Column[], scale: Scale): ConfigError {
  const flagFor = ([only, rival]: readonly Column[]): string | undefined =>
    only && !rival ? `--probs-column ${shellWord(only.heading)}` : undefined;
  const whole = flagFor(others.filter(({ texts }) => holdsProbabilities(texts[0])));
  if (whole)
    return new ConfigError(`no columns sum to 1, but one holds whole rows that do: read it with ${whole}`);
  if (numeric.length === 0) {
    const detail = others.length > 0 ? `: ${listHeadings(others)} hold no numbers` : '';
    return new ConfigError(`no column holds probabilities${detail}`);
  }
  const headings = listHeadings(numeric);
  const fractional = numeric.filter(holdsFractions);
  const named = fractional.filter(({ heading }) => /prob|score|pred/i.test(heading));
  const likely = named.length > 0 ? named : fractional;
  const single = likely.length === 1 ? flagFor(singleProbabilities(likely)) : undefined;
  if (scale === 'binary') {
    return new ConfigError(
      `--scale binary reads one column, but the numbers are in ${headings}: name it with ` +
        `${single ?? '--probs-column'}, or leave out the others with --ignore-columns`,
    );
  }
  const asBinary = 'is the chance of the second of two classes, use';
  if (numeric.length === 1) {
    return new ConfigError(`only ${headings} could hold probabilities. If it ${asBinary} --scale binary`);
  }
  const scales = ['log-probabilities', 'percentages'] as const;
  const otherScale = scales.find((each) => columnsSummingToOne(numeric, [], each).length > 0) ?? 'logits';
  const remedies = [
    'If some are not classes, name those that are with --classes',
    `If they are ${otherScale}, use --scale ${otherScale}`,
  ];
  const hasNegatives = fractional.some(({ numbers }) => numbers.some((number) => number < 0));
  if (hasNegatives || otherScale !== 'logits') remedies.reverse();
  remedies.splice(single ? 0 : remedies.length, 0, `If one ${asBinary} ${single ?? '--probs-column'}`);
  remedies.push('If an event can have several tags, use --task multi-label');
  return new ConfigError(
    `the columns ${headings} are not probabilities that sum to 1. ${remedies.join('. ')}`,
  );
}

/** Any numbers at all pass for logits, so only a label, a number or a shared prefix shows that a column is a class. */
function checkEachIsClass(columns: readonly Column[], labels: readonly string[]): void {
  const names = new ClassList(namesOf(columns, labels));
  const labelled = new Set(labels.map((label) => names.find(label)));
  const doubtful = names.names.find(
    (name, index) => !labelled.has(index) && name !== String(index) && name === columns[index].heading,
  );
  if (doubtful === undefined) return;
  throw new ConfigError(
    `cannot tell whether the column "${doubtful}" holds logits: name the classes with --classes`,
  );
}

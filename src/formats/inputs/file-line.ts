import type { FileLine } from '../../records/records.js';

export function isOfLabelsFile(line: FileLine): line is { labelsLine: number } {
  return typeof line !== 'number';
}

export function lineNumberOf(line: FileLine): number {
  return isOfLabelsFile(line) ? line.labelsLine : line;
}

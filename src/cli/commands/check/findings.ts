import { quote } from '../../../records/read-fields.js';
import type { Inspection, SourceFindings } from './inspection.js';

export interface Findings {
  lines: string[];
  /** False if a record was refused, or if the labels plainly calibrate nothing or do not fit. */
  isSound: boolean;
}

export function findingsOf(inspection: Inspection): Findings {
  const join = describeJoin(inspection);
  const misfits = inspection.firstRows.misfits();
  return {
    lines: [...inspection.sources.flatMap(describeSource), '', ...join.lines, ...misfits],
    isSound:
      join.isSound && misfits.length === 0 && inspection.sources.every(({ counts }) => counts.refused === 0),
  };
}

function describeSource({ name, counts, examples, isPartial }: SourceFindings): string[] {
  const { prediction, label, refused, skipped } = counts;
  const figures = `predictions ${prediction}, labels ${label}, refused ${refused}, skipped ${skipped}`;
  return [
    '',
    `${name}${isPartial ? ' (a sample)' : ''}: ${figures}`,
    ...examples.map((example) => `  ${example}`),
  ];
}

function describeJoin(inspection: Inspection): Findings {
  const { labels, predictions, sources } = inspection;
  const [somePrediction] = predictions.keys();
  if (labels.length === 0 || somePrediction === undefined) {
    const lacking = labels.length === 0 ? 'labels' : 'predictions';
    const lines = [`No ${lacking} were read, so the join could not be checked.`];
    const columns = labels.length === 0 && sources[0]?.possibleLabelColumns;
    if (columns) lines.push(`If they are in ${columns}, say so with --label-column.`);
    return { lines, isSound: true };
  }

  const mismatchesOfMet = labels.flatMap((label) => {
    const prediction = predictions.get(label.id);
    return prediction ? [inspection.mismatchOf(label, prediction)] : [];
  });
  const met = mismatchesOfMet.length;
  const mismatches = mismatchesOfMet.filter((mismatch) => mismatch !== undefined);
  const lines = [`${met} of ${labels.length} label ids meet a prediction id.`];
  const isPartial = sources.some((source) => source.isPartial);
  if (met === 0) {
    lines.push(
      `Label ids look like ${quote(labels[0].id)}, and prediction ids like ${quote(somePrediction)}.`,
    );
    if (isPartial)
      lines.push('Late labels may belong to predictions outside the sample: try a larger --sample.');
    return { lines, isSound: isPartial };
  }
  if (mismatches.length > 0)
    lines.push(`${mismatches.length} of those name no listed class. The first: ${mismatches[0].reason}`);
  return { lines, isSound: mismatches.length < met && !mismatches.some(({ isRefused }) => isRefused) };
}

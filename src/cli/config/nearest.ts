import { foldName } from '../../formats/fold-name.js';

/** The known name that a misspelt one most likely stands for. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  const typed = foldName(name);
  const mostEdits = Math.max(2, typed.length / 3);
  return known
    .map((candidate) => ({ candidate, edits: editDistance(typed, foldName(candidate)) }))
    .filter(({ edits }) => edits <= mostEdits && edits < typed.length)
    .sort((a, b) => a.edits - b.edits)[0]?.candidate;
}

function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (let i = 0; i < from.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < to.length; j++) {
      row.push(Math.min(row[j] + 1, above[j + 1] + 1, above[j] + (from[i] === to[j] ? 0 : 1)));
    }
    above = row;
  }
  return above[to.length];
}

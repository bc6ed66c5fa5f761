import leven from 'leven';
import { foldName } from '../../formats/fold-name.js';

/** The known name that a misspelt one most likely stands for. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  const typed = foldName(name);
  const mostEdits = Math.max(2, typed.length / 3);
  return known
    .map((candidate) => ({ candidate, edits: leven(typed, foldName(candidate)) }))
    .filter(({ edits }) => edits <= mostEdits && edits < typed.length)
    .sort((a, b) => a.edits - b.edits)[0]?.candidate;
}

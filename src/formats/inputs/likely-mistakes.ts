/** An alpha above one half is allowed, but most who type one mean the coverage. */
export function alphaWarning(alpha: number | number[]): string | undefined {
  const high = [alpha].flat().find((each) => each > 0.5);
  if (high === undefined) return undefined;
  const tidy = (value: number): number => Number(value.toFixed(12));
  const percent = `${tidy(100 * high)}%`;
  return `alpha is the miss rate, so ${high} lets ${percent} of sets miss. For ${percent} coverage, use --alpha ${tidy(1 - high)}.`;
}

export const NO_GROUPS_WARNING = '--by group found no "group" in the predictions, so they share one window.';

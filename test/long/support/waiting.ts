import { setTimeout as sleep } from 'node:timers/promises';

/** False if the time runs out first. */
export async function waitFor(condition: () => unknown, timeoutMs: number, intervalMs = 200) {
  const deadlineMs = performance.now() + timeoutMs;
  while (!(await condition())) {
    if (performance.now() > deadlineMs) return false;
    await sleep(intervalMs);
  }
  return true;
}

/** Waits for a count to reach its target, for as long as it keeps moving. */
export async function waitForCount(
  count: () => Promise<number | undefined>,
  target: number,
  stallMs = 90_000,
) {
  let best = -1;
  const hasRisen = async () => {
    const before = best;
    best = Math.max(best, (await count()) ?? -1);
    return best > before;
  };
  while (best < target && (await waitFor(hasRisen, stallMs))) await sleep(500);
}

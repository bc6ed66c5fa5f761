/** Stands in for `node:timers/promises`, which the manual clock does not reach. */
export const setTimeout = (ms: number) => new Promise((resolve) => globalThis.setTimeout(resolve, ms));

export interface Check {
  name: string;
  found: unknown;
  holds: boolean;
}

export function equal(name: string, found: unknown, expected: unknown): Check {
  const holds = found === expected;
  return { name, found: holds ? found : `${found}, not ${expected}`, holds };
}

export function atMost(name: string, found: number, limit: number): Check {
  const rounded = (value: number) => Number(value.toPrecision(4));
  return { name, found: `${rounded(found)} (at most ${rounded(limit)})`, holds: found <= limit };
}

export function say(text: string) {
  console.log(`${process.uptime().toFixed(0).padStart(4)} s  ${text}`);
}

/** Runs a long test as a program, whose exit status is its verdict. */
export async function conclude(run: () => Promise<Check[]>) {
  // Exiting, unlike dying of the signal, ends the broker and the instances too.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  const checks = await run();
  for (const { name, found, holds } of checks) say(`${holds ? 'ok    ' : 'FAILED'} ${name}: ${found}`);
  process.exit(checks.every(({ holds }) => holds) ? 0 : 1);
}

/** Data of an earlier format. Today's types do not describe it, and the fixtures of each format check its use. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Stored = any;

/** Gives these values to the fields that are absent. */
export function fill(stored: Stored, defaults: object): void {
  for (const [name, value] of Object.entries(defaults)) stored[name] ??= value;
}

export function rename(stored: Stored, from: string, to: string): void {
  stored[to] = take(stored, from);
}

/** Removes a field, and returns its value. */
export function take(stored: Stored, name: string): Stored {
  const value = stored[name];
  delete stored[name];
  return value;
}

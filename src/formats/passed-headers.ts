import type { MessageDecoder } from './types.js';

/** Picks headers by name, whatever their case. A name that ends in `*` matches any ending. */
export function createHeaderPasser(names: readonly string[]): MessageDecoder['passedHeaders'] {
  const lowered = names.map((name) => name.toLowerCase());
  const prefixes = lowered.filter((name) => name.endsWith('*')).map((name) => name.slice(0, -1));
  const isPassed = (name: string): boolean =>
    lowered.includes(name) || prefixes.some((prefix) => name.startsWith(prefix));

  return ({ headers }) => {
    if (!headers) return undefined;
    const passed = Object.entries(headers).filter(([name]) => isPassed(name.toLowerCase()));
    return passed.length > 0 ? Object.fromEntries(passed) : undefined;
  };
}

import { readFileSync } from 'node:fs';
import { ConfigError } from '../errors.js';
import { TOKEN } from './options.js';

const REREAD_MS = 1000;

/** Gives the token as it is now. */
export type Token = () => string;

/** Undefined if neither is given. A file is read again while it is in use, so that a new token needs no restart. */
export function loadToken(name: string, given?: string, path?: string): Token | undefined {
  if (path === undefined) return given === undefined ? undefined : () => given;
  if (given !== undefined) throw new ConfigError(`Give only one of ${name} and ${name}File.`);
  let token = readToken(name, path);
  let readAtMs = performance.now();
  return () => {
    if (performance.now() - readAtMs < REREAD_MS) return token;
    readAtMs = performance.now();
    try {
      token = readToken(name, path);
    } catch {
      // The file is being replaced. The last token holds until it has another.
    }
    return token;
  };
}

function readToken(name: string, path: string): string {
  let token: string;
  try {
    token = readFileSync(path, 'utf8').trim();
  } catch (error) {
    // The path stays out of the message: a secret is easily pasted in its place.
    const { code } = error as NodeJS.ErrnoException;
    throw new ConfigError(`The file named by ${name}File cannot be read (${code}).`);
  }
  if (TOKEN.test(token)) return token;
  throw new ConfigError(`The file named by ${name}File must hold one word of printable ASCII.`);
}

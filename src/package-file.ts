import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** A file that ships with the package, found alike from the source, the library and the bundled commands. */
export function packageFile(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('coverset/package.json')), path);
}

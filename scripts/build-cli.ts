import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';

/** These are hundreds of small files, and finding them was most of the time that a command took to start. */
const INLINED: Record<string, string> = {
  bintrees: 'LICENSE',
  commander: 'LICENSE',
  leven: 'license',
  'lossless-json': 'LICENSE.md',
  ms: 'license.md',
  rxjs: 'LICENSE.txt',
  tdigest: 'LICENSE',
  tslib: 'LICENSE.txt',
  zod: 'LICENSE',
};

/** Replaces the compiled command line with a few bundles. The library stays as tsc left it. */
export function buildCli(outDir = 'dist'): void {
  const outdir = join(outDir, 'cli');
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  rmSync(outdir, { recursive: true, force: true });
  buildSync({
    entryPoints: ['src/cli/main.ts'],
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'neutral',
    mainFields: ['module', 'main'],
    // For the CommonJS among them.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
    conditions: ['es2015'],
    target: 'node20',
    external: ['node:*', ...Object.keys(dependencies).filter((name) => !(name in INLINED))],
    logLevel: 'warning',
  });
  chmodSync(join(outdir, 'main.js'), 0o755);
  const licences = Object.entries(INLINED).map(
    ([name, file]) =>
      `These bundles include ${name}.\n\n${readFileSync(join('node_modules', name, file), 'utf8')}`,
  );
  writeFileSync(join(outdir, 'LICENSES.txt'), licences.join('\n\n'));
}

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BUNDLE_FILE, bundlePage } from '../src/monitor/page-bundle.js';

/** Puts the dashboard's script and style where the compiled monitor looks for them. */
export function buildPage(outDir = 'dist'): void {
  const folder = join(outDir, 'monitor');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, BUNDLE_FILE), JSON.stringify(bundlePage()));
}

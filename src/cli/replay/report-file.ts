import { accessSync, constants, existsSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { ConfigError } from '../../errors.js';
import type { Summary } from '../../pipeline/summary.js';

/** Before the work, so that a long replay does not end in a failed write or an input overwritten. */
export function checkWritable(flag: string, path: string, otherFiles: readonly (string | undefined)[]): void {
  if (otherFiles.some((other) => other && resolve(other) === resolve(path))) {
    throw new ConfigError(`${flag} would overwrite ${path}, which this replay also uses.`);
  }
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ConfigError(`${flag} needs a file, but ${path} is a folder.`);
  }
  try {
    accessSync(existsSync(path) ? path : dirname(path), constants.W_OK);
  } catch {
    throw new ConfigError(`${flag}: cannot write ${path}. Its folder is missing or read-only.`);
  }
}

export async function writeReport(path: string, summary: Summary, source: string): Promise<void> {
  if (/\.html?$/i.test(path)) {
    const { renderReport } = await import('../../monitor/report.js');
    writeFileSync(path, renderReport(summary, source === '-' ? 'stdin' : basename(source)));
  } else {
    writeFileSync(path, `${JSON.stringify(summary, null, 2)}\n`);
  }
}

export function describeTotals({ predictions, labelled, refused, coverage, meanSetSize }: Summary): string {
  const parts = [`${predictions} sets`, `${labelled} labelled`];
  if (coverage !== null) parts.push(`coverage ${coverage.toFixed(3)}`);
  if (meanSetSize !== null) parts.push(`mean set size ${meanSetSize.toFixed(2)}`);
  if (refused > 0) parts.push(`${refused} refused`);
  return parts.join(', ');
}

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A folder that is removed after the test. The result names a file in it, and writes it if given content. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'coverset-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return (name = '', content?: string | Buffer) => {
    if (content !== undefined) writeFileSync(join(folder, name), content);
    return join(folder, name);
  };
}

export const toJsonLines = (records: unknown[]) =>
  records.map((record) => `${JSON.stringify(record)}\n`).join('');

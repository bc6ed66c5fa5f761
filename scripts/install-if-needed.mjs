// Plain JavaScript, because it runs before any tool is installed.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modifiedMs('node_modules/.package-lock.json') < modifiedMs('package-lock.json')) {
  console.error('Installing dependencies…');
  execSync('npm ci --include=dev --ignore-scripts', { stdio: ['ignore', 2, 2] });
}

import { execSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { buildPage } from './build-page.js';

rmSync('dist', { recursive: true, force: true });
execSync('tsc', { stdio: 'inherit' });
buildPage();
chmodSync('dist/cli/main.js', 0o755);

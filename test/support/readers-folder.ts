import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { scratchFolder } from './folders.js';

/** A reader's folder, with the built package installed in it. */
export function readersFolder(port = 0) {
  const path = scratchFolder();
  mkdirSync(path('node_modules/.bin'), { recursive: true });
  symlinkSync(process.cwd(), path('node_modules/coverset'));
  symlinkSync(`${process.cwd()}/node_modules/rxjs`, path('node_modules/rxjs'));
  symlinkSync('../coverset/dist/cli/main.js', path('node_modules/.bin/coverset'));
  const env = { PATH: `${path('node_modules/.bin')}:${process.env.PATH}`, COVERSET_PORT: String(port) };
  const options = { cwd: path(), env };
  return {
    path,
    run: async (script) => (await promisify(execFile)('sh', ['-ec', script], options)).stdout,
    /** Starts a command that runs on, and gives a function for what it has printed so far. */
    start(command) {
      const child = spawn('sh', ['-c', `exec ${command}`], {
        ...options,
        stdio: ['ignore', 'pipe', 'inherit'],
      });
      const closed = once(child, 'close');
      onTestFinished(async () => {
        child.kill();
        await closed;
      });
      let printed = '';
      child.stdout.on('data', (text) => {
        printed += text;
      });
      return () => printed;
    },
  };
}

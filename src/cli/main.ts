#!/usr/bin/env node
import { runProgram } from './config/program.js';
import { reportFailure } from './config/report-failure.js';
import { Interruption, statusOfSignal } from './interruption.js';

const stop = new AbortController();

for (const signal of ['SIGINT', 'SIGTERM'] as const) {
  process.on(signal, () => {
    if (stop.signal.aborted) process.exit(statusOfSignal(signal));
    stop.abort(new Interruption(signal));
  });
}

// A reader that has seen enough, such as `head`, closes the pipe. That is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  process.exit(error.code === 'EPIPE' ? 0 : reportFailure(error));
});

const status: number = await runProgram(process.argv.slice(2), stop.signal).catch(reportFailure);

// Exit even if stdin is still open, but only once the pipes have taken all that was written.
for (const stream of [process.stdout, process.stderr]) {
  await new Promise((resolve) => stream.write('', resolve));
}
process.exit(status);

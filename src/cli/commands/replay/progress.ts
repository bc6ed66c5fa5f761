import { createRequire } from 'node:module';
import type { MultiBar, SingleBar } from 'cli-progress';
import { printable } from '../../../printable.js';

/** Stderr during a replay: messages, above a progress bar if a person is watching. */
export class Progress {
  private bars: MultiBar | undefined;
  private bar: SingleBar | undefined;

  constructor() {
    // Sets that scroll down the same terminal show the progress by themselves.
    if (!process.stderr.isTTY || process.stdout.isTTY) return;
    const { MultiBar, Presets }: typeof import('cli-progress') = createRequire(import.meta.url)(
      'cli-progress',
    );
    // Without `linewrap`, the terminal cuts messages off at its edge.
    this.bars = new MultiBar({ clearOnComplete: true, linewrap: true }, Presets.shades_classic);
  }

  update(bytesRead: number, totalBytes: number | undefined, sets: number): void {
    const format = totalBytes ? '{bar} {percentage}% | {sets} sets | {eta_formatted} left' : '{sets} sets';
    this.bar ??= this.bars?.create(totalBytes ?? Infinity, 0, {}, { format });
    this.bar?.update(bytesRead, { sets: sets.toLocaleString('en') });
  }

  say(message: string): void {
    const line = `${printable(message)}\n`;
    if (this.bar) this.bars?.log(line);
    else process.stderr.write(line);
  }

  stop(): void {
    // The bar prints its messages only as it redraws.
    if (this.bar) this.bars?.update();
    this.bars?.stop();
    this.bars = this.bar = undefined;
  }
}

import type { Command } from '../command.js';

/** A command's module is loaded on demand, so that `replay` never pays for Kafka or the server. */
const MODULES: Record<string, () => Promise<{ default: Command }>> = {
  run: () => import('../commands/run.js'),
  replay: () => import('../commands/replay.js'),
  demo: () => import('../commands/demo.js'),
  tail: () => import('../commands/tail.js'),
  calibrate: () => import('../commands/calibrate.js'),
  reset: () => import('../commands/reset.js'),
  tune: () => import('../commands/tune.js'),
  check: () => import('../commands/check.js'),
};

export const COMMAND_NAMES: readonly string[] = Object.keys(MODULES);

export async function loadCommand(name: string): Promise<Command> {
  return (await MODULES[name]()).default;
}

export function loadAllCommands(): Promise<Command[]> {
  return Promise.all(COMMAND_NAMES.map(loadCommand));
}

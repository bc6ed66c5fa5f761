import type { Command } from '../command.js';

/** A command's module is loaded on demand, so that `replay` never pays for Kafka or the server. */
const MODULES: Record<string, () => Promise<{ default: Command }>> = {
  run: () => import('../run.js'),
  replay: () => import('../replay.js'),
  demo: () => import('../demo.js'),
  tail: () => import('../tail.js'),
  tune: () => import('../tune.js'),
  check: () => import('../check.js'),
};

export const COMMAND_NAMES: readonly string[] = Object.keys(MODULES);

export async function loadCommand(name: string): Promise<Command> {
  return (await MODULES[name]()).default;
}

export function loadAllCommands(): Promise<Command[]> {
  return Promise.all(COMMAND_NAMES.map(loadCommand));
}

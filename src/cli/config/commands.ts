import type { Command } from '../command.js';

export const COMMAND_NAMES: readonly string[] = ['run', 'replay', 'demo', 'tail', 'tune', 'check'];

/** A command's module is loaded on demand, so that `replay` never pays for Kafka or the server. */
export async function loadCommand(name: string): Promise<Command> {
  const module: { default: Command } = await import(`../${name}.js`);
  return module.default;
}

export function loadAllCommands(): Promise<Command[]> {
  return Promise.all(COMMAND_NAMES.map(loadCommand));
}

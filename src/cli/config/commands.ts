import type { Command } from '../command.js';

export const COMMAND_NAMES: readonly string[] = ['run', 'replay', 'demo', 'tail', 'tune', 'check'];

/** A command's module is loaded on demand, so that `replay` never pays for Kafka or the server. */
export async function loadCommand(name: string): Promise<Command> {
  const module: { default: Command } = await import(`../${name}.js`);
  return module.default;
}

export async function loadAllCommands(): Promise<Command[]> {
  const loaded = await Promise.allSettled(COMMAND_NAMES.map(loadCommand));
  return loaded.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
}

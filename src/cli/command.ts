import type * as z from 'zod';

export const EXIT = { ok: 0, refused: 1, usage: 2, crashed: 70 } as const;

export interface Command<Shape extends z.ZodRawShape = z.ZodRawShape> {
  name: string;
  summary: string;
  /** Shown under the options in `--help`. */
  examples: string[];
  /** In commander's notation: `<file>` or `[file]`. */
  argument?: { syntax: string; description: string };
  /** Each key is a flag, a `COVERSET_*` variable and a key of the configuration file. */
  shape: Shape;
  /** Resolves to the exit status. `signal` aborts on SIGINT or SIGTERM, asking for a clean stop. */
  run(
    options: z.output<z.ZodObject<Shape>>,
    argument: string | undefined,
    signal: AbortSignal,
  ): Promise<number>;
}

export function defineCommand<Shape extends z.ZodRawShape>(command: Command<Shape>): Command<Shape> {
  return command;
}

/** The part of a command's options that one schema describes. */
export function pick<Shape extends z.ZodRawShape>(
  options: z.output<z.ZodObject<NoInfer<Shape>>>,
  shape: Shape,
): z.output<z.ZodObject<Shape>> {
  const entries = Object.entries(options).filter(([key]) => key in shape);
  return Object.fromEntries(entries) as z.output<z.ZodObject<Shape>>;
}

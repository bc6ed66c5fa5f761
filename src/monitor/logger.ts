import { type Logger, pino } from 'pino';
import pretty from 'pino-pretty';
import * as z from 'zod';
import { printable } from '../printable.js';

export const logShape = {
  logLevel: z
    .enum(['debug', 'info', 'warn', 'error', 'silent'])
    .default('info')
    .describe('The least severe messages to log.'),
  logFormat: z
    .enum(['auto', 'json', 'text'])
    .default('auto')
    .describe('How to log to stderr: auto is text on a terminal, and JSON lines elsewhere.'),
};

export type LogOptions = z.output<z.ZodObject<typeof logShape>>;

export interface LogStream {
  write(text: string): unknown;
  isTTY?: boolean;
}

export function createLogger(options: LogOptions, stream: LogStream = process.stderr): Logger {
  const isText = options.logFormat === 'auto' ? stream.isTTY : options.logFormat === 'text';
  const toText = pretty.prettyFactory({
    colorize: Boolean(stream.isTTY) && !process.env.NO_COLOR,
    colorizeObjects: false,
    translateTime: 'SYS:HH:MM:ss',
    hideObject: true,
    messageFormat: describeEntry,
  });
  return pino(
    {
      level: options.logLevel,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    // JSON leaves some control characters bare, and JSON logs reach terminals too.
    { write: (line) => stream.write(isText ? toText(line) : `${printable(line.trimEnd())}\n`) },
  );
}

function describeEntry({ time, level, msg = '', ...fields }: Record<string, unknown>): string {
  const details = Object.entries(fields).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  return printable([msg, ...details].join(' '));
}

import * as z from 'zod';

export const DEFAULT_PORT = 9464;

export const monitorShape = {
  port: z
    .int()
    .min(0)
    .max(65_535)
    .default(DEFAULT_PORT)
    .describe('The port of the dashboard, metrics and health checks. 0 picks a free one.'),
  host: z
    .string()
    .min(1)
    .default('127.0.0.1')
    .describe('The address to listen on. Any but loopback needs a token.'),
  token: z
    .string()
    .regex(/^[!-~]+$/, 'must be printable ASCII without spaces')
    .optional()
    .meta({ description: 'The password for the dashboard, the summary and the metrics.', secret: true }),
};

export type MonitorOptions = z.output<z.ZodObject<typeof monitorShape>>;

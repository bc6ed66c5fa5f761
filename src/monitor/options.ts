import * as z from 'zod';

export const DEFAULT_PORT = 9464;

export const TOKEN = /^[!-~]+$/;

const token = z.string().regex(TOKEN, 'must be printable ASCII without spaces').optional();
const tokenFile = z.string().min(1).optional();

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
  token: token.meta({
    description: 'The password for the dashboard, the summary and the metrics.',
    secret: true,
  }),
  tokenFile: tokenFile.describe('A file that holds that password. A change to it needs no restart.'),
};

export const apiShape = {
  apiToken: token.meta({
    description: 'The bearer token for POST /api/predictions and /api/labels. Without it they do not exist.',
    secret: true,
  }),
  apiTokenFile: tokenFile.describe('A file that holds that bearer token. A change to it needs no restart.'),
};

export type MonitorOptions = z.output<z.ZodObject<typeof monitorShape>>;

import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener, type HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { ConfigError, messageOf } from '../errors.js';
import { isLoopback, isTrusted, requireTrust } from './access.js';
import type { ApiBackend } from './api/backend.js';
import { apiRoutes } from './api/routes.js';
import { renderDocument } from './document.js';
import { Frames } from './frames.js';
import { LiveFeed } from './live-feed.js';
import { METRICS_CONTENT_TYPE, renderMetrics } from './metrics.js';
import type { MonitorOptions } from './options.js';
import type { MonitorSource } from './source.js';
import { loadToken, type Token } from './token.js';

const LONGEST_REQUEST_MS = 30_000;
/** Longer than load balancers keep an idle connection (60 s for most, 600 s at Google), or they would use a closed one. */
const KEEP_ALIVE_MS = 620_000;

/** The paths that take records. They exist only with a token. */
export interface Api {
  token: string | undefined;
  tokenFile?: string;
  backend: ApiBackend;
}

export interface Monitor {
  url: string;
  close(): Promise<void>;
}

/** Serves the dashboard, its live feed, the summary, the metrics, the health checks and the API. */
export async function startMonitor(
  options: MonitorOptions,
  source: MonitorSource,
  api?: Api,
): Promise<Monitor> {
  const { host, port } = options;
  const token = loadToken('token', options.token, options.tokenFile);
  const apiToken = loadToken('apiToken', api?.token, api?.tokenFile);
  if (token === undefined && !isLoopback(host)) {
    throw new ConfigError(
      `host: ${host} is open to other machines, so it needs a token. Set COVERSET_TOKEN or --token-file.`,
    );
  }
  if (token !== undefined && token() === apiToken?.())
    throw new ConfigError(
      'COVERSET_API_TOKEN must differ from COVERSET_TOKEN, or whoever may look could also write.',
    );
  const frames = new Frames(source);
  const feed = new LiveFeed(frames);
  const { fetch } = createApp(source, frames, feed, token, api && apiRoutes(apiToken, api.backend));
  const server = createServer(
    {
      requestTimeout: LONGEST_REQUEST_MS,
      connectionsCheckingInterval: 1000,
      keepAliveTimeout: KEEP_ALIVE_MS,
    },
    getRequestListener(fetch, { overrideGlobalObjects: false }),
  );
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const message = isPortInUse(cause)
      ? `port: ${port} is in use. Choose another with --port, or any free one with --port 0.`
      : `Cannot serve the dashboard on ${host}, port ${port}: ${messageOf(cause)}`;
    throw new ConfigError(message, { cause });
  }
  return {
    url: urlOf(server.address() as AddressInfo),
    async close(): Promise<void> {
      feed.close();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

export function isPortInUse(error: unknown): boolean {
  return (error as NodeJS.ErrnoException | undefined)?.code === 'EADDRINUSE';
}

function createApp(
  source: MonitorSource,
  frames: Frames,
  feed: LiveFeed,
  token?: Token,
  api?: Hono<{ Bindings: HttpBindings }>,
): Hono<{ Bindings: HttpBindings }> {
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.get('/healthz', (context) => context.json({ alive: true }));
  app.get('/readyz', (context) => {
    const readiness = source.readiness();
    const { ready } = readiness;
    // The reasons can name topics and brokers.
    return context.json(isTrusted(context.req, token) ? readiness : { ready }, ready ? 200 : 503);
  });

  if (api) app.route('/api', api);

  app.use(requireTrust(token));
  app.get('/api/live', (context) => {
    if (context.req.method === 'HEAD') return context.body(null);
    if (feed.isFull) return context.text('The live feed has too many subscribers.\n', 503);
    feed.subscribe(context.env.outgoing, context.req.query('model'));
    return RESPONSE_ALREADY_SENT;
  });

  app.use(secureHeaders({ strictTransportSecurity: false }));
  app.get('/', (context) => context.html(renderDocument('Coverset')));
  app.get('/api/frame', (context) =>
    context.body(frames.read(context.req.query('model')), 200, {
      'Content-Type': 'application/json',
      'Cache-Control': 'no-store',
    }),
  );
  app.get('/api/summary', (context) => {
    const summary = source.summary();
    return summary ? context.json(summary) : context.json({ error: 'The state is being restored.' }, 503);
  });
  app.get('/metrics', async (context) =>
    context.body(await renderMetrics(source), 200, { 'Content-Type': METRICS_CONTENT_TYPE }),
  );
  return app;
}

function urlOf({ address, port }: AddressInfo): string {
  const host = address === '0.0.0.0' || address === '::' ? '127.0.0.1' : address;
  return `http://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

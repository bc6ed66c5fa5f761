import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono';
import { CoversetError, RecordError } from '../../errors.js';
import { isBearerOf } from '../access.js';
import type { Token } from '../token.js';
import { Admission } from './admission.js';
import type { ApiBackend, ApiReceipt, ApiRole } from './backend.js';
import { HttpError, RETRY_SOON } from './http-error.js';
import { describeApi } from './openapi.js';

const ROLES: readonly ApiRole[] = ['predictions', 'labels'];

/** Formats may read a request's headers and pass them on to its sets, but never these. */
const CREDENTIALS = new Set(['authorization', 'proxy-authorization', 'cookie']);

/** The paths that take records, and their description. Without a token there are none. */
export function apiRoutes(token: Token | undefined, backend: ApiBackend): Hono<{ Bindings: HttpBindings }> {
  const app = new Hono<{ Bindings: HttpBindings }>();
  if (token === undefined) {
    const error = 'This path exists only when COVERSET_API_TOKEN or --api-token-file is set.';
    for (const role of ROLES) app.all(`/${role}`, (context) => context.json({ error }, 404));
    return app;
  }
  const admission = new Admission();
  for (const role of ROLES) {
    // Node's own request and response are used, because the web-standard ones cost more than the set does.
    app.post(`/${role}`, async ({ env: { incoming, outgoing }, req }) => {
      try {
        if (!isBearerOf(incoming.headers.authorization, token()))
          throw new HttpError(401, 'Give the API token as a bearer token.', { 'WWW-Authenticate': 'Bearer' });
        const id = req.query('id');
        const key = id === undefined ? null : Buffer.from(id);
        const receipt = await admission.withBody(incoming, (value) =>
          backend.accept({ key, value, headers: headersOf(incoming) }, role),
        );
        reply(outgoing, 200, replyTo(role, receipt));
      } catch (error) {
        const { status, message, headers } = toHttpError(error);
        reply(outgoing, status, JSON.stringify({ error: message }), headers);
      }
      return RESPONSE_ALREADY_SENT;
    });
    app.all(`/${role}`, (context) => context.json({ error: 'Use POST.' }, 405, { Allow: 'POST' }));
  }
  app.get('/openapi.json', (context) => context.json(describeApi()));
  return app;
}

function headersOf({ headers }: IncomingMessage): Record<string, Buffer> {
  const kept: Record<string, Buffer> = {};
  for (const name in headers)
    if (!CREDENTIALS.has(name)) kept[name] = Buffer.from(String(headers[name]), 'latin1');
  return kept;
}

function replyTo(role: ApiRole, { sets, records, isList }: ApiReceipt): string {
  if (role === 'labels') return `{"accepted":${records}}`;
  return isList ? `[${sets.join()}]` : sets[0];
}

function toHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof RecordError) return new HttpError(400, error.message);
  if (error instanceof CoversetError) return new HttpError(503, error.message, RETRY_SOON);
  throw error;
}

function reply(outgoing: ServerResponse, status: number, json: string, headers?: OutgoingHttpHeaders): void {
  const length = Buffer.byteLength(json);
  outgoing
    .writeHead(status, { 'Content-Type': 'application/json', 'Content-Length': length, ...headers })
    .end(json);
}

import { hash, timingSafeEqual } from 'node:crypto';
import { BlockList, isIP } from 'node:net';
import type { HonoRequest, MiddlewareHandler } from 'hono';
import type { Token } from './token.js';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  const family = isIP(host);
  return family === 0 ? host === 'localhost' : LOOPBACK.check(host, family === 4 ? 'ipv4' : 'ipv6');
}

/** With a token, whether the request carries it. Without one, whether it is addressed to loopback. */
export function isTrusted(request: HonoRequest, token: Token | undefined): boolean {
  return token === undefined ? namesLoopback(request) : carriesToken(request, token());
}

export function requireTrust(token: Token | undefined): MiddlewareHandler {
  return async (context, next) => {
    if (isTrusted(context.req, token)) return next();
    if (token === undefined) {
      return context.text(
        'Without a token, Coverset answers only to localhost and loopback addresses.\n',
        403,
      );
    }
    // An open page asks every second. It must hear of a changed token, not hang on the browser's prompt for it.
    const scheme = context.req.path === '/api/frame' ? 'Bearer' : 'Basic';
    return context.text('Give the token as a bearer token, or as the password for any user name.\n', 401, {
      'WWW-Authenticate': `${scheme} realm="Coverset"`,
    });
  };
}

/** Takes the token as a bearer token, or as the password that a browser asks for, so that no URL holds it. */
function carriesToken(request: HonoRequest, token: string): boolean {
  const [scheme, credentials = ''] = (request.header('authorization') ?? '').split(/ +/);
  const offered =
    scheme.toLowerCase() === 'basic'
      ? Buffer.from(credentials, 'base64')
          .toString()
          .replace(/^[^:]*:/, '')
      : credentials;
  return isSame(offered, token);
}

/** A browser sends Basic credentials unasked, also for another site's page, so they must never write. */
export function isBearerOf(authorization: string | undefined, token: string): boolean {
  const offered = /^bearer +(\S+)$/i.exec(authorization ?? '')?.[1];
  return offered !== undefined && isSame(offered, token);
}

function isSame(offered: string, token: string): boolean {
  return timingSafeEqual(hash('sha256', offered, 'buffer'), hash('sha256', token, 'buffer'));
}

/** A web page can point its own domain at 127.0.0.1 and then read from it. Only the Host header tells. */
function namesLoopback({ url }: HonoRequest): boolean {
  return isLoopback(new URL(url).hostname.replace(/^\[|\]$/g, ''));
}

import { createHash, timingSafeEqual } from 'node:crypto';
import { BlockList, isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  const family = isIP(host);
  return family === 0 ? host === 'localhost' : LOOPBACK.check(host, family === 4 ? 'ipv4' : 'ipv6');
}

/** Takes the token as a bearer token, or as the password that a browser asks for, so that no URL holds it. */
export function requireToken(token: string): MiddlewareHandler {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return async (context, next) => {
    const [scheme, credentials = ''] = (context.req.header('authorization') ?? '').split(/ +/);
    const offered =
      scheme.toLowerCase() === 'basic'
        ? Buffer.from(credentials, 'base64')
            .toString()
            .replace(/^[^:]*:/, '')
        : credentials;
    if (timingSafeEqual(digest(offered), digest(token))) return next();
    return context.text('Give the token as a bearer token, or as the password for any user name.\n', 401, {
      'WWW-Authenticate': 'Basic realm="Coverset"',
    });
  };
}

/** A web page can point its own domain at 127.0.0.1 and then read from it. Only the Host header tells. */
export const requireLoopbackHost: MiddlewareHandler = async (context, next) => {
  const { hostname } = new URL(context.req.url);
  if (isLoopback(hostname.replace(/^\[|\]$/g, ''))) return next();
  return context.text('Without a token, Coverset answers only to localhost and loopback addresses.\n', 403);
};

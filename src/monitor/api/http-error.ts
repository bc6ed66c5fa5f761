import type { OutgoingHttpHeaders } from 'node:http';

export const RETRY_SOON = { 'Retry-After': '1' };

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly headers: OutgoingHttpHeaders = {},
  ) {
    super(message);
  }
}

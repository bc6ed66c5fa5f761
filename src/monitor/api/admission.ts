import type { IncomingMessage } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { messageOf } from '../../errors.js';
import { API_LIMITS } from './backend.js';
import { HttpError, RETRY_SOON } from './http-error.js';

const tooLong = (): HttpError =>
  new HttpError(413, `The body is longer than the limit of ${API_LIMITS.bodyBytes} bytes.`);
const tooBusy = (): HttpError =>
  new HttpError(429, 'This instance has as many requests in hand as it takes.', RETRY_SOON);

interface Request {
  bytes: number;
  /** Ends its upload. */
  refuse?(error: HttpError): void;
}

/** Bounds the requests in hand and the bytes of their bodies, and refuses what is past that before it is stored. */
export class Admission {
  private readonly requests = new Set<Request>();
  /** Those whose bodies are still coming, the longest silent first. */
  private readonly uploads = new Set<Request>();
  private bytes = 0;

  async withBody<Result>(incoming: IncomingMessage, use: (body: Buffer) => Promise<Result>): Promise<Result> {
    const request: Request = { bytes: 0 };
    this.requests.add(request);
    try {
      const sent = await this.upload(request, incoming);
      const body = decoded(sent, incoming.headers['content-encoding']);
      if (!this.makeRoom(request, body.length - sent.length)) throw tooBusy();
      return await use(body);
    } finally {
      this.release(request);
    }
  }

  private upload(request: Request, incoming: IncomingMessage): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      const refuse = (error: HttpError): void => {
        incoming.off('data', take);
        chunks.length = 0;
        reject(error);
      };
      const grow = (bytes: number, bodyBytes: number): void => {
        this.uploads.delete(request);
        if (bodyBytes > API_LIMITS.bodyBytes) refuse(tooLong());
        else if (this.makeRoom(request, bytes)) this.uploads.add(request);
        else refuse(tooBusy());
      };
      const take = (chunk: Buffer): void => {
        chunks.push(chunk);
        grow(chunk.length, request.bytes + chunk.length);
      };
      request.refuse = refuse;
      incoming.on('data', take).on('end', () => {
        this.uploads.delete(request);
        resolve(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks));
      });
      incoming.on('error', () => refuse(new HttpError(400, 'The body was cut short.')));
      grow(0, Number(incoming.headers['content-length'] ?? 0));
    });
  }

  /** Other uploads give way, so that stalled ones shut nobody out. False if that is not enough. */
  private makeRoom(request: Request, bytes: number): boolean {
    request.bytes += bytes;
    this.bytes += bytes;
    while (this.requests.size > API_LIMITS.requestsInFlight || this.bytes > API_LIMITS.bytesInFlight) {
      const [stalled] = this.uploads;
      if (!stalled) return false;
      this.release(stalled);
      stalled.refuse?.(tooBusy());
    }
    return true;
  }

  private release(request: Request): void {
    this.uploads.delete(request);
    if (this.requests.delete(request)) this.bytes -= request.bytes;
  }
}

function decoded(body: Buffer, encoding = 'identity'): Buffer {
  if (/^identity$/i.test(encoding)) return body;
  if (!/^(x-)?gzip$/i.test(encoding))
    throw new HttpError(415, 'The only Content-Encoding that is read is gzip.', {
      'Accept-Encoding': 'gzip',
    });
  try {
    return gunzipSync(body, { maxOutputLength: API_LIMITS.bodyBytes });
  } catch (error) {
    if (error instanceof RangeError) throw tooLong();
    throw new HttpError(400, `The body is not valid gzip: ${messageOf(error)}.`);
  }
}

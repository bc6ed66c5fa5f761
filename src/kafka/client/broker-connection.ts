import { connect as connectTcp, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { ConfigError, type CoversetError, UnavailableError } from '../../errors.js';
import { brokersTooOld, ClosedError } from './failures.js';
import {
  apiKeys,
  Broker,
  ConnectionPool,
  type Exchange,
  errors,
  type KafkaJsError,
  type RequestQueue,
  requests,
  silentLogger,
} from './kafkajs.js';
import { type Address, formatAddress } from './options.js';
import { CODE, hasCode } from './protocol/error-codes.js';
import { type Codec, toExchange } from './protocol/wire.js';
import { readWholeResponses } from './response-reader.js';
import type { Security } from './security.js';
import { sendPieces } from './send-pieces.js';

const CONNECT_TIMEOUT_MS = 5000;
export const REQUEST_TIMEOUT_MS = 10_000;

const TLS_FAILURE = /^ERR_(SSL|TLS)_|CERT|SIGNATURE|^INVALID_(CA|PURPOSE)$/;
const REASONS: Record<string, string> = {
  ECONNREFUSED: 'nothing is listening there',
  ENOTFOUND: 'the host name is unknown',
  EAI_AGAIN: 'the host name could not be looked up',
};

export interface BrokerSettings extends Security {
  clientId: string;
  /** Hears that requests must wait, because this client is over one of a broker's quotas. */
  onThrottle?(broker: string, waitMs: number): void;
}

export interface RequestOptions {
  /** Time beyond the usual limit, for a request that is large or that the broker holds on purpose. */
  waitMs?: number;
  /** Replaces parts of kafkajs's codec for this request. */
  adapt?(exchange: Exchange): Exchange;
  /** The request's body, already encoded. The response then keeps its error codes. */
  pieces?: readonly Buffer[];
}

/** Hands back the response with its error codes, where kafkajs would throw on the first. */
export function keepErrorCodes({ request, response }: Exchange): Exchange {
  return { request, response: { ...response, parse: async (decoded) => decoded } };
}

/** The broker accepted the connection, then dropped it. */
export class DroppedError extends UnavailableError {}

/** A kafkajs connection to one broker. Any network failure ends it for good, so no half-open state survives. */
export class BrokerConnection {
  readonly #name: string;
  readonly #pool: ConnectionPool;
  readonly #broker: Broker;
  readonly #sockets = new Set<Socket>();
  readonly #waiting = new Map<NodeJS.Timeout, (failure: CoversetError) => void>();
  #hasEnded = false;
  #connected?: Promise<void>;
  #failure?: CoversetError;

  constructor(
    readonly address: Address,
    private readonly settings: BrokerSettings,
  ) {
    this.#name = formatAddress(address);
    this.#pool = new ConnectionPool({
      ...address,
      clientId: settings.clientId,
      sasl: settings.sasl,
      logger: silentLogger,
      connectionTimeout: CONNECT_TIMEOUT_MS,
      requestTimeout: REQUEST_TIMEOUT_MS,
      // kafkajs would poll for timeouts ten times a second on every connection.
      enforceRequestTimeout: false,
      socketFactory: ({ onConnect }: { onConnect(): void }) => this.#openSocket(address, onConnect),
    });
    for (const connection of this.#pool.pool) stopIdleSpin(connection.requestQueue);
    this.#broker = new Broker({ connectionPool: this.#pool, logger: silentLogger });
  }

  get isUsable(): boolean {
    return this.#failure === undefined;
  }

  /** How much longer the broker will read nothing from this connection, because of a quota. */
  get throttledForMs(): number {
    return Math.max(0, this.#throttledUntilMs - Date.now());
  }

  get #throttledUntilMs(): number {
    return Math.max(...this.#pool.pool.map(({ requestQueue }) => requestQueue.throttledUntil));
  }

  connect(): Promise<void> {
    this.#connected ??= this.#guard(() => this.#broker.connect(), CONNECT_TIMEOUT_MS).catch((error) => {
      this.#fail(this.#describe(error));
      throw this.#failure;
    });
    return this.#connected;
  }

  /** `api` and `fields` are named as in kafkajs's protocol/requests folder. */
  async request<Response>(api: string, fields: object, options: RequestOptions = {}): Promise<Response> {
    await this.connect();
    const exchange = this.#broker.lookupRequest(apiKeys[api], requests[api])(fields);
    return this.#exchange(options.adapt?.(exchange) ?? exchange, options);
  }

  /** Sends a request in a version that kafkajs lacks. */
  async send<Response>(codec: Codec<Response>, waitMs?: number): Promise<Response> {
    await this.connect();
    const offered = this.#broker.versions[codec.apiKey]?.maxVersion;
    const version = codec.versions.find((each) => each <= offered);
    if (version === undefined) {
      const name = Object.keys(apiKeys).find((api) => apiKeys[api] === codec.apiKey) as string;
      throw brokersTooOld(name, Math.min(...codec.versions), offered);
    }
    return (await this.#exchange<{ body: Response }>(toExchange(codec, version), { waitMs })).body;
  }

  /** Fails what is in flight at once, where kafkajs would wait for it. */
  close(): void {
    this.#fail(new ClosedError());
  }

  async #exchange<Response>(exchange: Exchange, { waitMs = 0, pieces }: RequestOptions): Promise<Response> {
    const response = await this.#guard(
      () => (pieces ? sendPieces(this.#pool, exchange, pieces) : this.#pool.send(exchange)),
      REQUEST_TIMEOUT_MS + waitMs,
    );
    const { throttledForMs } = this;
    if (throttledForMs > 0) this.settings.onThrottle?.(this.#name, throttledForMs);
    return response as Response;
  }

  #guard<Result>(work: () => Promise<Result>, timeoutMs: number): Promise<Result> {
    if (this.#failure) return Promise.reject(this.#failure);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        // Silence that a quota imposes does not count.
        if (Date.now() < this.#throttledUntilMs + timeoutMs) timer.refresh();
        else this.#fail(this.#unreachable(`no answer in ${Math.round(timeoutMs / 1000)} s`));
      }, timeoutMs);
      const settle =
        <Value>(finish: (value: Value) => void) =>
        (value: Value): void => {
          clearTimeout(timer);
          this.#waiting.delete(timer);
          finish(value);
        };
      const abandon = settle<unknown>(reject);
      this.#waiting.set(timer, abandon);
      work().then(settle(resolve), (error: KafkaJsError) => {
        if (error instanceof errors.KafkaJSConnectionError || isRefusedLogin(error))
          this.#fail(this.#describe(error));
        abandon(error);
      });
    });
  }

  #openSocket({ host, port }: Address, onConnect: () => void): Socket {
    if (this.#failure) throw this.#failure;
    const secureContext = this.settings.tls;
    const onread = readWholeResponses(
      // A large answer on a slow network is not a silent broker.
      () => {
        for (const timer of this.#waiting.keys()) timer.refresh();
      },
      (response) => this.#deliver(socket, response),
    );
    const address = { host, port, onread };
    const socket: Socket = secureContext
      ? connectTls({ ...address, secureContext, servername: isIP(host) ? undefined : host }, onConnect)
      : connectTcp(address, onConnect);
    this.#sockets.add(socket);
    socket.setNoDelay(true).setKeepAlive(true, 60_000);
    socket.on('end', () => {
      this.#hasEnded = true;
    });
    socket.on('error', (error) => this.#fail(this.#describe(error)));
    // Deferred, so that a last answer (a refused login, say) is read before the loss is reported.
    socket.on('close', () => setImmediate(() => this.#fail(this.#dropped())));
    return socket;
  }

  #deliver(socket: Socket, response: Buffer | undefined): void {
    if (!response) {
      this.#fail(this.#unreachable('what answers there is not a Kafka broker'));
      return;
    }
    // kafkajs keeps an empty remainder of the last response, and would copy this one to join the two.
    for (const connection of this.#pool.pool) connection.chunks = [];
    socket.emit('data', response);
  }

  #fail(failure: CoversetError): void {
    if (this.#failure) return;
    this.#failure = failure;
    for (const abandon of this.#waiting.values()) abandon(failure);
    // With an error, so that kafkajs clears its own timers and queues.
    for (const socket of this.#sockets) socket.destroy(failure);
  }

  #describe(error: KafkaJsError): CoversetError {
    if (error instanceof ConfigError || error instanceof UnavailableError) return error;
    const code = String(error.code);
    if (TLS_FAILURE.test(code)) {
      const reason = (error as { reason?: string }).reason ?? error.message;
      const advice = /ALERT/.test(code) ? 'tlsCertFile and tlsKeyFile' : 'tlsCaFile and the host name';
      return new ConfigError(`TLS with Kafka at ${this.#name} failed: ${reason}. Check ${advice}.`);
    }
    if (isRefusedLogin(error)) {
      return new ConfigError(`Kafka at ${this.#name} refused the SASL login: ${error.message}`);
    }
    if (code === 'ECONNRESET' || code === 'EPIPE' || this.#hasEnded) return this.#dropped();
    return this.#unreachable(REASONS[code] ?? (error.message || code));
  }

  #dropped(): DroppedError {
    return new DroppedError(`Kafka at ${this.#name} closed the connection.`);
  }

  #unreachable(reason: string): UnavailableError {
    return new UnavailableError(`Kafka at ${this.#name} cannot be reached: ${reason}.`);
  }
}

function isRefusedLogin(error: unknown): boolean {
  return (
    error instanceof errors.KafkaJSSASLAuthenticationError ||
    hasCode(error, CODE.SASL_AUTHENTICATION_FAILED, CODE.UNSUPPORTED_SASL_MECHANISM, CODE.ILLEGAL_SASL_STATE)
  );
}

/** kafkajs rearms this timer with no delay for ever, even when no request is queued. */
function stopIdleSpin(queue: RequestQueue): void {
  const schedule = queue.scheduleCheckPendingRequests.bind(queue);
  queue.scheduleCheckPendingRequests = (): void => {
    if (queue.pending.length > 0) schedule();
  };
}

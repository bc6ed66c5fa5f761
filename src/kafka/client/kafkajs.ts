/**
 * The parts of kafkajs that Coverset uses: connections, SASL, version negotiation and the request codecs.
 * They are internal to it, which is why its version is pinned. Nothing shared is changed, so a program that
 * also uses kafkajs is unaffected.
 */
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';

const require = createRequire(import.meta.url);

export interface Encoder {
  writeBoolean(value: boolean): this;
  writeInt8(value: number): this;
  writeInt16(value: number): this;
  writeInt32(value: number): this;
  writeInt64(value: number | string): this;
  writeString(value: string | null): this;
  writeUVarInt(value: number): this;
  writeUVarIntString(value: string | null): this;
  /** With its length in front. */
  writeBytes(value: Buffer): this;
  writeBuffer(value: Buffer): this;
  buffer: Buffer;
}

export interface Decoder {
  readBoolean(): boolean;
  readInt16(): number;
  readInt32(): number;
  readInt64(): bigint;
  readString(): string | null;
  readUVarInt(): number;
  readUVarIntString(): string | null;
  readBytes(length?: number): Buffer | null;
  forward(bytes: number): void;
}

/** One request, with the way to read its response. `parse` throws on the first error code. */
export interface Exchange {
  request: { apiKey: number; apiName?: string; apiVersion: number; encode(): Promise<Encoder> };
  response: { decode(payload: Buffer): Promise<unknown>; parse(decoded: unknown): Promise<unknown> };
}

export interface RequestQueue {
  pending: unknown[];
  /** The time until which a broker has asked this connection to send nothing. */
  throttledUntil: number;
  scheduleCheckPendingRequests(): void;
  maybeThrottle(waitMs: number | undefined): void;
  push(request: { entry: object; expectResponse: boolean; sendRequest(): void }): void;
}

export interface Connection {
  clientId: string;
  socket: Socket;
  requestQueue: RequestQueue;
  /** What it has read of the next response. */
  chunks: Buffer[];
  /** False again when a login is about to lapse. */
  isAuthenticated(): boolean;
  authenticate(): Promise<void>;
  failIfNotConnected(): void;
  nextCorrelationId(): number;
}

export interface ConnectionPool {
  pool: Connection[];
  getConnectionByRequest(exchange: Exchange): Promise<Connection>;
  send(exchange: Exchange): Promise<unknown>;
}

export interface Broker {
  connect(): Promise<void>;
  /** By API key, once connected. */
  versions: Record<number, { maxVersion: number }>;
  lookupRequest(apiKey: number, definition: unknown): (fields: object) => Exchange;
}

export interface KafkaJsError extends Error {
  retriable?: boolean;
  /** The protocol's name for the error. */
  type?: string;
  code?: number | string;
}

export type PasswordMechanism = 'plain' | 'scram-sha-256' | 'scram-sha-512';

/** kafkajs calls this for each login, which a broker may demand again on an open connection. */
export type Login = (context: { saslAuthenticate(exchange: object): Promise<unknown> }) => {
  authenticate(): Promise<void>;
};

interface Subscription {
  version: number;
  topics: readonly string[];
  userData: Buffer;
}

interface Assignment {
  version: number;
  assignment: Record<string, number[]>;
}

interface Codec<Value> {
  encode(value: Value): Buffer;
  decode(bytes: Buffer): Value;
}

export const Encoder: new () => Encoder = require('kafkajs/src/protocol/encoder');
export const Decoder: new (bytes: Buffer) => Decoder = require('kafkajs/src/protocol/decoder');
export const Broker: new (options: object) => Broker = require('kafkajs/src/broker');
export const ConnectionPool: new (
  options: object,
) => ConnectionPool = require('kafkajs/src/network/connectionPool');
export const apiKeys: Record<string, number> = require('kafkajs/src/protocol/requests/apiKeys');
export const requests: Record<string, unknown> = require('kafkajs/src/protocol/requests').requests;
export const createErrorFromCode: (code: number) => KafkaJsError =
  require('kafkajs/src/protocol/error').createErrorFromCode;
export const errors: Record<
  'KafkaJSConnectionError' | 'KafkaJSSASLAuthenticationError',
  new () => Error
> = require('kafkajs/src/errors');
export const passwordLogins: Record<PasswordMechanism, (credentials: object) => Login> = {
  plain: require('kafkajs/src/broker/saslAuthenticator/plain'),
  'scram-sha-256': require('kafkajs/src/broker/saslAuthenticator/scram256'),
  'scram-sha-512': require('kafkajs/src/broker/saslAuthenticator/scram512'),
};
export const groupProtocol: { MemberMetadata: Codec<Subscription>; MemberAssignment: Codec<Assignment> } =
  require('kafkajs/src/consumer/assignerProtocol');

const ignore = (): void => {};

/** kafkajs logs whole responses, logins included. Its failures reach us as errors, so it can stay silent. */
export const silentLogger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  namespace: (): object => silentLogger,
};

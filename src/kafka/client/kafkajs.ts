/**
 * The parts of kafkajs that Coverset uses: connections, SASL, version negotiation and the request codecs.
 * They are internal to it, which is why its version is pinned. Nothing shared is changed, so a program that
 * also uses kafkajs is unaffected.
 */
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

export interface Encoder {
  writeBoolean(value: boolean): Encoder;
  writeInt16(value: number): Encoder;
  writeInt32(value: number): Encoder;
  writeInt64(digits: string): Encoder;
  writeString(value: string | null): Encoder;
  writeUVarInt(value: number): Encoder;
  writeUVarIntString(value: string | null): Encoder;
  writeBytes(value: Buffer): Encoder;
  buffer: Buffer;
}

/** Ends each structure of a request in the flexible encoding. */
export const NO_TAGGED_FIELDS = 0;

export interface Decoder {
  readInt16(): number;
  readInt32(): number;
  readInt64(): bigint;
  readString(): string;
  readUVarIntString(): string | null;
  readUVarIntArray<Item>(read: () => Item): Item[];
  readTaggedFields(): unknown;
  readBytes(): Buffer | null;
  readArray<Item>(read: () => Item): Item[];
}

/** One request, with the way to read its response. `parse` throws on the first error code. */
export interface Exchange {
  request: { apiVersion: number; encode(): Promise<Encoder> };
  response: { decode(payload: Buffer): Promise<unknown>; parse(decoded: unknown): Promise<unknown> };
}

export interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests(): void;
}

export interface ConnectionPool {
  pool: { requestQueue: RequestQueue }[];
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

export const Encoder: new (initialBytes?: number) => Encoder = require('kafkajs/src/protocol/encoder');
export const Decoder: new (bytes: Buffer) => Decoder = require('kafkajs/src/protocol/decoder');
export const Broker: new (options: object) => Broker = require('kafkajs/src/broker');
export const ConnectionPool: new (
  options: object,
) => ConnectionPool = require('kafkajs/src/network/connectionPool');
export const apiKeys: Record<string, number> = require('kafkajs/src/protocol/requests/apiKeys');
export const requests: Record<string, unknown> = require('kafkajs/src/protocol/requests').requests;
export const errorFromCode: (code: number) => KafkaJsError =
  require('kafkajs/src/protocol/error').createErrorFromCode;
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

export const API_LIMITS = {
  bodyBytes: 4 * 1024 * 1024,
  /** In one request, counting each row of a batch. */
  records: 1000,
  requestsInFlight: 1000,
  bytesInFlight: 32 * 1024 * 1024,
  /** For Kafka, or for the schema registry. */
  waitMs: 2000,
} as const;

export type ApiRole = 'predictions' | 'labels';

/** A request, in the shape of a Kafka message. */
export interface ApiBody {
  key: Buffer | null;
  value: Buffer;
  headers: Record<string, Buffer>;
}

export interface ApiReceipt {
  /** The JSON of each prediction's set, in order. A list's item that the format leaves out has `null`. */
  sets: string[];
  records: number;
  /** False if the body was one record. */
  isList: boolean;
}

/** What the HTTP paths that write hand their bodies to. */
export interface ApiBackend {
  /**
   * Resolves once Kafka has every record. After a RecordError it has none. After an UnavailableError it may have
   * some, and sending them again is safe.
   */
  accept(body: ApiBody, role: ApiRole): Promise<ApiReceipt>;
}

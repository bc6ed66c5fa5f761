export type ErrorCode = 'BAD_RECORD' | 'BAD_CONFIG' | 'BAD_STATE' | 'UNAVAILABLE';

/** A failure whose message is written for the user, and needs no stack trace. */
export class CoversetError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.name = new.target.name;
  }
}

/** One record is refused. The stream goes on. */
export class RecordError extends CoversetError {
  constructor(message: string, options?: ErrorOptions) {
    super('BAD_RECORD', message, options);
  }
}

/** Bad options or usage. Trying again cannot help. */
export class ConfigError extends CoversetError {
  constructor(message: string, options?: ErrorOptions) {
    super('BAD_CONFIG', message, options);
  }
}

/** Stored data is corrupt, or was written by a newer release. It is left untouched. */
export class StateError extends CoversetError {
  constructor(message: string, options?: ErrorOptions) {
    super('BAD_STATE', message, options);
  }
}

/** A broker or registry cannot be reached. Trying again may help. */
export class UnavailableError extends CoversetError {
  constructor(message: string, options?: ErrorOptions) {
    super('UNAVAILABLE', message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Only trouble with the options, the state or a server is not the record's own. It would meet the next one too. */
export function reasonOf(error: unknown): string {
  if (error instanceof RecordError) return error.message;
  if (error instanceof CoversetError) throw error;
  return `it could not be processed: ${messageOf(error)}`;
}

/** Gives a RecordError back as a value. Any other error is a bug, and is thrown on. */
export function orRefusal<Value>(read: () => Value): Value | RecordError {
  try {
    return read();
  } catch (error) {
    if (error instanceof RecordError) return error;
    throw error;
  }
}

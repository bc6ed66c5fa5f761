import type { ByteWriter } from '../../codec/bytes.js';
import type { StoredBody } from '../../codec/tickets.js';
import { RecordError } from '../../errors.js';
import { quote } from '../../records/read-fields.js';
import type { UncheckedRecord } from '../../records/record-reader.js';
import type { Prediction } from '../task.js';

/** Stricter than `Number`, which reads an empty text as 0. A comma could part decimals or thousands. */
const DECIMAL = /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i;

const UNANSWERED: readonly number[] = [];

/** Databases and spreadsheets give numbers as text. Throws a RecordError. */
export function readNumber(value: unknown, field: string): number {
  const isSpelt = typeof value === 'bigint' || (typeof value === 'string' && DECIMAL.test(value));
  const number = isSpelt ? Number(value) : value;
  if (Number.isFinite(number)) return number as number;
  throw new RecordError(`${field} must be a finite number, not ${quote(value)}`);
}

/** The body of a ticket: a predicted number and, once it is answered, the intervals that were emitted for it. */
export class Forecast implements Prediction {
  readonly width = undefined;
  readonly names = undefined;
  /** The lowest and the highest value at each alpha, in turn. */
  bounds = UNANSWERED;
  /** What its stratum had learnt when it was answered: see `details.ts`. */
  notes = UNANSWERED;

  /** Without quantiles of its own, a model's `lower` and `upper` are its prediction. */
  constructor(
    readonly prediction: number,
    readonly lower: number,
    readonly upper: number,
  ) {}

  /** Throws a RecordError. */
  static read({ probs, prediction, lower, upper }: UncheckedRecord): Forecast {
    if (probs != null) throw new RecordError('a model of numbers gives "prediction", not "probs"');
    const point = prediction == null ? undefined : readNumber(prediction, 'prediction');
    const low = lower == null ? point : readNumber(lower, 'lower');
    const high = upper == null ? point : readNumber(upper, 'upper');
    const first = low ?? high;
    if (first === undefined) throw new RecordError('the record has no "prediction"');
    const second = high ?? first;
    // Quantiles that were fitted apart may cross. In order, they are never worse (Chernozhukov et al. 2010).
    return new Forecast(point ?? first / 2 + second / 2, Math.min(first, second), Math.max(first, second));
  }

  static from(body: StoredBody): Forecast {
    const reader = body.open();
    const forecast = new Forecast(reader.float(), reader.float(), reader.float());
    forecast.bounds = reader.floatList();
    forecast.notes = reader.floatList();
    return forecast;
  }

  get fingerprint(): number {
    return this.prediction / 4 + this.lower / (4 * Math.SQRT2) + this.upper / (4 * Math.E);
  }

  get middle(): number {
    return this.lower / 2 + this.upper / 2;
  }

  get halfWidth(): number {
    return this.upper / 2 - this.lower / 2;
  }

  write(writer: ByteWriter): void {
    writer.float(this.prediction);
    writer.float(this.lower);
    writer.float(this.upper);
    writer.floatList(this.bounds);
    writer.floatList(this.notes);
  }
}

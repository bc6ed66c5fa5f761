import type { EventEmitter } from 'node:events';
import { Transform, type TransformCallback } from 'node:stream';
import type { RollingConformalClassifier } from '../embedded/rolling-conformal-classifier.js';
import { warnOfRefusal } from '../embedded/warn.js';
import type { ClassNames, NameIn, PredictionSet, Refusal } from '../records/records.js';
import { type Lease, leaseClassifier, type StreamOptions } from './stream-options.js';

/** Records in, sets out, in object mode. It emits `refused` for each record that it cannot read, and goes on. */
export class ConformalStream<Classes extends ClassNames = ClassNames> extends Transform {
  // These only type the inherited methods. The types of `pipeline` take no stream unless it seems to give text.
  declare [Symbol.asyncIterator]: () => NodeJS.AsyncIterator<PredictionSet<NameIn<Classes>> & string>;
  declare on: ((event: 'data', listener: (set: PredictionSet<NameIn<Classes>>) => void) => this) &
    ((event: 'refused', listener: (refusal: Refusal) => void) => this) &
    ((...args: Parameters<EventEmitter['on']>) => this);
  readonly classifier: RollingConformalClassifier<Classes>;
  private readonly lease: Lease;
  private unheardRefusals = 0;

  constructor(options: StreamOptions<Classes>) {
    super({ objectMode: true });
    const onRefused = (refusal: Refusal): void => {
      options.onRefused?.(refusal);
      if (!this.emit('refused', refusal) && !options.onRefused)
        warnOfRefusal(refusal, ++this.unheardRefusals);
    };
    this.lease = leaseClassifier({ ...options, onRefused });
    this.classifier = this.lease.model as RollingConformalClassifier<Classes>;
  }

  override _transform(record: unknown, _encoding: BufferEncoding, done: TransformCallback): void {
    let set: unknown;
    try {
      set = this.classifier.pipeline.process(record);
    } catch (error) {
      done(error as Error);
      return;
    }
    done(null, set);
  }

  override _flush(done: TransformCallback): void {
    this.lease.finish();
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.lease.unsubscribe();
    done(error);
  }
}

/**
 * @example
 * await pipeline(records, createConformalStream({ alpha: 0.1 }), sink);
 */
export function createConformalStream<Classes extends ClassNames = ClassNames>(
  options: StreamOptions<Classes> = {},
): ConformalStream<Classes> {
  return new ConformalStream(options);
}

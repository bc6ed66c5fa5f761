import * as z from 'zod';
import { scoreShape } from '../conformal/options.js';
import { warnOfRefusal } from '../embedded/warn.js';
import { RecordError } from '../errors.js';
import { parseOptions } from '../parse-options.js';
import { pipelineShape } from '../records/options.js';
import type { PassFieldsOption } from '../records/passed-fields.js';
import type { ClassNames, Refusal } from '../records/records.js';
import { resolveSettings, type Settings } from '../records/settings.js';

const { alpha, window, classes, seed, labelHorizon } = pipelineShape;

const stepSchema = z.strictObject({
  alpha: alpha.unwrap().options[0].optional(),
  window,
  ...scoreShape,
  classes,
  seed,
  labelHorizon,
  guard: z.literal(false, 'only predictionSets has a guard').optional(),
});

/** Each of the small operators takes the options that it needs, so that one object can serve them all. */
export interface StepOptions<Classes extends ClassNames = ClassNames>
  extends Omit<z.input<typeof stepSchema>, 'classes'>,
    PassFieldsOption {
  /** Class names, in the order of the probability columns. */
  classes?: Classes;
  /** Hears of each record that cannot be read. The stream goes on. */
  onRefused?: (refusal: Refusal) => void;
}

/** Throws a ConfigError. */
export function settingsOf({ onRefused: _, passFields: _fields, ...options }: StepOptions): Settings {
  return resolveSettings(parseOptions(stepSchema, options));
}

/** Where the refusals of one subscription go: to `onRefused`, or else to warnings. */
export class Refusals {
  private count = 0;

  constructor(private readonly options: StepOptions) {}

  report(refusal: Refusal): void {
    if (this.options.onRefused) this.options.onRefused(refusal);
    else warnOfRefusal(refusal, ++this.count);
  }

  /** Undefined if `read` refuses the record. Any other error is thrown on. */
  attempt<Input, Result>(read: (record: Input) => Result, record: Input): Result | undefined {
    try {
      return read(record);
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      this.report({ reason: error.message, record });
      return undefined;
    }
  }
}

import type * as z from 'zod';
import { parseOptions } from '../parse-options.js';
import type { SetStatus } from '../records/records.js';
import type { ClassLabel } from './classes.js';
import { ConformalClassifier, type Estimator } from './conformal-classifier.js';
import {
  apsSchema,
  mondrianSchema,
  type ParameterSchema,
  rapsSchema,
  splitSchema,
  toParameterSchema,
} from './options.js';

export type APSOptions = z.input<typeof apsSchema>;
export type RAPSOptions = z.input<typeof rapsSchema>;
export type SplitOptions = z.input<typeof splitSchema>;
export type MondrianOptions = z.input<typeof mondrianSchema>;

/** For the settings that a classifier has no option for. */
const DEFAULTS = { ...mondrianSchema.parse({}), by: undefined };

/** Adaptive prediction sets (Romano, Sesia and Candès 2020): classes join, likeliest first, up to a total mass. */
export class APSConformalClassifier<
  Sample = number[],
  Label extends ClassLabel = ClassLabel,
> extends ConformalClassifier<Sample, Label> {
  constructor(estimator: Estimator<Sample, Label>, options?: APSOptions) {
    super(estimator, { ...DEFAULTS, ...parseOptions(apsSchema, options), score: 'aps' });
  }

  static getParameterSchema(): ParameterSchema {
    return toParameterSchema(apsSchema);
  }
}

/** APS with a penalty for each class past `kReg`, which cuts long tails (Angelopoulos et al. 2021). */
export class RAPSConformalClassifier<
  Sample = number[],
  Label extends ClassLabel = ClassLabel,
> extends ConformalClassifier<Sample, Label> {
  constructor(estimator: Estimator<Sample, Label>, options?: RAPSOptions) {
    super(estimator, { ...DEFAULTS, ...parseOptions(rapsSchema, options), score: 'raps' });
  }

  static getParameterSchema(): ParameterSchema {
    return toParameterSchema(rapsSchema);
  }
}

/** Split conformal sets from the `lac`, `margin` or `saps` score, or from a score function of your own. */
export class SplitConformalClassifier<
  Sample = number[],
  Label extends ClassLabel = ClassLabel,
> extends ConformalClassifier<Sample, Label> {
  constructor(estimator: Estimator<Sample, Label>, options?: SplitOptions) {
    super(estimator, { ...DEFAULTS, ...parseOptions(splitSchema, options) });
  }

  static getParameterSchema(): ParameterSchema {
    return toParameterSchema(splitSchema);
  }
}

/** A threshold for each class, group or band of confidence, so that the promise holds within every one (Vovk 2012). */
export class MondrianConformalClassifier<
  Sample = number[],
  Label extends ClassLabel = ClassLabel,
> extends ConformalClassifier<Sample, Label> {
  constructor(estimator: Estimator<Sample, Label>, options?: MondrianOptions) {
    super(estimator, parseOptions(mondrianSchema, options));
  }

  static getParameterSchema(): ParameterSchema {
    return toParameterSchema(mondrianSchema);
  }

  /** The thresholds that make the sets, by class, group or band as text. `quantile` is what pooling would give. */
  get quantiles(): Map<string, number> {
    return new Map(this.stratumNames.map((stratum) => [stratum, this.heldOut.thresholdOf(stratum)]));
  }

  /** `warming` while any class or group has too few scores. */
  override get status(): SetStatus {
    return this.stratumNames.some((stratum) => this.heldOut.statusOf(stratum) === 'warming')
      ? 'warming'
      : super.status;
  }

  private get stratumNames(): string[] {
    return this.settings.by === 'class' ? this.classes.map(String) : [...new Set(this.heldOut.names)];
  }
}

import { passedFields } from '../../records/passed-fields.js';
import { type MappingOptions, mappingShape, timeShape } from '../options.js';
import type { Scale } from '../probabilities.js';
import type { SourceRole } from '../types.js';
import { compilePath, type Path, type PathScope } from './path.js';
import {
  LABEL_PRESETS,
  type LabelMapping,
  NATIVE_LABELS,
  NATIVE_PREDICTIONS,
  PREDICTION_PRESETS,
  type PredictionMapping,
} from './presets.js';

type Test = (scope: PathScope) => boolean;

/** A preset with the user's own paths laid over it, ready to run. */
export interface Mapping {
  predictions: {
    skips: Test;
    id: Path;
    probs: Path;
    classes: Path | undefined;
    fields: [string, Path][];
    /** Coverset's own records hold one row, never a batch. */
    isNative: boolean;
    /** Whether a binary model's batch may come as one line of numbers. */
    mayBeOneLine: boolean;
  };
  labels: {
    /** Whether the message is known to be of no use, rather than unreadable. */
    skips(scope: PathScope, role: SourceRole): boolean;
    wants: Test;
    claims: Test;
    id: Path;
    label: Path;
    retract: Path;
    fields: [string, Path][];
    isNative: boolean;
  };
  scale: Scale;
  passed(value: unknown): Record<string, unknown> | undefined;
}

/** Whether a preset or a path says where some field is. */
export function hasPaths(options: MappingOptions): boolean {
  return Object.keys({ ...mappingShape, ...timeShape }).some(
    (key) => /(From|Where|[pP]reset)$/.test(key) && options[key as keyof MappingOptions] !== undefined,
  );
}

/** Whether the options ask for anything but Coverset's own records, as they are. */
export function needsMapping(options: MappingOptions): boolean {
  return hasPaths(options) || options.passFields.length > 0;
}

export function compileMapping(options: MappingOptions): Mapping {
  const preset: PredictionMapping = options.preset ? PREDICTION_PRESETS[options.preset] : NATIVE_PREDICTIONS;
  return {
    predictions: compilePredictions(preset, options),
    labels: compileLabels(options.labelPreset ? LABEL_PRESETS[options.labelPreset] : NATIVE_LABELS, options),
    scale: options.scale ?? preset.scale ?? 'probabilities',
    passed: (value) => passedFields(value, options.passFields),
  };
}

function compilePredictions(preset: PredictionMapping, options: MappingOptions): Mapping['predictions'] {
  const skip = compileTest(preset.skip, false);
  const where = compileTest(options.predictionsWhere, true);
  const classes = options.classesFrom ?? preset.classes;
  return {
    skips: (scope) => skip(scope) || !where(scope),
    id: compilePath(options.idFrom ? `(${options.idFrom}) || key` : preset.id),
    probs: compilePath(options.probsFrom ?? preset.probs),
    classes: classes === undefined ? undefined : compilePath(classes),
    fields: compileFields({
      model: options.modelFrom ?? preset.model,
      group: options.groupFrom ?? preset.group,
      sampleRate: options.sampleRateFrom ?? preset.sampleRate,
      time: options.timeFrom ?? preset.time,
    }),
    isNative: preset === NATIVE_PREDICTIONS && !options.probsFrom,
    mayBeOneLine: options.preset === 'sagemaker',
  };
}

function compileLabels(preset: LabelMapping, options: MappingOptions): Mapping['labels'] {
  const skip = compileTest(preset.skip, false);
  const wants = compileTest(options.labelsWhere, true);
  const label = compilePath(options.labelFrom ?? preset.label);
  const retract = compilePath(options.retractFrom ?? preset.retract ?? 'value.retract');
  const sharesId = preset === NATIVE_LABELS && options.idFrom;
  return {
    // Where predictions come too, failing the labels' filter does not excuse an unreadable prediction.
    skips: (scope, role) =>
      skip(scope) ||
      (!wants(scope) && (role === 'labels' || label(scope) !== undefined || retract(scope) === true)),
    wants,
    claims: compileTest(options.labelsWhere ?? preset.claims, false),
    id: compilePath(options.labelIdFrom ?? (sharesId ? `(${options.idFrom}) || ${preset.id}` : preset.id)),
    label,
    retract,
    fields: compileFields({
      sampleRate: options.sampleRateFrom ?? preset.sampleRate,
      time: options.timeFrom ?? preset.time,
    }),
    isNative: preset === NATIVE_LABELS && !options.labelFrom,
  };
}

function compileTest(expression: string | undefined, otherwise: boolean): Test {
  if (expression === undefined) return () => otherwise;
  const path = compilePath(expression);
  return (scope) => (path(scope) ?? false) !== false;
}

function compileFields(expressions: Record<string, string | undefined>): [string, Path][] {
  return Object.entries(expressions).flatMap(([field, expression]): [string, Path][] =>
    expression === undefined ? [] : [[field, compilePath(expression)]],
  );
}

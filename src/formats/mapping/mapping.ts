import { tasksIn } from '../../records/task-options.js';
import { type MappingOptions, mappingShape, timeShape } from '../options.js';
import { compilePath, type Path } from './path.js';
import {
  LABEL_PRESETS,
  type LabelMapping,
  NATIVE_LABELS,
  NATIVE_PREDICTIONS,
  PREDICTION_PRESETS,
  type PredictionMapping,
} from './presets.js';

/** The options that say where some field is. */
export const PATH_OPTIONS = Object.keys({ ...mappingShape, ...timeShape }).filter((key) =>
  /(From|Where|[pP]reset)$/.test(key),
);

export function hasPaths(options: MappingOptions): boolean {
  return PATH_OPTIONS.some((key) => options[key as keyof MappingOptions] !== undefined);
}

/** Whether the options ask for anything but Coverset's own records, as they are. */
export function needsMapping(options: MappingOptions): boolean {
  return hasPaths(options) || options.passFields.length > 0;
}

/** A preset with the user's own paths laid over it, ready to run. */
export interface Mapping {
  predictions: Record<keyof PredictionMapping | 'wants' | 'prediction' | 'lower' | 'upper', Path>;
  labels: Record<Exclude<keyof LabelMapping, 'tags'> | 'wants', Path>;
}

export function compileMapping(options: MappingOptions): Mapping {
  const server: PredictionMapping = options.preset ? PREDICTION_PRESETS[options.preset] : NATIVE_PREDICTIONS;
  const tool: LabelMapping = options.labelPreset ? LABEL_PRESETS[options.labelPreset] : NATIVE_LABELS;
  const sharesId = tool === NATIVE_LABELS && options.idFrom;
  const label = options.labelFrom ?? ((options.task === 'multi-label' && tool.tags) || tool.label);
  return {
    predictions: compileAll({
      skip: server.skip,
      wants: options.predictionsWhere ?? '`true`',
      id: options.idFrom ? `(${options.idFrom}) || key` : server.id,
      probs: options.probsFrom ?? server.probs,
      prediction: options.predictionFrom ?? 'value.prediction',
      lower: options.lowerFrom ?? 'value.lower',
      upper: options.upperFrom ?? 'value.upper',
      classes: options.classesFrom ?? server.classes,
      model: options.modelFrom ?? server.model,
      group: options.groupFrom ?? server.group,
      sampleRate: options.sampleRateFrom ?? server.sampleRate,
      time: options.timeFrom ?? server.time,
    }),
    labels: {
      // An empty list of tags is a label.
      label: compilePath(label, tasksIn(options).includes('multi-label')),
      ...compileAll({
        skip: tool.skip,
        wants: options.labelsWhere ?? '`true`',
        claims: options.labelsWhere ?? tool.claims,
        id: options.labelIdFrom ?? (sharesId ? `(${options.idFrom}) || ${tool.id}` : tool.id),
        retract: options.retractFrom ?? tool.retract ?? 'value.retract',
        sampleRate: options.sampleRateFrom ?? tool.sampleRate,
        time: options.timeFrom ?? tool.time,
      }),
    },
  };
}

/** A field without an expression finds nothing. */
function compileAll<Field extends string>(
  expressions: Record<Field, string | undefined>,
): Record<Field, Path> {
  const paths = Object.entries<string | undefined>(expressions).map(([field, expression]) => [
    field,
    expression === undefined ? (): undefined => undefined : compilePath(expression),
  ]);
  return Object.fromEntries(paths);
}

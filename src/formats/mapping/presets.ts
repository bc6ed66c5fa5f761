/** Where a source keeps each field, as JMESPath over `value`, `key` and `headers`. */
export interface PredictionMapping {
  /** True of messages that are no business of ours, such as requests. */
  skip?: string;
  id: string;
  probs: string;
  classes?: string;
  model?: string;
  group?: string;
  sampleRate?: string;
  time?: string;
}

export interface LabelMapping {
  skip?: string;
  /** True of messages that are meant as labels, so that one without a readable label is refused, not skipped. */
  claims?: string;
  id: string;
  label: string;
  /** Where a list of tags needs another path. */
  tags?: string;
  retract?: string;
  sampleRate?: string;
  time?: string;
}

const NATIVE_EVENT = {
  id: 'value.id || key',
  // Protobuf has no way to leave a plain number out, and gives 0 for it.
  sampleRate: '[value.sampleRate, value.sample_rate][?@ && @ != `0`] | [0]',
  time: 'value.time != `0` && value.time || `null`',
};

export const NATIVE_PREDICTIONS: PredictionMapping = {
  ...NATIVE_EVENT,
  probs: 'value.probs',
  classes: 'value.classes',
  model: 'value.model',
  group: 'value.group',
};

export const NATIVE_LABELS: LabelMapping = { ...NATIVE_EVENT, label: 'value.label' };

/** KServe's logger sends requests and responses as CloudEvents with the same id. */
const EVENT_ID = '(headers.ce_id || headers."ce-id")';
const CLOUD_EVENT = {
  id: `${EVENT_ID} || value.id || key`,
  isRequest: `ends_with(headers.ce_type || headers."ce-type" || '', '.request')`,
};

const OPEN_INFERENCE: PredictionMapping = {
  skip: `${CLOUD_EVENT.isRequest} || (value.inputs && !(value.outputs[0].data))`,
  // The logger and the server each make up a UUID where the caller gave them no id.
  id: `([${EVENT_ID}][?@ && !(length(@) == \`36\` && contains(@, '-'))] | [0]) || value.id || ${CLOUD_EVENT.id}`,
  probs:
    "only(value.outputs[?contains(lower(name), 'prob')] || value.outputs[?contains(datatype, 'FP')])" +
    ' | reshape(data, shape)',
  model: "join(':', [value.model_name, value.model_version][?@].to_string(@))",
};

const SELDON_TYPE = "lower(headers.type || '')";

export const PREDICTION_PRESETS = {
  'open-inference': OPEN_INFERENCE,
  'seldon-v1': {
    skip: `ends_with(${SELDON_TYPE}, 'request') || ends_with(${SELDON_TYPE}, 'feedback') || value.truth`,
    id: 'value.meta.puid || headers.requestid || headers."seldon-puid" || key',
    probs: 'value.data.ndarray || reshape(value.data.tensor.values, value.data.tensor.shape)',
    // Every node of an inference graph logs its own response under the request's id.
    model: 'headers.modelid',
    // A model without class names gets t:0, t:1 and so on.
    classes: "value.data.names[0] != 't:0' && value.data.names || `null`",
  },
  'seldon-v2': { ...OPEN_INFERENCE, id: 'headers."x-request-id" || value.id || key' },
  'tf-serving': {
    skip: `${CLOUD_EVENT.isRequest} || value.instances || value.inputs`,
    id: CLOUD_EVENT.id,
    probs:
      // A bare number is a row of its own, so that predicted classes such as [1, 0] are not taken for one row.
      "from_outputs(value.predictions || value.outputs, classes, scale)[*].[type(@) == 'number' ? [@] : @][]" +
      ' || value.results[*].by_name(@[*][0], @[*][1])',
  },
  huggingface: {
    id: CLOUD_EVENT.id,
    probs:
      'by_name(value.labels, value.scores) || value[?[0].score || scores].' +
      'by_name(labels || @[*].label, scores || @[*].score)' +
      ' || by_name(to_array(value)[*].label, to_array(value)[*].score)' +
      // KServe's runtime gives each input's probabilities by class number.
      " || value.predictions[?type(@) == 'object']",
  },
  torchserve: {
    id: CLOUD_EVENT.id,
    probs: 'value.label != `null` && (value.id != `null` || length(value) == `1`) ? `null` : value',
  },
  vertex: {
    id: CLOUD_EVENT.id,
    probs: 'map(&by_name(classes || displayNames, scores || confidences), value.predictions || `[]`)',
    model: "join(':', [value.model, value.modelVersionId][?@].to_string(@))",
  },
  sagemaker: {
    id: 'value.eventMetadata.inferenceId || value.eventMetadata.eventId',
    probs: 'from_outputs(from_capture(value.captureData.endpointOutput), classes, scale)',
  },
  logprobs: {
    // The key comes first: a completion's own id is made by the provider, and labels rarely know it.
    id: 'key || value.id',
    // A chat completion, a plain one, or the first message of a response.
    probs:
      'by_token(value.choices[0].logprobs.content[0].top_logprobs || value.choices[0].logprobs.top_logprobs[0]' +
      " || (value.output[?type == 'message'] | [0].content[0].logprobs[0].top_logprobs), classes)",
    model: 'value.model',
  },
} satisfies Record<string, PredictionMapping>;

const CHANGE = '(value.payload || value)';

/** A webhook has one, and a task in an export has a list. */
const ANNOTATIONS = '((value.annotations || [value.annotation])[?@ && !was_cancelled])';

export const LABEL_PRESETS = {
  debezium: {
    // Deletes, truncations, messages, and rows whose label is not filled in yet.
    skip:
      `${CHANGE} | contains(['d', 't', 'm'], op)` +
      " || (after && contains(keys(after), 'label') && after.label == `null` && !(after.retract))",
    id: `${CHANGE}.after.prediction_id`,
    label: `${CHANGE}.after.label`,
    retract: `${CHANGE}.after.retract`,
    sampleRate: `${CHANGE}.after.sample_rate`,
  },
  'label-studio': {
    skip: `(value.action || value.annotation || type(value.annotations) == 'array') && !${ANNOTATIONS}`,
    id: 'value.task.data || value.data | prediction_id || id',
    label: `only(${ANNOTATIONS}[].result[].value.choices[])`,
    tags: `only(${ANNOTATIONS}[].result[].value.choices)`,
  },
  sagemaker: {
    id: 'value.eventMetadata.eventId',
    label: 'from_capture(value.groundTruthData) | @[] || @',
  },
  'seldon-v1': {
    // Requests and responses on the shared topic, and feedback that holds only a reward.
    skip: '!(value.truth) && (value.data || value.request || value.response)',
    claims: 'value.truth',
    id: 'value.response.meta.puid || headers.requestid || headers."seldon-puid" || key',
    label:
      'value | from_one_hot(truth.data.ndarray || reshape(truth.data.tensor.values, truth.data.tensor.shape),' +
      ' truth.data.names || response.data.names,' +
      ' response.data.tensor.shape[0] || length(response.data.ndarray || `[]`))',
  },
} satisfies Record<string, LabelMapping>;

import { describe, expect, test } from 'vitest';
import { createDecoder } from '../../../src/formats/decoder.js';
import { decode, fixture, message, optionsOf, throughClassifier } from '../support.js';

const mlserver = fixture('mlserver');
const huggingface = fixture('huggingface');
const IRIS_SETS = [':0: setosa', ':1: virginica,versicolor', ':2: virginica,versicolor'];

describe('open-inference', () => {
  const options = { preset: 'open-inference', classes: mlserver.classes } as const;

  test("MLServer's responses give sets, and labels join a batch by row", () => {
    const labels = [message({ id: 'r1', label: 0 }), message({ id: 'r2:1', label: 'setosa' })];
    expect(
      throughClassifier(options, [message(mlserver.single), message(mlserver.batch), ...labels]),
    ).toEqual({
      sets: ['r1: setosa', ...IRIS_SETS.map((set) => `r2${set}`)],
      models: ['iris:v3'],
      labelled: 2,
      coverage: 0.5,
    });
  });

  test('predicted classes are not taken for probabilities', () => {
    expect(() => decode(options, message(mlserver.predictOnly))).toThrow(/no probabilities.*--probs-from/);
  });

  const response = (...outputs: object[]) =>
    message({ id: 'r', model_name: 'm', model_version: null, outputs });
  const output = {
    name: 'out',
    datatype: 'FP32',
    shape: [2, 2],
    data: [
      [0.7, 0.3],
      [0.1, 0.9],
    ],
  };

  test('nested data and a null version', () => {
    expect(decode(options, response(output))).toEqual([
      { id: 'r:0', model: 'm', probs: [0.7, 0.3] },
      { id: 'r:1', model: 'm', probs: [0.1, 0.9] },
    ]);
  });

  test('it does not guess between outputs, or at a shape that does not fit', () => {
    expect(() => decode(options, response(output, output))).toThrow('2 candidates');
    expect(() => decode(options, response({ ...output, shape: [2, 3] }))).toThrow('shape [2,3] has 4 values');
    expect(() => decode(options, response({ ...output, shape: [1, 2, 2], data: [1, 0, 0, 1] }))).toThrow(
      'not one row',
    );
  });

  test("of a logger's id and the body's, the one that is not made up counts", () => {
    const uuid = '3f2b8c1e-7a4d-4e0b-9c55-0d6e1a2b3c4d';
    const idOf = (id, logged) =>
      decode(options, message({ id, outputs: [output] }, undefined, { 'Ce-Id': logged }))[0].id;
    expect([idOf(uuid, 'order-7'), idOf('order-7', uuid), idOf(undefined, uuid)]).toEqual([
      'order-7:0',
      'order-7:0',
      `${uuid}:0`,
    ]);
  });

  test('requests are skipped', () => {
    expect(
      decode(options, message({ id: 'r', inputs: [output], outputs: [{ name: 'predict_proba' }] })),
    ).toEqual([]);
  });
});

describe('seldon-v2', () => {
  const options = { preset: 'seldon-v2', classes: mlserver.classes } as const;
  const bytes = (name: string) => Buffer.from(mlserver[name], 'base64');

  test.each([
    ['contents', bytes('grpcContents')],
    ['raw contents', bytes('grpcRaw')],
    ['a registry frame', Buffer.concat([Buffer.of(0, 0, 0, 0, 7, 2, 18), bytes('grpcRaw')])],
  ])("MLServer's protobuf with %s", (_, value) => {
    const raw = message(value, 'pipeline.q7', { 'x-request-id': 'q7' });
    expect(decode(options, raw).map(({ probs }) => probs)).toEqual(mlserver.expected);
    expect(throughClassifier(options, [raw, message({ id: 'q7:0', label: 0 })])).toMatchObject({
      sets: IRIS_SETS.map((set) => `q7${set}`),
      labelled: 1,
    });
  });

  test('raw half precision', () => {
    const output = Buffer.concat([Buffer.of(0x12, 4), Buffer.from('FP16'), Buffer.of(0x1a, 1, 2)]);
    const value = Buffer.concat([
      Buffer.of(0x2a, output.length),
      output,
      Buffer.of(0x32, 4, 0, 0x3a, 0, 0x34),
    ]);
    expect(decode(options, message(value, 'k'))).toEqual([{ id: 'k', probs: [0.75, 0.25] }]);
  });
});

describe('seldon-v1', () => {
  const options = { preset: 'seldon-v1', labelPreset: 'seldon-v1' } as const;
  const typed = (type: string, value: object) =>
    message(value, undefined, { type: `io.seldon.serving.${type}`, requestid: 'h1', modelid: 'clf' });
  const response = { meta: { puid: 'r1' }, data: { names: ['a', 'b'], ndarray: [[0.9, 0.1]] } };

  test('requests, responses and feedback on one topic', () => {
    const messages = [
      typed('inference.request', { meta: { puid: 'r1' }, data: { ndarray: [[0.5, 0.5]] } }),
      typed('inference.response', response),
      typed('inference.response', {
        meta: {},
        data: { names: ['t:0', 't:1'], tensor: { shape: [1, 2], values: [0.3, 0.7] } },
      }),
      typed('feedback', { response, reward: 1 }),
      typed('feedback', { response: { meta: { puid: 'r1' } }, truth: { data: { ndarray: [0] } } }),
    ];
    expect(throughClassifier(options, messages)).toEqual({
      sets: ['r1: a', 'h1: 1,0'],
      models: ['clf'],
      labelled: 1,
      coverage: 1,
    });
  });

  test.each([
    [{ ndarray: ['b'] }, [['r1', 'b']]],
    [{ ndarray: [[1]] }, [['r1', 1]]],
    [{ ndarray: [[0, 1]] }, [['r1', 'b']]],
    [{ ndarray: [0, 1] }, [['r1', 'b']]],
    [
      { tensor: { shape: [2, 2], values: [0, 1, 1, 0] } },
      [
        ['r1:0', 'b'],
        ['r1:1', 'a'],
      ],
    ],
  ])('the truth %j', (data, expected) => {
    const labels = decode(options, message({ response, truth: { data } }), 'labels');
    expect(labels.map(({ id, label }) => [id, label])).toEqual(expected);
  });

  test('labels for a batch of two are not one-hot', () => {
    const batch = {
      meta: { puid: 'r1' },
      data: {
        ndarray: [
          [0.9, 0.1],
          [0.2, 0.8],
        ],
      },
    };
    expect(
      decode(options, message({ response: batch, truth: { data: { ndarray: [0, 1] } } }), 'labels'),
    ).toEqual([
      { id: 'r1:0', label: 0 },
      { id: 'r1:1', label: 1 },
    ]);
  });
});

describe('tf-serving', () => {
  const options = { preset: 'tf-serving' } as const;

  test('the id is in a header or the key, and the request with that id is skipped', () => {
    const messages = [
      message({ instances: [[0.5, 0.5]] }, undefined, {
        ce_id: 'e1',
        ce_type: 'org.kubeflow.serving.inference.request',
      }),
      message({ predictions: [[0.7, 0.3]] }, 'partition-key', { ce_id: 'e1' }),
      message({ predictions: [{ probabilities: [0.1, 0.9], classes: 1 }] }, undefined, { 'Ce-Id': 'e2' }),
      message(
        {
          outputs: [
            [0.9, 0.1],
            [0, 1],
          ],
        },
        'k',
      ),
    ];
    expect(throughClassifier(options, messages).sets).toEqual(['e1: 0,1', 'e2: 1', 'k:0: 0', 'k:1: 1']);
  });

  test.each([
    { predictions: [{ classes: ['dog', 'cat'], scores: [0.7, 0.3] }] },
    { predictions: [{ classes: ['1', '0'], scores: [0.7, 0.3] }] },
    { predictions: [{ classes: ['', ''], scores: [0.3, 0.7] }] },
    { predictions: [{ classes: ['dog'], all_classes: ['dog', 'cat'], probabilities: [0.7, 0.3] }] },
    { outputs: { classes: [['dog', 'cat']], scores: [[0.7, 0.3]] } },
    { outputs: { classes: ['dog', 'cat'], scores: [0.7, 0.3] } },
    { outputs: { classes: [1], probabilities: [[0.3, 0.7]] } },
    {
      results: [
        [
          ['dog', 0.7],
          ['cat', 0.3],
        ],
      ],
    },
  ])('in %j, the likelier class is dog', (response) => {
    expect(throughClassifier({ ...options, classes: ['cat', 'dog'] }, [message(response, 'k')]).sets).toEqual(
      ['k: dog,cat'],
    );
  });

  test('a flat list is one number for each input, never one row', () => {
    const flat = [message({ predictions: [1, 0] }, 'k')];
    expect(() => throughClassifier(options, flat)).toThrow('--scale binary');
    expect(throughClassifier({ ...options, scale: 'binary' }, flat).sets).toEqual(['k:0: 1', 'k:1: 0']);
  });
});

describe('huggingface', () => {
  const options = { preset: 'huggingface' } as const;

  test("a pipeline's outputs give sets, and its labels are not taken for the truth", () => {
    const messages = ['allClasses', 'topOne', 'batch'].map((name) => message(huggingface[name], name));
    messages.push(
      message({ label: 'a', score: 0.6 }, 'bare'),
      message({ sequence: 'x', labels: ['b', 'a'], scores: [0.6, 0.4] }, 'zero'),
    );
    expect(throughClassifier(options, [...messages, message({ label: 'NEGATIVE' }, 'topOne')])).toMatchObject(
      {
        sets: [
          'allClasses: POSITIVE',
          'topOne: POSITIVE',
          'batch:0: POSITIVE',
          'batch:1: POSITIVE',
          'bare: a',
          'zero: b,a',
        ],
        labelled: 1,
        coverage: 0,
      },
    );
  });

  test('its logits need their scale, and then give its own probabilities', () => {
    const raw = message(huggingface.logits, 'k');
    expect(() => throughClassifier(options, [raw])).toThrow('--scale logits');
    const [{ probs }] = decode({ ...options, scale: 'logits' }, raw);
    expect(probs.NEGATIVE).toBeCloseTo(JSON.parse(huggingface.allClasses)[1].score, 8);
  });

  test('multi-label scores, and a batch of top classes, are refused', () => {
    const multi = [
      { label: 'a', score: 0.9 },
      { label: 'b', score: 0.8 },
    ];
    expect(() => throughClassifier(options, [message(multi, 'k')])).toThrow('multi-label');
    expect(() => decode(options, message(huggingface.batchOfTopOne, 'k'))).toThrow('listed twice');
  });
});

test('torchserve: a top-k list, whose classes may be numbers or be called label', () => {
  const messages = [
    message('{"281":0.61,"7":0.25}', 'k1'),
    message({ label: 0.5, jar: 0.1 }, 'k2'),
    message({ id: 'k1', label: 7 }),
  ];
  expect(throughClassifier({ preset: 'torchserve' }, messages)).toMatchObject({
    sets: ['k1: 281,7', 'k2: label'],
    labelled: 1,
    coverage: 1,
  });
});

test('vertex: tabular and image responses', () => {
  const messages = [
    message(
      {
        predictions: [
          { classes: ['a', 'b'], scores: [0.7, 0.3] },
          { classes: ['a', 'b'], scores: [0.1, 0.9] },
        ],
      },
      'k1',
    ),
    message(
      {
        predictions: [{ ids: ['9'], displayNames: ['rose'], confidences: [0.6] }],
        model: 'models/4',
        modelVersionId: '2',
      },
      'k2',
    ),
  ];
  expect(throughClassifier({ preset: 'vertex' }, messages)).toMatchObject({
    sets: ['k1:0: a,b', 'k1:1: b', 'k2: rose'],
    models: ['default', 'models/4:2'],
  });
});

test('vertex: an input with no confident class does not shift the ids of the rest', () => {
  const predictions = [
    { displayNames: [], confidences: [] },
    { displayNames: ['rose'], confidences: [0.6] },
  ];
  expect(decode({ preset: 'vertex' }, message({ predictions }, 'k'))[1]).toEqual({
    id: 'k:1',
    probs: { rose: 0.6 },
  });
});

describe('sagemaker', () => {
  const options = { preset: 'sagemaker', labelPreset: 'sagemaker' } as const;
  const capture = (
    data: string,
    encoding: string,
    eventMetadata: object = { eventId: 'e9', inferenceId: 'r1' },
  ) => message({ captureData: { endpointOutput: { data, encoding } }, eventMetadata });
  const truth = (data: string, eventId: string) =>
    message({ groundTruthData: { data, encoding: 'CSV' }, eventMetadata: { eventId } });

  test.each([
    ['0.1,0.9\n', 'CSV'],
    ['[[0.1,0.9]]', 'JSON'],
    ['{"probabilities":[0.1,0.9]}', 'JSON'],
    ['{"predictions":[{"score":[0.1,0.9],"predicted_label":1}]}', 'JSON'],
    [btoa('0.1,0.9'), 'BASE64'],
    [btoa('[0.1,0.9]'), 'BASE64'],
  ])('%j as %s', (data, encoding) => {
    expect(throughClassifier(options, [capture(data, encoding), truth('1', 'r1')])).toMatchObject({
      sets: ['r1: 1'],
      labelled: 1,
      coverage: 1,
    });
  });

  test.each([
    ['{"score":0.4,"predicted_label":0}', 1],
    ['{"score":0.4,"predicted_label":0}\n{"score":0.4,"predicted_label":0}', 2],
    ['{"predictions":[{"score":0.4,"predicted_label":0}]}', 1],
  ])("Linear Learner's %j is two classes, with or without --scale binary", (data, count) => {
    for (const scale of [undefined, 'binary'])
      expect(decode({ ...options, scale }, capture(data, 'JSON')).map(({ probs }) => probs)).toEqual(
        Array(count).fill([0.6, 0.4]),
      );
  });

  test("a binary model's number, joined on the event id", () => {
    const messages = [capture('0.9', 'CSV', { eventId: 'e9' }), truth('0', 'e9')];
    expect(() => throughClassifier(options, messages)).toThrow('--scale binary');
    expect(throughClassifier({ ...options, scale: 'binary' }, messages)).toMatchObject({
      sets: ['e9: 1'],
      labelled: 1,
      coverage: 0,
    });
  });
});

describe('logprobs', () => {
  const tokens = { A: 0.15, ' A': 0.1, B: 0.4, a: 0.05, The: 0.25, '\n': 0.01 };
  const top_logprobs = [
    ...Object.entries(tokens).map(([token, p]) => ({ token, logprob: Math.log(p) })),
    { token: 'C', logprob: -9999 },
  ];
  const completion = message({
    id: 'chat-1',
    model: 'llm',
    choices: [{ logprobs: { content: [{ top_logprobs }] } }],
  });

  test('variants of a token add up, and -9999 is absent', () => {
    const [{ probs }] = decode({ preset: 'logprobs' }, completion);
    expect(Object.keys(probs)).toEqual(['A', 'B', 'a', 'The']);
    expect(probs.A).toBeCloseTo(0.25, 12);
  });

  test("a model's own classes choose its tokens", () => {
    const options = {
      ...optionsOf({ preset: 'logprobs', classes: ['The', 'C'] }),
      models: { llm: { classes: ['A', 'B'] } },
    };
    expect(Object.keys(createDecoder(options).decode(completion, 'predictions')[0].probs)).toEqual([
      'A',
      'B',
    ]);
  });

  const answering = (masses) => Object.entries(masses).map(([token, p]) => ({ token, logprob: Math.log(p) }));
  const probsOf = (value, classes?) => decode({ preset: 'logprobs', classes }, message(value, 'k'))[0].probs;
  const chat = (masses) => ({ choices: [{ logprobs: { content: [{ top_logprobs: answering(masses) }] } }] });

  test('a plain completion and a response are read as a chat is', () => {
    const content = [{ logprobs: [{ top_logprobs: answering({ A: 0.5, B: 0.25 }) }] }];
    for (const value of [
      { choices: [{ logprobs: { top_logprobs: [{ A: Math.log(0.5), B: Math.log(0.25) }] } }] },
      { output: [{ type: 'reasoning' }, { type: 'message', content }] },
    ])
      expect(probsOf(value)).toEqual({ A: 0.5, B: 0.25 });
  });

  test('a first token that is no answer is quoted', () => {
    for (const classes of [undefined, ['A', 'B']])
      expect(() => probsOf(chat({ A: 0.0001, '<think>': 0.9998 }), classes)).toThrow(/"<think>".*0\.9998/);
  });

  test('the start of a name is its class, unless two begin so', () => {
    const cut = chat({ Techn: 0.75, ' sport': 0.25 });
    expect(probsOf(cut, ['Technology', 'Sports'])).toEqual({ Technology: 0.75, Sports: 0.25 });
    expect(() => probsOf(cut, ['Technology', 'Technique', 'Sports'])).toThrow('"Techn"');
  });

  test('with classes, other tokens are left out', () => {
    const options = { preset: 'logprobs', classes: ['A', 'B', 'C'] } as const;
    expect(decode(options, completion)[0].probs.A).toBeCloseTo(0.3, 12);
    expect(throughClassifier(options, [completion])).toMatchObject({
      sets: ['chat-1: B,A,C'],
      models: ['llm'],
    });
  });
});

describe('debezium', () => {
  const options = { labelPreset: 'debezium' } as const;

  test('inserts, snapshots and updates count once; deletes, tombstones and empty labels are skipped', () => {
    const after = { prediction_id: 'r1', label: 'b' };
    const messages = [
      ...['r1', 'r2'].map((id) => message({ id, probs: { a: 0.1, b: 0.9 } })),
      message({ schema: {}, payload: { before: null, after, op: 'c' } }),
      message({ before: null, after, op: 'r' }),
      message({ after: { prediction_id: 'r2', label: null }, op: 'c' }),
      message({ payload: { before: after, after: null, op: 'd' } }),
      message(null, '{"id":1}'),
      message({ after: { prediction_id: 'r2', label: 'a' }, op: 'u' }),
    ];
    expect(throughClassifier(options, messages)).toMatchObject({
      sets: ['r1: b', 'r2: b'],
      labelled: 2,
      coverage: 0.5,
    });
  });

  test('19-digit ids stay exact, and false is a label', () => {
    const change = message(
      '{"payload":{"after":{"prediction_id":9007199254740993123,"label":false},"op":"c"}}',
    );
    expect(decode(options, change, 'labels')).toEqual([{ id: '9007199254740993123', label: false }]);
  });

  test('other column names are refused, not skipped, until they are named', () => {
    const change = message({ after: { id: 5, ticket: 't', verdict: 'b' }, op: 'c' });
    expect(() => decode(options, change, 'labels')).toThrow('--label-from');
    const named = { ...options, labelFrom: 'value.after.verdict' };
    expect(() => decode(named, change, 'labels')).toThrow('--label-id-from');
    expect(decode({ ...named, labelIdFrom: 'value.after.ticket' }, change, 'labels')).toEqual([
      { id: 't', label: 'b' },
    ]);
  });
});

describe('label-studio', () => {
  const options = { labelPreset: 'label-studio' } as const;
  const event = (choices: string[], was_cancelled = false) =>
    message({
      action: 'ANNOTATION_CREATED',
      annotation: {
        id: 3,
        was_cancelled,
        result: [
          { type: 'textarea', value: { text: ['note'] } },
          { type: 'choices', value: { choices } },
        ],
      },
      task: { id: 8, data: { id: 'r1' } },
    });

  test('cancelled annotations and other events are skipped', () => {
    const messages = [
      message({ id: 'r1', probs: { a: 0.1, b: 0.9 } }),
      event(['a'], true),
      message({ action: 'TASKS_CREATED', tasks: [] }),
      event(['b']),
    ];
    expect(throughClassifier(options, messages)).toMatchObject({ sets: ['r1: b'], labelled: 1, coverage: 1 });
  });

  test('two choices are no label', () => {
    expect(() => decode(options, event(['a', 'b']), 'labels')).toThrow('2 candidates');
  });
});

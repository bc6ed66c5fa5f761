import { gzipSync } from 'node:zlib';
import seedrandom from 'seedrandom';
import { describe, expect, test } from 'vitest';
import { readInputs } from '../../../src/formats/inputs/read-inputs.js';
import { runCli } from '../../support/cli.js';
import { lacksStreams, streamPath } from '../../support/streams.js';
import { optionsOf } from '../support.js';
import { firstAdvice, pathOf, refusalOf, replayed } from './support.js';

const random = seedrandom('real files');
/** An honest model of two classes. */
const EVENTS = Array.from({ length: 500 }, (_, row) => {
  const top = Math.round(600 + 399 * random());
  const isCat = random() < 0.5;
  const [cat, dog] = [isCat ? top : 1000 - top, isCat ? 1000 - top : top].map((part) => part / 1000);
  return {
    id: `row-${row + 1}`,
    row,
    cat,
    dog,
    guess: isCat ? 'cat' : 'dog',
    label: random() < cat ? 'cat' : 'dog',
  };
});
const bit = (name) => Number(name === 'dog');
const table = (header, rowOf, events = EVENTS) =>
  `${[...(header ? [header] : []), ...events.map(rowOf)].join('\n')}\n`;
const json = (recordOf) => table('', (event) => JSON.stringify(recordOf(event)));
const CLEAN = table('cat,dog,label', (e) => `${e.cat},${e.dog},${e.label}`);
const NUMBERED = table('0,1,label', (e) => `${e.cat},${e.dog},${bit(e.label)}`);
const UNLABELLED = table('cat,dog', (e) => `${e.cat},${e.dog}`);

const headed = (pattern) => CLEAN.replace(/cat|dog/, pattern).replace(/dog(?=,label)/, pattern);
const swapped = (header, labelOf) => table(header, (e) => `${e.dog},${e.cat},${labelOf(e.label)}`);
const withLabels = { labels: table('label', (e) => e.label) };
const classes = ['cat', 'dog'];

describe('as clean', () => {
  test.each([
    ...[
      'y_pred_proba_$&',
      '$&_queue_pred_proba',
      '.pred_$&',
      'P($&)',
      'Scored Probabilities for Class "$&"',
      '"Scored Probabilities for Class ""$&"""',
      'out.$&.v2',
    ].flatMap((pattern) => [
      [pattern, headed(pattern), {}],
      [`${pattern} with --classes`, headed(pattern), { classes }],
      [`${pattern} with --labels`, headed(pattern).replace(/,\w+$/gm, ''), withLabels],
    ]),
    ['headings against --classes', swapped('.pred_dog,.pred_cat,label', String), { classes }],
    ['a header that is a comment', `# ${CLEAN}`, {}],
    ["NumPy's header and spaces", ['txt', `# ${CLEAN.replaceAll(',', ' ')}`], {}],
    [
      'a header one cell short',
      table('"cat"\t"dog"\t"label"', (e) => `"${e.row + 1}"\t${e.cat}\t${e.dog}\t"${e.label}"`),
      {},
    ],
    [
      "R's default of spaces",
      table('"cat" "dog" "label"', (e) => `"${e.row + 1}" ${e.cat} ${e.dog} "${e.label}"`),
      {},
    ],
    ['no header, with --classes', UNLABELLED.slice(8), { classes, labels: table('', (e) => e.label) }],
    [
      'features that are fractions',
      table('a,b,Score_cat,Score_dog,label', (e) => `${random()},${random()},${e.cat},${e.dog},${e.label}`),
      {},
    ],
    [
      'a guess beside a label that is the truth',
      table('cat,dog,choice,label', (e) => `${e.cat},${e.dog},${e.guess},${e.label}`),
      {},
    ],
    [
      'labels with a heading of their own',
      table('id,cat,dog', (e) => `${e.id},${e.cat},${e.dog}`),
      { labelColumn: 'target', labels: table('id,target', (e) => `${e.id},${e.label}`) },
    ],
    [
      'JSON labels with a name of their own',
      UNLABELLED,
      { labelColumn: 'target', labels: ['jsonl', json(({ id, label }) => ({ id, target: label }))] },
    ],
    ['flat JSON', ['jsonl', json(({ id, cat, dog, label }) => ({ id, cat, dog, label }))], {}],
    [
      'flat JSON in one array',
      ['json', JSON.stringify(EVENTS.map(({ cat, dog, label }) => ({ cat, dog, label })))],
      {},
    ],
    [
      'one JSON array',
      [
        'json',
        JSON.stringify(
          EVENTS.map(({ id, cat, dog, label }) => ({ id, probs: { cat, dog }, label, note: '"},[' })),
          null,
          1,
        ),
      ],
      {},
    ],
    [
      'numbers as text',
      ['jsonl', json(({ id, cat, dog, label }) => ({ id, probs: { cat: `${cat}`, dog: `${dog}` }, label }))],
      {},
    ],
  ])('%s', async (_, file, options) => {
    expect(await replayed(file, options)).toEqual({
      ...(await replayed(CLEAN)),
      labelled: 500,
      refusals: [],
    });
  });

  test.each([
    ['tidymodels', swapped('.pred_1,.pred_0,label', bit), {}],
    ['a suffix', swapped('1_probability,0_probability,label', bit), {}],
    ["R's names", swapped('X1,X0,label', bit), {}],
    ['NumPy text in a cell', table('probs,label', (e) => `[${e.cat} ${e.dog}],${bit(e.label)}`), {}],
    [
      'np.savetxt',
      ['txt', table('', (e) => `${e.cat.toExponential(18)} ${e.dog.toExponential(18)}`)],
      { labels: ['txt', table('', (e) => bit(e.label).toExponential(18))] },
    ],
    ['no header', UNLABELLED.slice(8), { labels: table('', (e) => bit(e.label)) }],
  ])('numbered: %s', async (_, file, options) => {
    expect(await replayed(file, options)).toEqual({
      ...(await replayed(NUMBERED)),
      labelled: 500,
      refusals: [],
    });
  });
});

test.each([{}, { classes: [...'abcdefghijkl'] }])(
  'numbered headings sorted as text, with %j',
  async (options) => {
    const numbers = Array.from({ length: 12 }, (_, number) => number);
    const fileOf = (order, prefix) =>
      table(
        `${order.map((number) => prefix + number)},label`,
        (e) =>
          `${order.map((number) => (number === e.row % 12 ? e.cat : number === (e.row + 1) % 12 ? e.dog : 0))},${(e.row + bit(e.label)) % 12}`,
      );
    expect(await replayed(fileOf(numbers.toSorted(), 'prediction_score_'), options)).toEqual(
      await replayed(fileOf(numbers, ''), options),
    );
  },
);

test('what all classes share stays where the labels have it too', async () => {
  const { answers, unlisted } = await replayed(CLEAN.replace(/cat|dog/g, 'pet_$&_score'));
  expect([answers[0], unlisted]).toEqual([expect.stringContaining('pet_cat_score'), 0]);
});

const PYCARET = table('target,Label,Score_cat,Score_dog', (e) => `${e.label},${e.guess},${e.cat},${e.dog}`);
const BINARY = table(
  'age,income,y_pred_proba,y_true',
  (e) => `${20 + e.row},${e.row % 2},${e.dog},${bit(e.label)}`,
);
const FROM_ONE = (header) => table(header, (e) => `${e.cat},${e.dog},${bit(e.label) + 1}`);

test.each([
  ['a guess beside the truth', PYCARET, {}, /ambiguous: "target".*"Label"/],
  [
    'the same in JSON',
    ['jsonl', json((e) => ({ probs: { cat: e.cat, dog: e.dog }, label: e.guess, truth: e.label }))],
    {},
    'ambiguous',
  ],
  ['one probability among other numbers', BINARY, {}, '--probs-column y_pred_proba'],
  [
    'a shuffled index on the labels',
    table(',cat,dog', (e) => `${e.row},${e.cat},${e.dog}`),
    { labels: table(',label', (e) => `${(e.row * 7 + 512) % 997},${e.label}`) },
    'by position',
  ],
  [
    'JSON encoded twice',
    ['jsonl', json(({ id, cat, dog, label }) => JSON.stringify({ id, probs: { cat, dog }, label }))],
    {},
    'encoded twice',
  ],
  [
    'a list under another name',
    ['jsonl', json((e) => ({ id: e.id, scores: [e.cat, e.dog], label: bit(e.label) }))],
    {},
    'no prediction',
  ],
  [
    'the chance of the first class',
    table('prob_0,label', (e) => `${e.cat},${bit(e.label)}`),
    { scale: 'binary' },
    '--classes 1,0',
  ],
  [
    'logits',
    table('cat,dog,label', (e) => `${Math.log(e.cat) + 1},${Math.log(e.dog) + 1},${e.label}`),
    {},
    '--scale logits',
  ],
  [
    'percentages',
    table('cat,dog,label', (e) => `${e.cat * 100},${e.dog * 100},${e.label}`),
    {},
    '--scale percentages',
  ],
  ['labels from 1', FROM_ONE('p0,p1,label'), {}, /off by one.*--classes 1,2$/],
  [
    'labels from 1, in JSON',
    ['jsonl', json((e) => ({ probs: [e.cat, e.dog], label: bit(e.label) + 1 }))],
    {},
    'off by one',
  ],
  [
    'labels from 1, in a second file',
    UNLABELLED.slice(8),
    { labels: table('', (e) => bit(e.label) + 1) },
    'off by one',
  ],
  ['columns from 1', NUMBERED.replace('0,1', '1,2'), {}, /off by one.*--classes 0,1$/],
])('%s is refused, and the first advice mends it', async (_, file, options, cause) => {
  const message = await refusalOf(file, options);
  expect(message).toMatch(cause);
  const { coverage } = await replayed(CLEAN);
  expect(await replayed(file, { ...options, ...firstAdvice(message) })).toMatchObject({
    labelled: 500,
    coverage: expect.closeTo(coverage, 2),
    unlisted: 0,
    refusals: [],
  });
});

test('beside a file of labels, only that file counts', async () => {
  const labels = table(
    'id,label',
    (e) => `${e.id},${e.label}`,
    EVENTS.filter(({ row }) => row % 10 === 0),
  );
  const expected = await replayed(UNLABELLED, { labels });
  expect(expected.labelled).toBe(50);
  expect(await replayed(PYCARET, { labels })).toEqual(expected);
  const records = json(({ id, cat, dog, guess }) => ({ id, probs: { cat, dog }, label: guess }));
  expect(await replayed(['jsonl', records], { labels })).toEqual(expected);
});

test.each(
  [
    table('cat,dog,label', (e) => `${e.cat},${e.dog},${e.guess}`),
    table('cat,dog,label', (e) => `${e.cat},${e.dog},${e.dog > 0.2 ? 'dog' : 'cat'}`),
    ['jsonl', json((e) => ({ probs: [e.cat, e.dog], label: bit(e.guess) }))],
  ].map((file) => [file]),
)('a guess alone is refused until a flag confirms it: %#', async (file) => {
  const message = await refusalOf(file);
  expect(message).toContain("the model's own guess");
  expect(await replayed(file, firstAdvice(message))).toMatchObject({ labelled: 500 });
});

test.each([
  ['one row of a guess', 'target,Label,Score_cat,Score_dog\ndog,cat,0.6,0.4\n', {}, '--label-column target'],
  [
    "the guessed class's score",
    'y,prediction_label,prediction_score\n0,0,0.95\n',
    { scale: 'binary' },
    'not the chance of one fixed class',
  ],
  [
    'the same, with no guess beside it',
    table('label,score', (e) => `${bit(e.label)},${Math.max(e.cat, e.dog)}`),
    { scale: 'binary' },
    'one fixed class',
  ],
  [
    'labels that name no class',
    CLEAN.replace('cat,dog', 'left,right'),
    {},
    /no label names a class.*--classes/,
  ],
  [
    'labels by name for columns without names',
    ['jsonl', json((e) => ({ probs: [e.cat, e.dog], label: e.row ? 0 : 'cat' }))],
    {},
    '--classes',
  ],
  ["pandas' columns", ['json', '{"cat":{"0":0.7},"dog":{"0":0.3}}'], {}, 'orient="records"'],
  ...Object.entries({
    columns: '{"cat":{"0":0.7,"1":0.4},"dog":{"0":0.3,"1":0.6},"label":{"0":"cat","1":"dog"}}',
    index: '{"0":{"cat":0.7,"dog":0.3,"label":"cat"},"1":{"cat":0.4,"dog":0.6,"label":"dog"}}',
    split: '{"columns":["cat","dog"],"index":[0,1],"data":[[0.7,0.3],[0.4,0.6]]}',
    table: '{"schema":{"fields":[{"name":"cat"},{"name":"dog"}]},"data":[{"cat":0.7,"dog":0.3}]}',
    values: '[[0.7,0.3],[0.4,0.6]]',
  }).flatMap(([orient, text]) => {
    const advice = new RegExp(`orient="${orient}"\\).*orient="records"`);
    return [
      [`orient="${orient}"`, ['json', text], {}, advice],
      [`orient="${orient}" for labels`, UNLABELLED, { labels: ['json', text] }, advice],
      ...(orient === 'values'
        ? []
        : [
            [`orient="${orient}", indented`, ['json', JSON.stringify(JSON.parse(text), null, 2)], {}, advice],
          ]),
    ];
  }),
  ...[{}, { probsColumn: 'probs' }].map((options) => [
    'a column of whole rows, by columns',
    ['json', '{"id":{"0":"a"},"probs":{"0":[0.7,0.3]},"label":{"0":1}}'],
    options,
    'orient="columns"',
  ]),
  [
    'rows by an index of names',
    ['json', '{"a":{"probs":[0.7,0.3],"label":0},"b":{"probs":[0.4,0.6],"label":1}}'],
    {},
    /orient="index"\).*reset_index/,
  ],
  ['a Series of labels', UNLABELLED, { labels: ['json', '{"0":"cat","1":"dog"}'] }, /Series.*to_frame/],
  ['an empty file', '', {}, 'no prediction'],
  ['a header alone', 'id,cat,dog\n', {}, 'no prediction'],
  ['an empty array', ['json', '[]'], {}, 'no prediction'],
  ['labels alone', 'id,label\na,cat\n', {}, 'no prediction'],
  ['an empty file of labels', CLEAN, { labels: '\n' }, 'no label'],
  ['an array that is cut short', ['json', '[{"id":1,"probs":[1,0]},'], {}, 'cut short'],
  [
    'a gzip bomb',
    ['jsonl.gz', Buffer.concat(Array(2000).fill(gzipSync(Buffer.alloc(2 ** 22, 'x'))))],
    {},
    'limit of 500 times',
  ],
])('%s is refused', async (_, file, options, cause) => {
  expect(await refusalOf(file, options)).toMatch(cause);
});

test.each(['251.2,248.8,', '251.2,248.8,Total'])(
  'the totals row %s is refused for its sum alone',
  async (totals) => {
    expect(await replayed(`${CLEAN}${totals}\n`)).toEqual({
      ...(await replayed(CLEAN)),
      refusals: ['the probabilities sum to 500, not 1'],
    });
  },
);

test("a model's own classes pick its columns", async () => {
  const options = { classes: ['a', 'b'], models: { v2: { classes: ['c', 'a', 'b'] } } };
  const path = pathOf('model,a,b,c\nv1,0.75,0.25,\nv2,0.5,0.125,0.375\n');
  const { value } = await readInputs(path, { ...optionsOf(), ...options }, { warn: () => {} }).next();
  expect(value.records.map(({ probs }) => probs)).toEqual([
    [0.75, 0.25],
    [0.375, 0.5, 0.125],
  ]);
});

test('text inside quotes stays as it is', async () => {
  const { answers } = await replayed('id, "cat",dog\n"he said, ""no""",0.7, "0.3"\n');
  expect(answers).toEqual(['he said, "no": cat,dog']);
});

test.skipIf(lacksStreams)('a model that is truly near perfect is not taken for a guess', async () => {
  const batches = readInputs(streamPath('occupancy'), optionsOf(), { warn: () => {} });
  expect((await batches.next()).value.records.length).toBeGreaterThan(0);
  await batches.return(undefined);
});

test('an empty input is only a warning where the run has a warm start to save', async () => {
  const { status, stderr } = await runCli(['replay', '-', '--calibration', pathOf(CLEAN)]);
  expect([status, stderr]).toEqual([0, expect.stringContaining('Warning: stdin holds no prediction')]);
});

test.concurrent.each([
  [['replay', '/dev/null'], 'holds no prediction'],
  [['replay', '-'], 'holds no prediction'],
  [['run', '--time-from', 'value.at'], "unknown option '--time-from'"],
  [
    ['run', '--brokers', '127.0.0.1:1', '--label-column', 'y'],
    '--label-column has no effect without --calibration',
  ],
  [['replay', '-', '--packed'], "unknown option '--packed'"],
  [['replay', 'a.csv', '--label-from', 'value.y'], '--label-from has no effect on a table'],
  [['demo', '--app-id', 'x'], '--app-id has no effect without --brokers'],
])('%j exits with 2', async (args, cause) => {
  expect(await runCli(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
});

describe('the labels are checked against the columns', () => {
  test.each([
    ['numbers that count the classes in another order', swapped('dog,cat,label', bit), '--classes cat,dog'],
    [
      'a guess beside a truth of numbers, in a short file',
      table(
        'Survived,flag,Label,Score_0,Score_1',
        (e) => [bit(e.label), e.row % 2, bit(e.guess), e.cat, e.dog],
        EVENTS.slice(0, 60),
      ),
      '--label-column Survived',
    ],
    [
      "a feature's one-hot columns beside a binary model's one",
      table('sex_f,sex_m,score,label', (e) => [e.row % 2, 1 - (e.row % 2), e.dog, bit(e.label)]),
      '--scale binary',
    ],
    [
      "Spark's JSON, which has no ids",
      ['jsonl', json((e) => ({ label: bit(e.label), probability: { type: 1, values: [e.cat, e.dog] } }))],
      '--probs-from value.probability',
    ],
  ])('%s', async (_, file, advice) => {
    const message = await refusalOf(file);
    expect(message).toContain(advice);
    const { labelled, coverage, refusals } = await replayed(file, firstAdvice(message));
    const clean = await replayed(
      NUMBERED.split('\n')
        .slice(0, labelled + 1)
        .join('\n'),
    );
    expect(labelled).toBeGreaterThanOrEqual(60);
    expect({ coverage, refusals }).toEqual({ coverage: clean.coverage, refusals: [] });
  });

  test('so are numbers in a file of labels', async () => {
    const labels = table('label', (e) => 1 - bit(e.label));
    expect(await refusalOf(UNLABELLED, { labels })).toContain('--classes dog,cat');
  });

  test("labels from 0 are places among R's V1 and V2", async () => {
    const { coverage } = await replayed(NUMBERED);
    expect(await replayed(NUMBERED.replace('0,1', 'V1,V2'))).toMatchObject({
      coverage,
      labelled: 500,
      unlisted: 0,
    });
  });

  test('scores that are sorted in each row are read with their own names', async () => {
    const sorted = (e) => (e.cat > e.dog ? ['cat', 'dog'] : ['dog', 'cat']);
    const file = [
      'jsonl',
      json((e) => ({
        id: e.id,
        labels: sorted(e),
        scores: sorted(e).map((name) => e[name]),
        label: e.label,
      })),
    ];
    expect(await replayed(file)).toEqual(await replayed(CLEAN));
  });

  test('numbers in the order of the columns pass', async () => {
    expect(await replayed(table('cat,dog,label', (e) => [e.cat, e.dog, bit(e.label)]))).toEqual(
      await replayed(CLEAN),
    );
  });

  test("R's dots in headings stand for the labels' own characters", async () => {
    const clean = CLEAN.replaceAll('dog', 'so-so dog');
    expect(await replayed(clean.replace('so-so dog', 'so.so.dog'))).toEqual(await replayed(clean));
  });

  test('a column of classes names each whole row', async () => {
    const rowOf = (e) =>
      e.row % 2 ? `"[${e.cat},${e.dog}]","['cat', 'dog']"` : `"[${e.dog},${e.cat}]","['dog', 'cat']"`;
    const file = table('probs,classes,label', (e) => `${rowOf(e)},${e.label}`);
    expect(await replayed(file)).toEqual(await replayed(CLEAN));
  });

  test("without a header, a label that equals its column's number does not make its row the header", async () => {
    const file = table('', (e) => [bit(e.label), e.cat, e.dog]);
    const { labelled, answers } = await replayed(file, { labelColumn: '0' });
    expect({ labelled, answers }).toEqual({ labelled: 500, answers: (await replayed(NUMBERED)).answers });
  });

  test.each([
    ['pandas', ',target', 0],
    ['R', '"","x"', 1],
  ])('one column of labels beside the index of %s', async (_, header, first) => {
    const labels = table(header, (e) => `${e.row + first},${e.label}`);
    const advice = firstAdvice(
      (await refusalOf(UNLABELLED, { labels })).replace(/.*one of (".*") with (\S+)/, '$2 $1'),
    );
    expect(await replayed(UNLABELLED, { labels, ...advice })).toEqual(await replayed(CLEAN));
  });
});

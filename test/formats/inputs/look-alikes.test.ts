import seedrandom from 'seedrandom';
import { describe, expect, test } from 'vitest';
import { timeMsIn } from '../../../src/records/read-fields.js';
import { jsonLines, runCli } from '../../support/cli.js';
import { checked, firstAdvice, pathOf, refusalOf, replayed } from './support.js';

const NAMES = ['refund', 'delivery', 'account'];
const START_MS = Date.UTC(2026, 2, 1, 18);
const random = seedrandom('look-alikes');

/** An honest model of three classes. `ranks` are its columns, likeliest first. */
const EVENTS = Array.from({ length: 600 }, (_, row) => {
  const weights = NAMES.map(() => Math.exp(5 * random()));
  const probs = weights.map((weight) => Number((weight / (weights[0] + weights[1] + weights[2])).toFixed(9)));
  const draw = random();
  const truth = draw < probs[0] ? 0 : draw < probs[0] + probs[1] ? 1 : 2;
  const ranks = [0, 1, 2].sort((a, b) => probs[b] - probs[a]);
  return {
    row,
    id: `row-${row + 1}`,
    probs,
    byName: Object.fromEntries(NAMES.map((name, column) => [name, probs[column]])),
    truth,
    label: NAMES[truth],
    hot: NAMES.map((_, column) => Number(column === truth)),
    ranks,
    names: ranks.map((column) => NAMES[column]),
    sorted: ranks.map((column) => probs[column]),
  };
});

const table = (header, rowOf) => `${[...(header ? [header] : []), ...EVENTS.map(rowOf)].join('\n')}\n`;
const json = (recordOf) => ['jsonl', table('', (event) => JSON.stringify(recordOf(event)))];
const pairs = (e) => e.names.flatMap((name, rank) => [name, e.sorted[rank]]);

const CLEAN = table(`${NAMES},label`, (e) => [e.probs, e.label]);
const NUMBERED = table('0,1,2,label', (e) => [e.probs, e.truth]);
const PREDICTIONS = table(`id,${NAMES}`, (e) => [e.id, e.probs]);
const LABELS = table('id,label', (e) => [e.id, e.label]);
const TIMM = table('filename,index_0,index_1,index_2,prob_0,prob_1,prob_2', (e) => [e.id, e.ranks, e.sorted]);
const task = (e, annotations) => ({ id: e.row + 7, data: { id: e.id }, annotations });
const annotation = (choice, was_cancelled = false) => ({
  was_cancelled,
  result: [{ value: { choices: [choice] } }],
});

async function expectAs(clean, file, options = {}) {
  expect(await replayed(file, options)).toEqual({ ...(await replayed(clean)), refusals: [] });
  expect(await checked(file, options)).toMatchObject({ isSound: true });
}

describe('ranks', () => {
  test.each([
    [
      'numbers and names',
      table('index_0,index_1,index_2,label_0,label_1,label_2,prob_0,prob_1,prob_2,label', (e) => [
        e.ranks,
        e.names,
        e.sorted,
        e.label,
      ]),
      {},
    ],
    ['numbered families', TIMM, { labels: LABELS, classes: NAMES }],
    [
      'pairs side by side',
      table('top1_class,top1_prob,top2_class,top2_prob,top3_class,top3_prob,label', (e) => [
        pairs(e),
        e.label,
      ]),
      {},
    ],
    [
      'pairs among features',
      table('age,label_1,score_1,label_2,score_2,label_3,score_3,cost,label', (e) => [
        e.row,
        pairs(e),
        random(),
        e.label,
      ]),
      {},
    ],
    [
      'two printed lists',
      table('index,prob,label', (e) => [`[${e.ranks.join(' ')}]`, `[${e.sorted.join(' ')}]`, e.label]),
      { classes: NAMES },
    ],
    [
      'two lists in JSON',
      json((e) => ({ index: e.ranks, prob: e.sorted, label: e.truth })),
      { classes: NAMES },
    ],
    [
      'a list beside probs',
      json((e) => ({ id: e.id, indices: e.ranks, probs: e.sorted, label: e.label })),
      { classes: NAMES },
    ],
    ['a list headed labels', json((e) => ({ labels: e.names, scores: e.sorted })), { labels: LABELS }],
    [
      "fastText's lines",
      [
        'txt',
        table('', (e) =>
          pairs(e)
            .join(' ')
            .replace(/[a-z]{2,}/g, '__label__$&'),
        ),
      ],
      { labels: ['txt', table('', (e) => `__label__${e.label}`)] },
    ],
  ])('%s are read as clean', (_, file, options) => expectAs(CLEAN, file, options));

  test('numbered classes need no names, and a column that both files share holds the ids', () =>
    expectAs(NUMBERED, TIMM, {
      labels: table('filename,label', (e) => [EVENTS[599 - e.row].id, EVENTS[599 - e.row].truth]),
    }));

  test('numbers beside labels by name are refused, and --classes mends that', async () => {
    expect(await refusalOf(TIMM, { labels: LABELS })).toMatch(/no label names a class.*--classes/);
  });

  test('rows in descending order are refused, or warned of where no label can tell', async () => {
    expect(await refusalOf(table('prob_0,prob_1,prob_2,label', (e) => [e.sorted, e.truth]))).toContain(
      'look like ranks',
    );
    expect((await checked(json((e) => ({ id: e.id, probs: e.sorted })))).text).toContain('look like ranks');
  });

  test('a model whose classes are ever rarer is not taken for ranks, whatever is beside it', async () => {
    const rowOf = (e) => [e.sorted, e.ranks.indexOf(e.truth)];
    const file = table('x_0,x_1,x_2,prob_0,prob_1,prob_2,label', (e) => [
      20 + e.row,
      900 + e.row,
      2000,
      rowOf(e),
    ]);
    await expectAs(table('0,1,2,label', rowOf), file);
  });
});

describe('labels as they are exported', () => {
  const kaggle = (rowOf) => table(`image_id,${NAMES}`, (e) => [e.id, rowOf(e)]);
  const beside = (header, hotOf = (e) => e.hot) => table(header, (e) => [e.probs, hotOf(e)]);
  const headed = (pattern) => NAMES.map((name) => pattern.replace('$', name));

  test.each([
    ['one-hot in a second file', kaggle((e) => e.probs), { labels: kaggle((e) => e.hot) }],
    [
      'the same with --classes',
      kaggle((e) => e.probs),
      { labels: kaggle((e) => e.hot), classes: NAMES.toReversed() },
    ],
    [
      "pandas' dummies and a flag",
      PREDICTIONS,
      {
        labels: table(`id,${headed('label_$')},is_test`, (e) => [
          e.id,
          e.hot.map((bit) => (bit ? 'True' : 'False')),
          e.row % 2,
        ]),
      },
    ],
    [
      'one-hot in JSON',
      PREDICTIONS,
      { labels: json((e) => ({ id: e.id, refund: e.hot[0], delivery: e.hot[1], account: e.hot[2] })) },
    ],
    ['one-hot beside the probabilities', beside(`${headed('p_$')},${NAMES}`), {}],
    ['the same, where --classes names the flags', beside(`${headed('p_$')},${NAMES}`), { classes: NAMES }],
    ['the same, merged by pandas', beside(`${headed('$_x')},${headed('$_y')}`), {}],
    ['the same, under the same headings', beside(`${NAMES},${NAMES}`), {}],
    ['a one-hot list in a cell', beside(`${NAMES},label`, (e) => `[${e.hot.join(' ')}]`), {}],
    ['a one-hot list', PREDICTIONS, { labels: json((e) => ({ id: e.id, label: e.hot })) }],
    ['a list of one in a cell', beside(`${NAMES},label`, (e) => `['${e.label}']`), {}],
    ['a list of one', PREDICTIONS, { labels: json((e) => ({ id: e.id, label: [e.label] })) }],
    [
      "Label Studio's export",
      PREDICTIONS,
      {
        labelPreset: 'label-studio',
        labels: [
          'json',
          JSON.stringify(
            [
              ...EVENTS.map((e) =>
                task(e, [annotation('x', true), annotation(e.label), annotation(e.label)]),
              ),
              task({ row: 0, id: 'z' }, []),
            ],
            null,
            2,
          ),
        ],
      },
    ],
  ])('%s', (_, file, options) => expectAs(CLEAN, file, options));

  test('a bad cell of one-hot labels costs only its row, and a missing column is noticed', async () => {
    const labels = table(`id,${NAMES}`, (e) => [e.id, e.hot]);
    expect(
      await replayed(PREDICTIONS, {
        labels: `${labels.replace(/row-1,\d/, 'row-1,#REF!')}Total,200,200,200\n`,
      }),
    ).toMatchObject({
      labelled: 599,
      refusals: [expect.stringContaining('#REF!'), expect.stringContaining('200')],
    });
    expect((await checked(PREDICTIONS, { labels: labels.replace(/,\w+$/gm, '') })).text).toContain(
      'no label names the class "account"',
    );
    expect((await checked(PREDICTIONS, { labels })).text).not.toContain('no label names');
  });

  test("a feature's dummies are no labels", async () => {
    expect(await replayed(beside(`${headed('p_$')},day_a,day_b,day_c`))).toMatchObject({
      labelled: 0,
      refusals: [],
    });
  });

  const some = (e, label, none) => (e.row % 7 === 0 ? none : label);
  test.each([
    ['-1 in a table', table(`${NAMES},label`, (e) => [e.probs, some(e, e.truth, '-1.0')]), {}],
    ['-1 in JSON', json((e) => ({ probs: e.byName, label: some(e, e.label, -1) })), {}],
    ['-1 in a second file', PREDICTIONS, { labels: table('id,label', (e) => [e.id, some(e, e.truth, -1)]) }],
    ['an empty list', PREDICTIONS, { labels: json((e) => ({ id: e.id, label: some(e, [e.label], []) })) }],
    [
      'a row of zeros',
      PREDICTIONS,
      { labels: table(`id,${NAMES}`, (e) => [e.id, some(e, e.hot, [0, 0, 0])]) },
    ],
  ])('%s is no label', (_, file, options) =>
    expectAs(
      table(`${NAMES},label`, (e) => [e.probs, some(e, e.label, '')]),
      file,
      options,
    ),
  );

  test('-1 is a label where a class has that name, and is not dropped where it may be one', async () => {
    const { coverage } = await replayed(CLEAN);
    expect(await replayed(table('-1,0,1,label', (e) => [e.probs, e.truth - 1]))).toMatchObject({
      labelled: 600,
      coverage,
    });
    for (const file of [
      json((e) => ({ probs: e.probs, label: e.truth - 1 })),
      json((e) => ({ probs: [e.probs[0], 1 - e.probs[0]], label: e.truth ? 1 : -1 })),
    ])
      expect(await replayed(file, firstAdvice(await refusalOf(file)))).toMatchObject({
        labelled: 600,
        unlisted: 0,
      });
  });

  test('a label that follows -1 counts, and -1 withdraws one', async () => {
    const lines = [-1, 0, -1, 1].flatMap((label, at) =>
      [
        { id: 1, probs: [0.6, 0.4] },
        { id: 1, label },
      ].slice(Math.min(at, 1)),
    );
    const labelledAfter = async (count) =>
      (
        await replayed(
          [
            'jsonl',
            lines
              .slice(0, count)
              .map((line) => JSON.stringify(line))
              .join('\n'),
          ],
          { classes: ['a', 'b'] },
        )
      ).labelled;
    expect(await Promise.all([2, 3, 4, 5].map(labelledAfter))).toEqual([0, 1, 0, 1]);
  });
});

describe('labels that belong to other events', () => {
  const FROM_ZERO = table(`id,${NAMES}`, (e) => [e.row, e.probs]);
  const WRONG_ID = table('id,ticket,label', (e) => [
    e.row + 1,
    (e.row * 7 + 417) % 600,
    EVENTS[(e.row * 7 + 417) % 600].label,
  ]);

  test('a join on the wrong id fails the check, with no order of columns made up', async () => {
    expect(await checked(FROM_ZERO, { labels: WRONG_ID })).toEqual({
      isSound: false,
      text: expect.stringMatching(/no better than chance.*wrong id/),
    });
    expect(await checked(FROM_ZERO, { labels: WRONG_ID, labelIdColumn: 'ticket' })).toMatchObject({
      isSound: true,
    });
  });

  test.concurrent.each([
    ['replay', 0, 'stderr'],
    ['tune', 0, 'stderr'],
    ['check', 1, 'stdout'],
  ])('%s says so', async (command, status, stream) => {
    const result = await runCli([command, pathOf(FROM_ZERO), '--labels', pathOf(WRONG_ID)]);
    expect(result).toMatchObject({
      status,
      [stream]: expect.stringMatching(/no better than chance.*wrong id/),
    });
  });

  test('so does a warm start', async () => {
    const heldOut = pathOf(table(`${NAMES},label`, (e) => [e.probs, EVENTS[599 - e.row].label]));
    expect((await runCli(['replay', pathOf(CLEAN), '--calibration', heldOut])).stderr).toContain(
      `${heldOut}: The predictions fit their labels no better`,
    );
  });

  test.each([
    ['by name', (e) => e.label, { classes: NAMES }],
    ['by number', (e) => e.truth, {}],
  ])('swapped columns, with labels %s, get an order that works', async (_, labelOf, options) => {
    const file = json((e) => ({ probs: [e.probs[1], e.probs[2], e.probs[0]], label: labelOf(e) }));
    const { text, isSound } = await checked(file, options);
    expect([isSound, text]).toEqual([false, expect.stringContaining('no better than chance')]);
    await expectAs(options.classes ? CLEAN : NUMBERED, file, firstAdvice(text));
  });

  test('wrong headings get their order, and no flag, as none would mend them', async () => {
    const { text } = await checked(CLEAN.replace('refund,delivery', 'delivery,refund'));
    expect(text).toContain('"delivery" holds "refund", "refund" holds "delivery"');
    expect(text).not.toContain('--classes');
  });
});

test("the refusal of an evaluation harness's samples names the path that reads them", async () => {
  const file = json((e) => ({
    doc_id: e.row,
    target: e.truth,
    filtered_resps: e.probs.map((p) => [`${Math.log(p) - 1}`, false]),
    acc: 1,
  }));
  const advice = firstAdvice(await refusalOf(file));
  expect(advice).toEqual({ probsFrom: 'value.filtered_resps[*][0]', scale: 'logits' });
  const { answers, coverage } = await replayed(NUMBERED);
  expect(await replayed(file, { ...advice, labelFrom: 'value.target' })).toMatchObject({ answers, coverage });
});

test('replay quotes an unlisted label, in its alert and in its totals', async () => {
  const file = table(`${NAMES},label`, (e) => [e.probs, e.row % 5 ? e.label : 'other']);
  expect((await runCli(['replay', pathOf(file)])).stderr).toMatch(
    /unreachable.*such as "other".*\n.*120 labels .*"other"/,
  );
});

describe('times', () => {
  const DAY_MS = 86_400_000;
  const timed = (spell, spellLabel = spell) => [
    table(`id,${NAMES},time`, (e) => [e.id, e.probs, spell(START_MS + e.row * 600_000)]),
    {
      labels: table('id,label,time', (e) => [
        e.id,
        e.label,
        spellLabel(START_MS + e.row * 600_000 + DAY_MS / 6),
      ]),
    },
  ];
  const local = (timeMs) => new Date(timeMs).toISOString().slice(0, 19).replace('T', ' ');

  test.each([
    ['seconds', (ms) => ms / 1000, undefined],
    ['day numbers', (ms) => ms / DAY_MS + 25_569, undefined],
    ['seconds', String, (ms) => ms / 1000],
    ['microseconds', (ms) => `${ms}000`, undefined],
    ['nanoseconds', String, (ms) => `${ms}000000`],
  ])('%s are refused by name, and the advice reads the rest', async (unit, spell, spellLabel) => {
    const [file, options] = timed(spell, spellLabel);
    const message = await refusalOf(file, options);
    expect(message).toContain(unit);
    await expectAs(CLEAN, file, { ...options, ...firstAdvice(message) });
  });

  test('dates with the year first are read', async () => {
    expect(await replayed(...timed((ms) => local(ms).replaceAll('-', '/')))).toEqual(
      await replayed(...timed(String)),
    );
    const spellings = [
      '2026/3/1 18:00',
      '2026.03.01 18:00:00 UTC',
      '2026-03-01 20:00:00,000+02',
      '2026-03-01T13:00-0500',
    ];
    expect(spellings.map(timeMsIn)).toEqual(spellings.map(() => START_MS));
    expect(['01/03/2026', '2026/13/01', '2026/03/01 6:00 PM'].map(timeMsIn)).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });

  test('a file gives the same sets in every time zone', async () => {
    const [file, { labels }] = timed(local, String);
    const { answers } = await replayed(...timed(String));
    const { stdout } = await runCli(['replay', pathOf(file), '--labels', pathOf(labels)], {
      env: { TZ: 'Asia/Tokyo' },
    });
    expect(jsonLines(stdout).map(({ id, set }) => `${id}: ${set}`)).toEqual(answers);
  });
});

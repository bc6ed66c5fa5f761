import { describe, expect, it } from 'vitest';
import { createDecoder } from '../../../src/formats/decoder.js';
import { taggedRows } from '../../tasks/multi-label/support.js';
import { checked, replayed } from '../inputs/support.js';
import { message, optionsOf } from '../support.js';

const task = 'multi-label';
const NAMES = ['joy', 'fear', 'mild anger', 'love'];
const rows = taggedRows(120, { width: 4 }).map((row) => ({
  ...row,
  probs: row.probs.map((p) => Math.min(0.999, Math.max(0.001, p))),
  tags: row.label.map((tag) => NAMES[tag]),
  flags: NAMES.map((_, tag) => Number(row.label.includes(tag))),
}));
const csv = (headings, cellsOf) => [headings.join(), ...rows.map((row) => cellsOf(row).join())].join('\n');
const jsonl = (recordOf) => ['jsonl', rows.map((row) => JSON.stringify(recordOf(row))).join('\n')];
const headed = (prefix, suffix = '') => NAMES.map((name) => prefix + name + suffix);
const python = (tags) => `"[${tags.map((tag) => `'${tag}'`).join(', ')}]"`;
const logit = (p) => Math.log(p / (1 - p));
const bare = csv(['id', ...NAMES], ({ id, probs }) => [id, ...probs]);

const expected = await replayed(
  jsonl(({ id, probs, tags }) => ({ id, probs, label: tags })),
  { task, classes: NAMES },
);

describe('files of tags', () => {
  it('are read whole in their own format', () => {
    expect(expected).toMatchObject({ labelled: 120, refusals: [], unlisted: 0 });
    expect(new Set(expected.answers.map((answer) => answer.split(',').length)).size).toBeGreaterThan(2);
  });

  it.each([
    [
      'a Python list',
      csv(['id', ...NAMES, 'label'], ({ id, probs, tags }) => [id, ...probs, python(tags)]),
      {},
    ],
    [
      'bars, beside a feature',
      csv(['id', 'length', ...headed('prob_'), 'tags'], ({ id, probs, tags }) => [
        id,
        0.25,
        ...probs,
        tags.join('|') || '[]',
      ]),
      {},
    ],
    [
      'a database array',
      csv(['id', ...NAMES, 'labels'], ({ id, probs, tags }) => [
        id,
        ...probs,
        `"{${tags.map((tag) => `""${tag}""`)}}"`,
      ]),
      {},
    ],
    [
      'a list of flags',
      csv(['id', ...NAMES, 'y_true'], ({ id, probs, flags }) => [id, ...probs, `[${flags.join('. ')}.]`]),
      {},
    ],
    [
      'flag columns',
      csv(['id', ...NAMES, ...headed('', '_score')], ({ id, probs, flags }) => [id, ...flags, ...probs]),
      {},
    ],
    [
      'flag columns beside guesses',
      csv(['id', ...headed('p_'), ...headed('pred_'), ...headed('true_')], ({ id, probs, flags }) => [
        id,
        ...probs,
        ...probs.map(Math.round),
        ...flags.map((flag) => (flag ? 'True' : 'False')),
      ]),
      { classes: NAMES },
    ],
    ['a second file of flags', bare, { labels: csv(['id', ...NAMES], ({ id, flags }) => [id, ...flags]) }],
    ['a second file of lists', bare, { labels: csv(['id', 'label'], ({ id, tags }) => [id, python(tags)]) }],
    [
      'whole rows',
      csv(['id', 'probs', 'label'], ({ id, probs, label }) => [id, `"[${probs}]"`, `"[${label}]"`]),
      { classes: NAMES },
    ],
    [
      'logits',
      csv(['id', ...NAMES, 'label'], ({ id, probs, tags }) => [id, ...probs.map(logit), python(tags)]),
      { scale: 'logits' },
    ],
    [
      'scores in the millions',
      jsonl(({ id, probs, tags }) => ({ id, probs: probs.map((p) => 1e6 * logit(p)), label: tags })),
      { scale: 'scores', classes: NAMES },
    ],
    [
      'flat JSON',
      jsonl(({ id, probs, tags }) => ({
        id,
        ...Object.fromEntries(NAMES.map((name, at) => [name, probs[at]])),
        label: tags,
      })),
      {},
    ],
    [
      'paths',
      jsonl(({ id, probs, tags }) => ({ id, out: probs, truth: tags })),
      { probsFrom: 'value.out', labelFrom: 'value.truth', classes: NAMES },
    ],
  ])('give the same with %s', async (_, file, options) => {
    expect(await replayed(file, { task, ...options })).toEqual(expected);
    expect(await checked(file, { task, ...options })).toMatchObject({ isSound: true });
  });

  it('are refused if a tag lacks its column of flags', async () => {
    const headings = [...headed('p_'), ...headed('true_').slice(1)];
    const file = csv(headings, ({ probs, flags }) => [...probs, ...flags.slice(1)]);
    await expect(replayed(file, { task })).rejects.toThrow('not each of the 4 tags');
  });

  it('name the scale that other numbers need, and the task that a classifier lacks', async () => {
    const file = (convert) =>
      csv(['id', ...NAMES, 'label'], ({ id, probs, tags }) => [id, ...probs.map(convert), python(tags)]);
    await expect(replayed(file(logit), { task })).rejects.toThrow('--scale logits');
    await expect(replayed(file(Number))).rejects.toThrow('--task multi-label');
  });
});

it("reads each model's logits as its task needs", () => {
  const decoder = createDecoder({ ...optionsOf({ scale: 'logits' }), models: { tagger: { task } } });
  const probsOf = (model) =>
    decoder.decode(message({ id: 1, model, probs: [0, 0, 0, 0] }), 'predictions')[0].probs;
  expect([probsOf('tagger')[0], probsOf('other')[0]]).toEqual([0.5, 0.25]);
});

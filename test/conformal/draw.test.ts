import seedrandom from 'seedrandom';
import { describe, expect, it } from 'vitest';
import { Draw, hashId } from '../../src/conformal/draw.js';

const COUNT = 40_000;
const random = seedrandom('uuids');
const UUIDS = Array.from({ length: COUNT }, () =>
  'xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx'.replace(/x/g, () => Math.floor(random() * 16).toString(16)),
);

const EVENTS = {
  'sequential ids': (draw, i) => draw.forId(hashId(`${i}`)),
  'prefixed ids': (draw, i) => draw.forId(hashId(`ticket-${String(i).padStart(8, '0')}`)),
  'ids with a fixed ending': (draw, i) => draw.forId(hashId(`${i}@eu-west`)),
  timestamps: (draw, i) => draw.forId(hashId(`${1_700_000_000_000 + i * 1000}`)),
  UUIDs: (draw, i) => draw.forId(hashId(UUIDS[i])),
  counters: (draw, i) => draw.forCount(i),
  'counters past 2^32': (draw, i) => draw.forCount(2 ** 32 - COUNT / 2 + i),
};

/** How many standard deviations Pearson's statistic lies from its mean, for values spread over 400 cells. */
function unevenness(cells) {
  const counts = new Array(400).fill(0);
  for (const cell of cells) counts[cell]++;
  const expected = cells.length / 400;
  const statistic = counts.reduce((total, count) => total + (count - expected) ** 2 / expected, 0);
  return Math.abs(statistic - 399) / Math.sqrt(2 * 399);
}

const pairCells = (xs, ys) => ys.map((y, i) => Math.floor(xs[i] * 20) * 20 + Math.floor(y * 20));

describe.each(Object.entries(EVENTS))('draws for %s', (_, drawFor) => {
  const drawsOf = (seed, purpose) => {
    const draw = new Draw(seed, purpose);
    return Array.from({ length: COUNT }, (_, i) => drawFor(draw, i));
  };
  const draws = drawsOf('coverset', 'u');

  it('are uniform, strictly between 0 and 1', () => {
    expect(draws.every((u) => u > 0 && u < 1)).toBe(true);
    expect(unevenness(draws.map((u) => Math.floor(u * 400)))).toBeLessThan(4);
  });

  it('do not depend on those of nearby events', () => {
    for (const lag of [1, 2, 10, 256]) expect(unevenness(pairCells(draws, draws.slice(lag)))).toBeLessThan(4);
  });

  it('are independent across purposes and seeds', () => {
    expect(unevenness(pairCells(draws, drawsOf('coverset', 'audit')))).toBeLessThan(4);
    expect(unevenness(pairCells(drawsOf(1, 'u'), drawsOf(2, 'u')))).toBeLessThan(4);
  });

  it('repeat for the same seed', () => {
    expect(drawsOf('coverset', 'u')).toEqual(draws);
  });
});

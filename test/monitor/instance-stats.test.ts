import { expect, it } from 'vitest';
import { InstanceStats } from '../../src/monitor/instance-stats.js';

const sets = (count) =>
  Array.from({ length: count }, (_, i) => ({ id: `${i}`, model: 'm', set: [i], status: 'calibrated' }));

it('gives the rate of the last seconds, and zero once the stream stops', () => {
  let nowMs = 0;
  const stats = new InstanceStats(() => nowMs);
  for (; nowMs < 20_000; nowMs += 100) stats.answered(sets(30), []);
  expect(stats.read()).toMatchObject({ answered: 6000, setsPerSecond: 300 });
  nowMs += 6000;
  expect(stats.read().setsPerSecond).toBe(0);
});

it('weighs latency by sets, not by batches', () => {
  let nowMs = 0;
  const stats = new InstanceStats(() => nowMs);
  for (; nowMs < 20_000; nowMs += 1000) {
    stats.answered(sets(2000), Array(2000).fill(80));
    for (let i = 0; i < 200; i++) stats.answered(sets(1), [1]);
  }
  expect(stats.read().latencyMs.p50).toBeGreaterThan(70);
});

it('keeps only the latest sets and refusals, newest first', () => {
  const stats = new InstanceStats();
  stats.answered(sets(100), []);
  for (let i = 0; i < 100; i++) stats.refused({ reason: 'not JSON', source: `labels[0]@${i}` });
  const { recentSets, recentRefusals, refused } = stats.read();
  expect(recentSets.map(({ id }) => id)).toEqual(['99', '98', '97', '96', '95', '94', '93', '92']);
  expect([refused, recentRefusals.length, recentRefusals[0].source]).toEqual([100, 8, 'labels[0]@99']);
});

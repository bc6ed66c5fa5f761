import { describe, expect, it } from 'vitest';
import { CoverageDetector } from '../../../src/conformal/detectors/coverage.js';
import { DriftDetector } from '../../../src/conformal/detectors/drift.js';
import { randomFor } from '../../support/rows.js';
import { mean, median } from '../../support/simulate.js';

/** How many steps each of 300 fresh detectors takes to its alarm. `start` returns one's step. */
function runLengths(start, most = 20_000) {
  return Array.from({ length: 300 }, (_, run) => {
    const step = start(randomFor(run));
    let steps = 1;
    while (!step(steps) && steps < most) steps++;
    return steps;
  });
}

describe('DriftDetector', () => {
  const scoreKinds = {
    continuous: (random) => random(),
    'two values': (random) => Number(random() < 0.4),
    'often infinite': (random) => (random() < 0.3 ? Infinity : random()),
  };

  it.each(Object.keys(scoreKinds))('keeps to its rate of false alarms on %s scores', (kind) => {
    const lengths = runLengths((random) => {
      const detector = new DriftDetector(2000);
      return () => detector.observe(scoreKinds[kind](random), random());
    });
    expect(mean(lengths)).toBeGreaterThan(2000);
    expect(mean(lengths)).toBeLessThan(8000);
  });

  it('finds a top tenth that has doubled within 400 scores', () => {
    const lengths = runLengths((random) => {
      const detector = new DriftDetector(3e6);
      for (let at = 0; at < 3000; at++) detector.observe(random(), random());
      return () => detector.observe(random() < 1 / 9 ? 0.9 + 0.1 * random() : random(), random());
    });
    expect(median(lengths)).toBeLessThan(400);
  });
});

describe('CoverageDetector', () => {
  const lengthsAt = (missRate, labelsPerAlarm, calibrationCount, most) =>
    runLengths((random) => {
      const detector = new CoverageDetector(0.1, labelsPerAlarm);
      return () => detector.observe(random() < missRate, 1, calibrationCount);
    }, most);

  it('keeps to its rate of false alarms at the target', () => {
    expect(mean(lengthsAt(0.1, 2000, 1e9))).toBeGreaterThan(2000);
  });

  it('finds 80% coverage within 600 labels', () => {
    expect(median(lengthsAt(0.2, 3e6, 2000))).toBeLessThan(600);
  });

  it('allows for the luck of a small window', () => {
    expect(Math.min(...lengthsAt(0.2, 3e6, 20, 5000))).toBe(5000);
  });
});

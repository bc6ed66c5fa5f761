import { expect, test } from 'vitest';
import { readOutcomeMessage, sealJoinReports } from '../../src/kafka/topics/messages/outcome-batch.js';
import { emptyTally, trafficOf } from '../../src/records/tally.js';

test("one model's large round fits a topic of the default size, and only its last report ticks", () => {
  const tally = emptyTally();
  const events = Array.from({ length: 300_003 }, (_, at) => 2 ** 40 + at);
  const groups = Array.from({ length: 70_001 }, (_, at) => `group-${at}`.padEnd(100));
  Object.assign(trafficOf(tally, 'm'), { predictions: 100_001, sightings: { events, groups } });
  tally.counters.labels = 7;
  const messages = sealJoinReports({ partition: 1, joinOffset: 9, tally, watermarkMs: 5, rescoredFor: 3 });
  const reports = [];
  for (const message of messages) {
    expect(message.length).toBeLessThan(1_000_000);
    readOutcomeMessage(message, { report: (report) => reports.push(report) });
  }
  const sum = (read) => reports.reduce((total, { tally }) => total + read(tally), 0);
  const parts = reports.map(({ tally }) => tally.models.get('m').sightings);
  expect(parts.flatMap((part) => part.events)).toEqual(events);
  expect(parts.flatMap((part) => part.groups.map((group, at) => `${part.events[3 * at]} ${group}`))).toEqual(
    groups.map((group, at) => `${events[3 * at]} ${group}`),
  );
  expect(sum(({ models }) => models.get('m').predictions)).toBe(100_001);
  expect(sum(({ counters }) => counters.labels)).toBe(7);
  expect(reports.filter(({ watermarkMs, rescoredFor }) => watermarkMs || rescoredFor)).toEqual([
    reports.at(-1),
  ]);
});

import { styleText } from 'node:util';
import type { BriefSummary } from '../../../calibrate/summarize.js';
import { bounds, count, percent, size } from '../../../monitor/page/format.js';
import { printable } from '../../../printable.js';
import type { Alert } from '../../../records/alert.js';
import type { Answer } from '../../../records/records.js';
import { supportedCoverage } from '../../../records/summary.js';
import { DRIFT_AT_EVENT, LABEL_DELAY_EVENTS, type Scan, type TrafficOptions } from './traffic.js';

const ROWS_PER_SECOND = 2;
const FEWEST_ROWS = 20;
const ROWS_PER_HEADING = 30;

const DIGITS = {
  opening:
    'A classifier reads handwritten digits, and Coverset turns its probabilities into prediction sets.',
  drift: "the mail room's scanner leaves a streak",
  heading: '    scan  coverage  mean size  verdict    true digit  prediction set',
  events: 'scans',
  answers: 'sets',
  size: 'set size',
};

const DELIVERIES: typeof DIGITS = {
  opening:
    'A model predicts how long simulated deliveries take, and Coverset gives each an interval, in minutes.',
  drift: 'roadworks hold up deliveries in the centre',
  heading: '   order  coverage      width  verdict    minutes     interval',
  events: 'orders',
  answers: 'intervals',
  size: 'width',
};

type Style = Parameters<typeof styleText>[0];

/** Tells the demo's story on stdout: a sample of the sets, the live coverage and the alerts. */
export class Narrator {
  private readonly eventsPerRow: number;
  private readonly story: typeof DIGITS;
  private rows = 0;
  private readonly toldAlerts = new Set<string>();

  constructor(
    { events = Infinity, rate, task }: TrafficOptions,
    private readonly url: string,
    private readonly summary: () => BriefSummary | undefined,
  ) {
    this.story = task === 'regression' ? DELIVERIES : DIGITS;
    this.eventsPerRow = Math.ceil(Math.min(rate / ROWS_PER_SECOND, events / FEWEST_ROWS));
    // Those of an earlier run on the same topics are no news.
    for (const { id, endedAtLabel } of summary()?.alerts ?? []) {
      if (endedAtLabel !== undefined) this.toldAlerts.add(`${id} began`).add(`${id} ended`);
    }
    say(this.story.opening);
    say(
      `Each label comes ${count(LABEL_DELAY_EVENTS)} ${this.story.events} late. Coverage is over the last 1,000 labels.`,
    );
  }

  /** Whether `tell` has anything to say of this scan. */
  isNotable({ number }: Scan): boolean {
    return number === DRIFT_AT_EVENT + 1 || (number - 1) % this.eventsPerRow === 0;
  }

  tell({ number, truth }: Scan, answer: Answer): void {
    const summary = this.summary();
    this.tellAlerts(summary?.alerts ?? []);
    if (number === DRIFT_AT_EVENT + 1) {
      say(`\nDrift: from here on ${this.story.drift}. Nobody tells Coverset.\n`, 'cyan');
    }
    if (this.rows++ % ROWS_PER_HEADING === 0) {
      say(`\nDashboard: ${this.url}\n`, 'bold');
      say(this.story.heading, 'dim');
    }
    const { recent, verdict = 'warming' } = summary?.models.find((each) => each.model === answer.model) ?? {};
    const [isCovered, shown] = judged(answer, truth.label);
    const cells = [
      count(number).padStart(8),
      percent(supportedCoverage(recent ?? null)).padStart(8),
      size(recent?.meanSetSize).padStart(9),
      verdict.padEnd(9),
      `${isCovered ? '✓' : '✗'} ${truth.label}`.padEnd(10),
      shown,
    ];
    say(cells.join('  '));
  }

  conclude(): void {
    const summary = this.summary();
    if (!summary) return;
    const { alerts, alpha, coverage, labelled, meanSetSize, predictions } = summary;
    this.tellAlerts(alerts);
    say(
      `\n${count(predictions)} ${this.story.answers}, ${count(labelled)} labelled. Coverage ${percent(coverage)} against a target of ` +
        `${percent(1 - alpha)}. Mean ${this.story.size} ${size(meanSetSize)}.`,
      'bold',
    );
  }

  private tellAlerts(alerts: Alert[]): void {
    const once = (key: string, text: string, style: Style): void => {
      if (!this.toldAlerts.has(key)) say(`\n${printable(text)}\n`, style);
      this.toldAlerts.add(key);
    };
    for (const { id, kind, message, atLabel, endedAtLabel } of alerts) {
      once(`${id} began`, `Alert (${kind}) at label ${count(atLabel)}: ${message}`, 'yellow');
      if (endedAtLabel === undefined) continue;
      once(`${id} ended`, `The ${kind} alert ended at label ${count(endedAtLabel)}.`, 'green');
    }
  }
}

/** Whether the answer holds the label, and the answer as text. */
function judged(answer: Answer, label: string | number): [boolean, string] {
  if ('interval' in answer) {
    const [low, high] = answer.interval;
    return [
      Number(label) >= (low ?? -Infinity) && Number(label) <= (high ?? Infinity),
      bounds(answer.interval),
    ];
  }
  const { set } = answer;
  const members =
    set.length > 5 ? `${set.slice(0, 3).join(', ')} and ${set.length - 3} more` : set.join(', ');
  return [set.includes(label), `{${members}}`];
}

/** `styleText` leaves the text plain unless stdout is a terminal that wants colour. */
function say(text: string, style?: Style): void {
  process.stdout.write(`${style ? styleText(style, text) : text}\n`);
}

/** Judges a run from the topics, as kcat reads them, and the HTTP replies. It runs none of Coverset's code. */

import type { Summary } from '../../../src/calibrate/summarize.js';
import type { Alert } from '../../../src/records/alert.js';
import { atMost, type Check, equal } from '../support/checks.js';
import { readCommitted } from '../support/kcat.js';
import type { Deployment } from '../support/rig.js';
import type { HttpTraffic } from './http-traffic.js';
import { ROUTES, routeOf } from './routes.js';

/** Each thing that is due counts up, and each that is found counts down. */
class Balance {
  private readonly owed = new Map<string, number>();

  add(key: string, count: number) {
    this.owed.set(key, (this.owed.get(key) ?? 0) + count);
  }

  checks(what: string): Check[] {
    const total = (sign: number) =>
      [...this.owed.values()].reduce((sum, owed) => sum + Math.max(0, sign * owed), 0);
    return [equal(`${what} lost`, total(1), 0), equal(`${what} repeated`, total(-1), 0)];
  }
}

export async function readInput(
  { address, topics }: Deployment,
  http: HttpTraffic,
  isDropped = (_id: unknown) => false,
) {
  const input = {
    sets: new Balance(),
    deadLetters: new Balance(),
    predictions: http.returned.size,
    malformed: 0,
    corrections: 0,
    retractions: 0,
  };
  const labels = new Map<string, number | number[]>(http.labels);
  for (const id of http.returned.keys()) input.sets.add(id, 1);
  for (const topic of [topics.predictions, topics.labels]) {
    await readCommitted(address, topic, '%p/%o\t%s', (line) => {
      const [place, value] = line.split('\t');
      const { id, probs, prediction, label, retract } = value.endsWith('}') ? JSON.parse(value) : {};
      if (isDropped(id)) return;
      if (prediction !== undefined || probs?.every((each) => each >= 0 && each <= 1)) {
        input.predictions++;
        input.sets.add(id, 1);
      } else if (typeof label === 'number' || Array.isArray(label)) {
        input.corrections += Number(labels.has(id));
        labels.set(id, label);
      } else if (retract) {
        input.retractions++;
        labels.delete(id);
      } else {
        input.malformed++;
        input.deadLetters.add(`${topic}/${place} ${value}`, 1);
      }
    });
  }
  return { ...input, labels, http };
}

export async function checkAlerts({ address, appId }: Deployment, alerts: Alert[]) {
  const balance = new Balance();
  const keyOf = ({ id, kind, model, atLabel }: Alert, endedAtLabel?: number) =>
    [id, kind, model, atLabel, endedAtLabel].join();
  for (const alert of alerts) {
    balance.add(keyOf(alert), 1);
    if (alert.endedAtLabel !== undefined) balance.add(keyOf(alert, alert.endedAtLabel), 1);
  }
  await readCommitted(address, `${appId}-alerts`, '%s', (line) => {
    const alert = JSON.parse(line);
    balance.add(keyOf(alert, alert.endedAtLabel), -1);
  });
  return [
    { name: 'alerts raised', found: alerts.length, holds: alerts.length > 0 },
    ...balance.checks('alerts'),
  ];
}

/** Each set that came through Kafka is on its route's topic, to the byte, and no window was ever lost. */
export async function checkRoutes(
  { address, appId, topics }: Deployment,
  http: HttpTraffic,
): Promise<Check[]> {
  const balances = Object.fromEntries(ROUTES.map((route) => [route, new Balance()]));
  const calibrated = new Set<string>();
  let [warmedAgain, notEnriched] = [0, 0];
  await readCommitted(address, topics.sets, '%p\t%s', (line) => {
    const [partition, value] = line.split('\t');
    const set = JSON.parse(value);
    if (http.returned.has(set.id)) return;
    balances[routeOf(set)]?.add(value, 1);
    notEnriched += Number(set.passed?.tier !== `tier of ${set.id}`);
    const writer = `${partition} ${set.model}`;
    warmedAgain += Number(set.status === 'warming' && calibrated.has(writer));
    if (set.status === 'calibrated') calibrated.add(writer);
  });
  const checks = [
    equal('sets without the field that was added', notEnriched, 0),
    equal('sets that were warming again', warmedAgain, 0),
    {
      name: 'partitions and models that became calibrated',
      found: calibrated.size,
      holds: calibrated.size > 0,
    },
  ];
  for (const route of ROUTES) {
    let found = 0;
    await readCommitted(address, `${appId}-${route}`, '%s', (value) => {
      found++;
      balances[route].add(value, -1);
    });
    checks.push(
      { name: `messages on ${route}`, found, holds: found > 0 },
      ...balances[route].checks(`messages on ${route}`),
    );
  }
  return checks;
}

export async function checkOutput(
  { address, appId, topics }: Deployment,
  input: Awaited<ReturnType<typeof readInput>>,
  summaries: Summary[],
): Promise<Check[]> {
  let joined = 0;
  const byModel = new Map<string, { joined: number; judged: number; covered: number }>();
  let asReturned = 0;
  const { returned, retries, labelsResent } = input.http;
  await readCommitted(address, topics.sets, '%s', (line) => {
    const { id, model, set, interval } = JSON.parse(line);
    const holds = (truth: number) =>
      set?.includes(truth) ?? (truth >= (interval[0] ?? -Infinity) && truth <= (interval[1] ?? Infinity));
    const own = byModel.get(model) ?? { joined: 0, judged: 0, covered: 0 };
    byModel.set(model, own);
    input.sets.add(id, -1);
    asReturned += Number(returned.has(id) && returned.get(id) === JSON.stringify(JSON.parse(line)));
    joined += Number(input.labels.has(id));
    const truths = [input.labels.get(id) ?? []].flat();
    own.joined += Number(input.labels.has(id));
    own.judged += Number(truths.length > 0);
    own.covered += truths.filter(holds).length / (truths.length || 1);
  });
  await readCommitted(address, `${appId}-dead-letters`, '%s\t%h', (line) => {
    const place = ['topic', 'partition', 'offset'].map((name) => line.match(`coverset-${name}=([^,]*)`)?.[1]);
    input.deadLetters.add(`${place.join('/')} ${line.split('\t')[0]}`, -1);
  });

  const [{ predictions, labelled, refused, coverage, counters }] = summaries;
  // The overall figure weighs each model by its traffic, of which retractions have left a little unlabelled.
  const counted = summaries[0].models.map(({ model, total }) => {
    const { joined, judged, covered } = byModel.get(model);
    const traffic = Math.round((total.predictions * judged) / joined);
    return { model, shown: total.coverage, truth: covered / judged, traffic };
  });
  const overall =
    counted.reduce((sum, { truth, traffic }) => sum + truth * traffic, 0) /
    counted.reduce((sum, { traffic }) => sum + traffic, 0);
  const views = summaries.map(({ models, alerts, counters, coverage }) => {
    const thresholds = models.map(({ model, threshold, plainThreshold }) => [
      model,
      threshold,
      plainThreshold,
    ]);
    return JSON.stringify([thresholds, alerts, counters, coverage]);
  });
  return [
    ...input.sets.checks('sets'),
    ...input.deadLetters.checks('dead letters'),
    equal('predictions counted', predictions, input.predictions),
    equal('records refused', refused, input.malformed),
    equal('labels joined', labelled, joined),
    equal('labels corrected', counters.correctedLabels, input.corrections),
    equal('labels retracted', counters.retractedLabels, input.retractions),
    {
      name: 'corrections and retractions sent',
      found: input.corrections + input.retractions,
      holds: input.corrections > 0 && input.retractions > 0,
    },
    { name: 'HTTP requests that were retried', found: retries, holds: retries > 0 && returned.size > 0 },
    equal('sets returned over HTTP that are on the topic unchanged', asReturned, returned.size),
    equal('repeated predictions seen by the join', counters.repeatedPredictions, 0),
    atMost(
      'repeated labels seen by the join, of those that clients sent again',
      counters.repeatedLabels,
      labelsResent,
    ),
    equal('labels still waiting', counters.waitingLabels, 0),
    equal('predictions still waiting', counters.waitingPredictions, input.predictions - joined),
    ...[...counted, { model: 'all models', shown: coverage, truth: overall }].map(({ model, shown, truth }) =>
      atMost(`gap between the coverage of ${model} and kcat's ${truth}`, Math.abs(shown - truth), 1e-12),
    ),
    equal('models without a threshold', summaries[0].models.filter(({ threshold }) => !threshold).length, 0),
    equal(`distinct thresholds, alerts and counters on ${views.length} instances`, new Set(views).size, 1),
  ];
}

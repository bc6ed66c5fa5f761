/** `npm run test:soak [-- MINUTES]`: steady traffic with a short horizon, beside stalled readers and an idle service. */
import { setTimeout as sleep } from 'node:timers/promises';
import { generateEvents, labelOf, makeEvents, predictionOf } from '../support/traffic.js';
import { stallFeed, stallReplay, stallSubscriber } from './soak/stalled-readers.js';
import { atMost, conclude, equal, say } from './support/checks.js';
import { type Deployment, Rig } from './support/rig.js';
import { cpuSeconds, folderMb, rssAnonMb } from './support/usage.js';
import { waitFor, waitForCount } from './support/waiting.js';

const SECONDS = Number(process.argv[2] ?? 10) * 60;
const EVENTS_PER_SECOND = 3200;
const SENDS_PER_SECOND = 4;
const SAMPLE_INTERVAL_MS = 3000;
const TRIMMED_TOPICS = ['join', 'waiting', 'outcomes', 'snapshots'];
/** The last 30% of the run is held against the same span before its middle. Steady growth would give 2. */
const MOST_GROWTH = { memory: 1.1, storage: 1.4 };
/** A horizon, or two snapshots, and the wait between trims, with room for a busy machine. */
const LONGEST_HISTORY_SECONDS = 90;
const IDLE_PERCENT = 2;

/** Of every four predictions two are labelled, one is not, and one has its label go astray. */
async function produceSteadily(deployment: Deployment, signal: AbortSignal) {
  const [predictions, labels] = [deployment.produce('predictions'), deployment.produce('labels')];
  const source = generateEvents(Infinity, { classes: 10 });
  const startMs = performance.now();
  for (let send = 0; send < SECONDS * SENDS_PER_SECOND; send++) {
    await sleep(Math.max(0, startMs + (send * 1000) / SENDS_PER_SECOND - performance.now()), 0, { signal });
    const events = Array.from({ length: EVENTS_PER_SECOND / SENDS_PER_SECOND }, () => source.next().value);
    await predictions.send(events.map((event) => JSON.stringify(predictionOf(event))));
    const labelled = events.filter((_, i) => i % 4 > 0);
    await labels.send(
      labelled.map(({ id, label }, i) => JSON.stringify({ id: i % 3 ? id : `${id}?`, label })),
    );
  }
  await Promise.all([predictions.end(), labels.end()]);
}

/** A service with default settings, which has had traffic and now has none. */
async function startIdleService(rig: Rig) {
  const deployment = await rig.deploy('idle', { predictions: 4, labels: 4 });
  const events = makeEvents(5000);
  for (const [name, recordOf] of [['predictions', predictionOf] as const, ['labels', labelOf] as const]) {
    const producer = deployment.produce(name);
    await producer.send(events.map((event) => JSON.stringify(recordOf(event))));
    await producer.end();
  }
  const instance = deployment.launch('disk');
  await waitForCount(async () => (await instance.summary())?.labelled, events.length);
  await instance.ready();
  return instance;
}

/** The age of a topic's oldest message. Counts of messages would say less, as their sizes vary with the load. */
async function oldestSeconds({ client }: Rig, topic: string) {
  const reader = await client.openReader();
  const starts = (await client.offsetRanges(topic)).map(({ partition, low }) => ({
    topic,
    partition,
    offset: low,
  }));
  const fetched = await reader.fetch(starts, { maxWaitMs: 0, maxBytesPerPartition: 2 * 1024 * 1024 });
  await reader.close();
  const nowMs = Date.now();
  return Math.max(0, ...fetched.map(({ messages }) => (nowMs - (messages[0]?.timeMs ?? nowMs)) / 1000));
}

/** Memory rises and falls with the collector, so its medians are compared. Storage is judged at its peaks. */
function checkGrowth(kind: keyof typeof MOST_GROWTH, name: string, samples: number[]) {
  const [early, late] = [0.2, 0.7].map((from) => {
    const span = samples.slice(from * samples.length, (from + 0.3) * samples.length).sort((a, b) => a - b);
    return kind === 'memory' ? span[span.length >> 1] : span.at(-1);
  });
  return atMost(
    `growth of ${name}, from ${early.toFixed(0)} to ${late.toFixed(0)}`,
    late / early,
    MOST_GROWTH[kind],
  );
}

/** A topic in which no message was ever seen proves nothing, and fails. */
function checkAge(name: string, samples: number[]) {
  const oldest = Math.max(...samples);
  return atMost(name, oldest > 0 ? oldest : Number.NaN, LONGEST_HISTORY_SECONDS);
}

await conclude(() =>
  Rig.run(async (rig) => {
    const idle = await startIdleService(rig);
    const deployment = await rig.deploy('soak', { predictions: 4, labels: 4 });
    const service = deployment.launch('disk', ['--label-horizon', '20s']);
    await service.ready();
    const traffic = produceSteadily(deployment, rig.signal);
    await stallFeed(await service.connected());
    const subscriber = await stallSubscriber(rig, deployment);
    const replay = stallReplay(rig);

    const gauge = (kind: keyof typeof MOST_GROWTH | 'age', name: string, read) => ({
      kind,
      name,
      read,
      samples: [],
    });
    const gauges = [
      gauge('memory', "the service's MB", () => rssAnonMb(service.child.pid)),
      gauge('memory', "the stalled subscriber's MB", () => rssAnonMb(subscriber.pid)),
      gauge('memory', "the stalled replay's MB", () => rssAnonMb(replay.child.pid)),
      gauge('storage', 'lines taken by the stalled replay', () => replay.linesTaken),
      gauge('storage', "the disk cache's MB", () => folderMb(deployment.stateDir('disk'))),
      ...TRIMMED_TOPICS.map((name) =>
        gauge('age', `seconds of history in the ${name} topic`, () => oldestSeconds(rig, `soak-${name}`)),
      ),
    ];
    const idleStart = { cpuSeconds: cpuSeconds(idle.child.pid), seconds: process.uptime() };
    for (let sample = 1; process.uptime() - idleStart.seconds < SECONDS - 10; sample++) {
      await sleep(SAMPLE_INTERVAL_MS, 0, { signal: rig.signal });
      for (const { read, samples } of gauges) samples.push(await read());
      if (sample % 10 === 0) say(gauges.map(({ samples }) => samples.at(-1).toFixed(0).padStart(7)).join(''));
      if (sample === 1) say(`Columns: ${gauges.map(({ name }) => name).join('; ')}`);
    }
    const idleShare =
      (cpuSeconds(idle.child.pid) - idleStart.cpuSeconds) / (process.uptime() - idleStart.seconds);
    await traffic;

    const sent = SECONDS * EVENTS_PER_SECOND;
    await waitFor(async () => {
      const { predictions, counters } = await service.summary();
      return predictions === sent && counters.waitingPredictions + counters.waitingLabels === 0;
    }, 60_000);
    const { predictions, labelled, counters } = await service.summary();
    await Promise.all([service.terminate(), idle.terminate()]);
    return [
      ...gauges.map(({ kind, name, samples }) =>
        kind === 'age' ? checkAge(name, samples) : checkGrowth(kind, name, samples),
      ),
      atMost('percent of a core used by the idle service', idleShare * 100, IDLE_PERCENT),
      equal('predictions', predictions, sent),
      equal('labels joined', labelled, sent / 2),
      equal('predictions expired', counters.expiredPredictions, sent / 2),
      equal('labels expired', counters.expiredLabels, sent / 4),
    ];
  }),
);

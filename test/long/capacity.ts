/** `npm run test:capacity [-- COUNT]`: ten million predictions wait in one instance, and then all join. */
import { generateEvents } from '../support/traffic.js';
import { atMost, conclude, equal, say } from './support/checks.js';
import type { Instance } from './support/instance.js';
import { type Deployment, Rig } from './support/rig.js';
import { folderMb, rssAnonMb } from './support/usage.js';
import { waitFor, waitForCount } from './support/waiting.js';

const COUNT = Number(process.argv[2] ?? 10_000_000);
const MEMORY_LIMIT_MB = 1000;
const JOIN_PARTITIONS = 4;
const LINES_PER_SEND = 5000;
/** A prime, so that stepping by it visits every event once, and no label lies near its neighbours on the disk. */
const LABEL_STRIDE = 6_180_341;

const rows = [...generateEvents(4096, { classes: 10 })].map(({ probs, label }) => ({
  probs: JSON.stringify(probs),
  label,
}));

/** Looks random, but can be made again, and no two are alike: each step of the mixing can be undone. */
function idOf(index: number) {
  let state = index;
  let hex = '';
  for (let word = 0; word < 4; word++) {
    state = Math.imul(state ^ (state >>> 16), 0x85ebca6b) + 0x9e3779b9;
    state = Math.imul(state ^ (state >>> 13), 0xc2b2ae35);
    hex += (state >>> 0).toString(16).padStart(8, '0');
  }
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

async function produce(deployment: Deployment, name: 'predictions' | 'labels') {
  const lineAt = (place: number) => {
    const index = name === 'labels' ? (place * LABEL_STRIDE) % COUNT : place;
    const { probs, label } = rows[index % rows.length];
    return `{"id":"${idOf(index)}",${name === 'labels' ? `"label":${label}` : `"probs":${probs}`}}`;
  };
  const producer = deployment.produce(name);
  for (let start = 0; start < COUNT; start += LINES_PER_SEND) {
    const length = Math.min(LINES_PER_SEND, COUNT - start);
    await producer.send(Array.from({ length }, (_, i) => lineAt(start + i)));
  }
  await producer.end();
}

/** Runs one phase, and returns a check on the most memory that the instance held in it. */
async function measure(name: string, instance: Instance, phase: () => Promise<unknown>) {
  const startMs = performance.now();
  let peakMb = 0;
  const sample = () => {
    peakMb = Math.max(peakMb, rssAnonMb(instance.child.pid));
  };
  const timer = setInterval(sample, 50);
  instance.child.once('exit', () => clearInterval(timer));
  await phase();
  clearInterval(timer);
  sample();
  const timed = `${name} (${((performance.now() - startMs) / 1000).toFixed(1)} s)`;
  say(timed);
  return atMost(`${timed}, peak RssAnon in MB`, peakMb, MEMORY_LIMIT_MB);
}

/** From the start of the process until every join partition is back. */
async function restart(deployment: Deployment, how: 'warm' | 'cold') {
  if (how === 'cold') deployment.wipe('disk');
  const instance = deployment.launch('disk');
  const recovered = () => instance.logs.filter(({ warm }) => warm === (how === 'warm'));
  const memory = await measure(`${how} recovery`, instance, () =>
    waitFor(() => recovered().length === JOIN_PARTITIONS, 600_000, 50),
  );
  say(`It read ${recovered().reduce((sum, { bytesRead }) => sum + bytesRead, 0)} bytes of the recovery log`);
  await instance.ready();
  return {
    instance,
    checks: [memory, equal(`partitions recovered ${how}`, recovered().length, JOIN_PARTITIONS)],
  };
}

await conclude(() =>
  Rig.run(async (rig) => {
    const deployment = await rig.deploy('capacity', { predictions: 4, labels: 4 });
    await produce(deployment, 'predictions');
    const first = deployment.launch('disk');
    const waiting = async () => (await first.summary())?.counters.waitingPredictions;
    const filling = await measure('answering', first, () => waitForCount(waiting, COUNT));
    const waited = equal('predictions waiting', await waiting(), COUNT);
    say(`The disk cache holds ${folderMb(deployment.stateDir('disk')).toFixed(0)} MB`);
    await first.terminate();

    const warm = await restart(deployment, 'warm');
    await warm.instance.terminate();
    const cold = await restart(deployment, 'cold');
    const { instance } = cold;
    const joined = async () => (await instance.summary())?.labelled;
    const joining = await measure('joining', instance, () =>
      Promise.all([produce(deployment, 'labels'), waitForCount(joined, COUNT)]),
    );
    const { predictions, labelled, counters } = await instance.summary();
    await instance.terminate();
    return [
      ...[waited, filling, ...warm.checks, ...cold.checks, joining],
      equal('predictions counted', predictions, COUNT),
      equal('labels joined', labelled, COUNT),
      equal('still waiting', counters.waitingPredictions + counters.waitingLabels, 0),
    ];
  }),
);

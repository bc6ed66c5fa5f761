import { generateEvents } from '../../support/traffic.js';
import type { Check } from '../support/checks.js';
import type { Rig } from '../support/rig.js';
import { folderMb } from '../support/usage.js';
import { waitForCount } from '../support/waiting.js';
import { underCaps } from './caps.js';
import { inChunks, times } from './inputs.js';

const TOLERANCE = 0.25;
const SCORES_FOR_A_THRESHOLD = 9;
const ID_LENGTH = 36;

/** As docs/operations.md states them, in bytes. */
const MEMORY = { base: 350e6, id: 45, score: 200, model: 300_000, window: 8000, sparseWindow: 1000 };
const diskBytesPerId = (classes: number, isLabelled: boolean) =>
  100 + ID_LENGTH + 8 * classes + (isLabelled ? 100 + 2 * ID_LENGTH : 0);

export interface Workload {
  name: string;
  events: number;
  classes: number;
  isLabelled: boolean;
  models?: number;
  /** Of each model. */
  groups?: number;
  window?: number;
}

export const WORKLOADS: Workload[] = [
  { name: 'waiting predictions', events: 1e6, classes: 10, isLabelled: false },
  { name: 'wide rows', events: 1e5, classes: 200, isLabelled: true },
  { name: 'a large window', events: 1e6, classes: 3, isLabelled: true, window: 1e6 },
  { name: 'many models', events: 5e5, classes: 3, isLabelled: true, models: 1000 },
  { name: 'nearly empty windows', events: 4e5, classes: 3, isLabelled: true, models: 100, groups: 2000 },
  { name: 'many calibrated windows', events: 6e5, classes: 3, isLabelled: true, models: 5, groups: 10_000 },
];

/** One instance works off a backlog, which is when it needs the most memory. */
export async function checkSizing(rig: Rig, appId: string, workload: Workload): Promise<Check[]> {
  const { name, events, classes, isLabelled, models = 1, groups = 0, window = 2000 } = workload;
  const deployment = await rig.deploy(appId, { predictions: 4, labels: 1 });
  const rows = [...generateEvents(4093, { classes })].map(({ probs, label }) =>
    JSON.stringify({ probs, ...(isLabelled && { label }) }).slice(1),
  );
  const lineAt = (index) => {
    const group = groups ? `"group":"group-${Math.floor(index / models) % groups}",` : '';
    return `{"id":"${String(index).padStart(ID_LENGTH, 'e')}","model":"model-${index % models}",${group}${rows[index % rows.length]}`;
  };
  const producer = deployment.produce('predictions');
  for (const lines of inChunks(times(events, lineAt), 5000)) await producer.send(lines);
  await producer.end();

  const instance = deployment.launch('disk', [`--window=${window}`, ...(groups ? ['--by=group'] : [])]);
  const stopWatching = underCaps(instance.child);
  const done = async () => (await instance.summary())?.[isLabelled ? 'labelled' : 'predictions'];
  await waitForCount(done, events);
  const isDone = (await done()) === events;
  const { peakMb, seconds } = stopWatching();
  await instance.terminate();

  const labelsPerModel = isLabelled ? events / models : 0;
  const scores = models * (Math.min(labelsPerModel, window) + Math.min(labelsPerModel, window * groups));
  const windowKind = labelsPerModel >= SCORES_FOR_A_THRESHOLD * groups ? 'window' : 'sparseWindow';
  const counts = { base: 1, id: events, score: scores, model: models, [windowKind]: models * groups };
  const memoryBytes = Object.entries(counts).reduce((sum, [part, count]) => sum + MEMORY[part] * count, 0);
  const near = (what, foundMb, ruleMb): Check => ({
    name: `${name} (${seconds.toFixed(0)} s), ${what}`,
    found: `${foundMb.toFixed(0)} MB, and the rule gives ${ruleMb.toFixed(0)} MB`,
    holds: isDone && Math.abs(ruleMb / foundMb - 1) <= TOLERANCE,
  });
  return [
    near('peak memory', peakMb, memoryBytes / 1e6),
    near('disk', folderMb(deployment.stateDir('disk')), (events * diskBytesPerId(classes, isLabelled)) / 1e6),
  ];
}

/** A program of a user's own, which takes the flags that the rig gives `coverset run`. */
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startService } from 'coverset/kafka';
import { filter, map, mergeMap } from 'rxjs';
import { isDroppedFirst, routeOf } from './routes.js';

const flags = [
  'brokers',
  'app-id',
  'state-dir',
  'predictions-topic',
  'labels-topic',
  'sets-topic',
  'port',
  'models',
];
const { values } = parseArgs({
  options: Object.fromEntries(flags.map((flag) => [flag, { type: 'string' }])),
  allowPositionals: true,
});
const appId = values['app-id'];

/** Out of order, and now and then it fails. */
async function enrich(record) {
  await (Math.random() < 0.01 ? sleep(Math.random() * 10) : nextTurn());
  if (Math.random() < 1 / 50_000) throw new Error('the lookup failed');
  return { ...record, tier: `tier of ${record.id}` };
}

const stop = new AbortController();
process.on('SIGTERM', () => stop.abort());
const options = {
  brokers: values.brokers.split(','),
  appId,
  stateDir: values['state-dir'],
  predictionsTopic: values['predictions-topic'],
  labelsTopic: values['labels-topic'],
  setsTopic: values['sets-topic'],
  port: Number(values.port),
  apiToken: process.env.COVERSET_API_TOKEN,
  models: JSON.parse(values.models),
  passFields: ['tier'],
  signal: stop.signal,
};
await startService(options, (records$, toSets) =>
  records$.pipe(
    filter(({ id }) => !isDroppedFirst(id)),
    mergeMap(enrich, 16),
    toSets,
    filter((set) => routeOf(set) !== undefined),
    map((set) => ({ topic: `${appId}-${routeOf(set)}`, value: set })),
  ),
).catch((error) => {
  if (!stop.signal.aborted) throw error;
});

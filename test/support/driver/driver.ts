import seedrandom from 'seedrandom';
import { onTestFinished, vi } from 'vitest';
import { startStages } from '../../../src/kafka/service.js';
import { scratchFolder } from '../folders.js';
import { MemoryClient } from './memory-client.js';
import { MemoryLog } from './memory-log.js';

const STEP_MS = 50;

/**
 * Runs the real stages on an in-memory log. Time stands still except inside `advance`, `until` and `finish`, so
 * minutes of sessions and timeouts take moments. It cannot show what only a broker does, such as aborted records.
 *
 * @example
 * const driver = newDriver();
 * const instance = await driver.start({ alpha: 0.2 });
 * driver.sendPredictions([{ id: 'a', probs: [0.9, 0.1] }]);
 * await driver.until(() => driver.sets().length === 1);
 * await instance.kill();
 */
export function newDriver({ seed = 0, partitions = 3 } = {}) {
  vi.useFakeTimers({
    toFake: ['Date', 'performance', 'setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'],
    now: Date.UTC(2026, 0, 1),
  });
  const random = seedrandom.alea(String(seed));
  const log = new MemoryLog();
  const stateDir = scratchFolder()();
  const running = new Set();
  const failures = [];
  const logs = [];
  const logAt = (level) => (fields, message) => logs.push({ level, ...fields, message });
  const logger = { debug: () => {}, info: logAt('info'), warn: logAt('warn'), error: logAt('error') };
  log.createTopic('predictions', partitions);
  log.createTopic('labels', partitions);
  onTestFinished(async () => {
    failures.length = 0;
    await finish(Promise.allSettled([...running].map((instance) => instance.service.stop())));
    vi.useRealTimers();
  });

  /** Throws if an instance has stopped with an error. */
  async function advance(timeMs: number) {
    await vi.advanceTimersByTimeAsync(timeMs);
    if (failures.length > 0) throw failures.shift();
  }

  async function until(condition: () => unknown, timeoutMs = 120_000) {
    for (let waitedMs = 0; !condition(); waitedMs += STEP_MS) {
      if (waitedMs >= timeoutMs) throw new Error(`After ${timeoutMs} ms, still false: ${condition}`);
      await advance(STEP_MS);
    }
  }

  /** Lets time pass until the work has settled. */
  async function finish<Result>(work: Promise<Result>) {
    let isSettled = false;
    Promise.allSettled([work]).then(() => {
      isSettled = true;
    });
    while (!isSettled) await vi.advanceTimersByTimeAsync(STEP_MS);
    return work;
  }

  const connect = () => new MemoryClient(log, random);
  const sendTo = (topic) => (records) =>
    log.append(
      records.map((record) => ({
        topic,
        partition: Math.floor(random() * partitions),
        value: typeof record === 'string' ? record : JSON.stringify(record),
      })),
    );
  const readJson = (topic) => log.messages(topic).map(({ value }) => JSON.parse(String(value)));

  async function start(options = {}, parts = {}) {
    const client = connect();
    const starting = startStages({ stateDir, ...options }, { log: logger, client, ...parts });
    // At once, because a start can be refused within one step of the clock.
    starting.then(
      ({ done }) => done.catch((error) => failures.push(error)),
      () => {},
    );
    const service = await finish(starting);
    const instance = {
      service,
      client,
      summary: () => service.summary(),
      isReady: () => service.readiness().ready,
      async stop() {
        running.delete(instance);
        await finish(service.stop());
      },
      async kill() {
        client.kill();
        await instance.stop();
      },
    };
    running.add(instance);
    return instance;
  }

  return {
    log,
    logs,
    random,
    running,
    advance,
    until,
    finish,
    connect,
    start,
    sendPredictions: sendTo('predictions'),
    sendLabels: sendTo('labels'),
    readJson,
    sets: () => readJson('prediction-sets'),
    alerts: () => readJson('coverset-alerts'),
    deadLetters: () => log.messages('coverset-dead-letters'),
  };
}

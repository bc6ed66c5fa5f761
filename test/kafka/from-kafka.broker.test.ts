import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  concatMap,
  connect as connectBranches,
  delay,
  filter,
  firstValueFrom,
  from,
  lastValueFrom,
  map,
  merge,
  mergeMap,
  of,
  retry,
  share,
  tap,
  toArray,
} from 'rxjs';
import { expect, it, onTestFinished, vi } from 'vitest';
import {
  applyThreshold,
  ConfigError,
  conformityScores,
  joinLabels,
  predictionSets,
  rollingQuantile,
} from '../../src/index.js';
import { IdempotentWriter } from '../../src/kafka/client/writer.js';
import { fromKafka, toKafka } from '../../src/kafka/index.js';
import { brokers, describeWithBroker, uniqueName } from '../support/broker.js';
import { readTopic } from '../support/topics.js';
import { coverageOf, labelOf, makeEvents, predictionOf } from '../support/traffic.js';
import { connect, newTopic, SOON, write } from './client/helpers.js';

/** Long enough for a wrong commit to show. */
const A_FEW_ROUNDS_MS = 1200;

async function setUp() {
  const client = await connect();
  const [predictions, labels] = [await newTopic(client), await newTopic(client)];
  const [groupId, topic] = [uniqueName('operators'), uniqueName('sets')];
  const send = (to) => (records) =>
    write(
      client,
      records.map((record) => ({ topic: to, partition: 0, value: JSON.stringify(record) })),
    );
  const source = (options = {}) =>
    fromKafka({
      brokers,
      groupId,
      topics: [predictions, labels],
      fromBeginning: true,
      maxDelay: '2s',
      ...options,
    });
  const committed = async () =>
    (await client.committedOffsets(groupId, [{ topic: predictions, partition: 0 }]))[0]?.offset;
  return {
    client,
    predictions,
    labels,
    groupId,
    topic,
    source,
    committed,
    sink: () => toKafka({ brokers, topic }),
    sendPredictions: send(predictions),
    sendLabels: send(labels),
    stored: async () => (await readTopic(client, topic)).map(({ value }) => JSON.parse(String(value))),
    untilCommitted: (offset) => expect.poll(committed, SOON).toBe(offset),
    /** Returns the sets that are stored, as they come. */
    run(sets$) {
      const sets = [];
      const subscription = sets$.subscribe((set) => sets.push(set));
      onTestFinished(() => subscription.unsubscribe());
      return sets;
    },
  };
}

const unlabelled = (count) => makeEvents(count, { classes: 2 }).map(predictionOf);
const numberOf = ({ id }) => Number(id.slice(1));

function newGate() {
  let open: () => void;
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  onTestFinished(() => open());
  return { open, opened };
}

describeWithBroker('fromKafka and toKafka', () => {
  it('calibrate on a backlog whose labels came between its predictions', async () => {
    const { source, sink, run, sendPredictions, sendLabels, stored, untilCommitted } = await setUp();
    const events = makeEvents(3000);
    for (let start = 0; start < events.length; start += 500) {
      await sendPredictions(events.slice(start, start + 500).map(predictionOf));
      await sendLabels(events.slice(start, start + 500).map(labelOf));
    }
    run(source().pipe(predictionSets({ alpha: 0.1 }), sink()));
    await untilCommitted(3000);
    const sets = await stored();
    expect(sets.map(({ id }) => id)).toEqual(events.map(({ id }) => id));
    expect(sets.at(-1).status).toBe('calibrated');
    expect(coverageOf(sets.slice(500), events)).toBeGreaterThan(0.87);
  });

  it('work with the small operators between them', async () => {
    const { source, sink, run, sendPredictions, sendLabels, stored, untilCommitted } = await setUp();
    const events = makeEvents(600);
    for (const part of [events.slice(0, 300), events.slice(300)]) {
      await sendPredictions(part.map(predictionOf));
      await sendLabels(part.map(labelOf));
      await sleep(5);
    }
    const branches = connectBranches((records$) => {
      const predictions$ = records$.pipe(filter((record) => 'probs' in record));
      const labels$ = records$.pipe(filter((record) => 'label' in record));
      const thresholds$ = predictions$.pipe(
        joinLabels(labels$),
        conformityScores(),
        rollingQuantile({ alpha: 0.1 }),
      );
      return predictions$.pipe(applyThreshold(thresholds$));
    });
    run(source().pipe(branches, sink()));
    await untilCommitted(600);
    const sets = await stored();
    expect(sets.map(({ id }) => id)).toEqual(events.map(({ id }) => id));
    expect([sets[0].threshold, sets.at(-1).threshold]).toEqual([null, expect.any(Number)]);
  });

  it('lose no set when the process is killed and restarted', async () => {
    const { predictions, labels, groupId, topic, sendPredictions, stored, committed } = await setUp();
    const program = `
      import { predictionSets } from './src/index.ts';
      import { fromKafka, toKafka } from './src/kafka/index.ts';
      const [brokers, groupId] = ${JSON.stringify([brokers, groupId])};
      fromKafka({ brokers, groupId, topics: ['${predictions}', '${labels}'], fromBeginning: true, maxDelay: '1s' })
        .pipe(predictionSets({ alpha: 0.1 }), toKafka({ brokers, topic: '${topic}' }))
        .subscribe(({ id }) => id === process.env.LAST_ID && process.kill(process.pid, 'SIGKILL'));`;
    const start = (LAST_ID) => {
      const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '--eval', program], {
        env: { ...process.env, LAST_ID },
        stdio: 'inherit',
      });
      onTestFinished(() => void child.kill('SIGKILL'));
      return child;
    };
    await sendPredictions(unlabelled(60_000));
    await once(start('e50000'), 'exit');
    const offset = await committed();
    expect(offset).toBeGreaterThan(0);
    expect(offset).toBeLessThanOrEqual((await stored()).length);
    start('');
    await expect.poll(committed, SOON).toBe(60_000);
    expect(new Set((await stored()).map(({ id }) => id)).size).toBe(60_000);
  });

  it('read and commit nothing further while the sink is stalled', async () => {
    const { source, sink, run, sendPredictions, committed, untilCommitted } = await setUp();
    await sendPredictions(unlabelled(50_000));
    const gate = newGate();
    const { send } = IdempotentWriter.prototype;
    const stall = vi.spyOn(IdempotentWriter.prototype, 'send').mockImplementation(async function (messages) {
      await gate.opened;
      return send.call(this, messages);
    });
    onTestFinished(() => stall.mockRestore());
    let read = 0;
    run(
      source().pipe(
        tap(() => read++),
        predictionSets(),
        sink(),
      ),
    );
    await vi.waitFor(() => expect(stall).toHaveBeenCalled(), SOON);
    await sleep(A_FEW_ROUNDS_MS);
    expect(read).toBeLessThan(25_000);
    expect(await committed()).toBe(0);
    gate.open();
    await untilCommitted(50_000);
  });

  it('read no further while an asynchronous operator is stalled, and commit nothing that it holds', async () => {
    const { source, sink, run, sendPredictions, committed, untilCommitted } = await setUp();
    await sendPredictions(unlabelled(80_000));
    const gate = newGate();
    let read = 0;
    const enrich = async (set) => {
      if (set.id === 'e70') await gate.opened;
      return set;
    };
    const sets = run(
      source().pipe(
        tap(() => read++),
        predictionSets(),
        concatMap(enrich),
        sink(),
      ),
    );
    await expect.poll(() => sets.length, SOON).toBe(70);
    await sleep(A_FEW_ROUNDS_MS);
    expect(await committed()).toBeLessThanOrEqual(70);
    expect(read).toBeLessThanOrEqual(10_070);
    gate.open();
    await untilCommitted(80_000);
  });

  it('do not commit past a slow set that later ones have overtaken, at one sink or at another', async () => {
    const gate = newGate();
    const slowAt7 = mergeMap((set) => (set.id === 'e7' ? gate.opened.then(() => set) : of(set)));
    const [one, two] = [await setUp(), await setUp()];
    const shared$ = two.source({ maxDelay: '15s' }).pipe(predictionSets(), share());
    const sets = [
      one.run(one.source({ maxDelay: '15s' }).pipe(predictionSets(), slowAt7, one.sink())),
      two.run(shared$.pipe(two.sink())),
      two.run(shared$.pipe(slowAt7, two.sink())),
    ];
    for (const { sendPredictions } of [one, two]) await sendPredictions(unlabelled(20));
    await expect.poll(() => sets.map(({ length }) => length), SOON).toEqual([19, 20, 19]);
    await sleep(A_FEW_ROUNDS_MS);
    for (const { committed } of [one, two]) expect(await committed()).toBeLessThanOrEqual(7);
    gate.open();
    for (const { untilCommitted } of [one, two]) await untilCommitted(20);
  });

  it('write each value to the topic that a function names, and create it', async () => {
    const { client, topic, source, run, sendPredictions, untilCommitted } = await setUp();
    await sendPredictions(unlabelled(10));
    const sink = toKafka({ brokers, topic: (set) => `${topic}-${numberOf(set) % 2}` });
    run(source().pipe(predictionSets(), sink));
    await untilCommitted(10);
    const keys = (await readTopic(client, `${topic}-1`)).map(({ key }) => String(key));
    expect(keys).toEqual(['e1', 'e3', 'e5', 'e7', 'e9']);
  });

  it.each([
    ['synchronous', map],
    ['asynchronous', (work) => concatMap(async (set) => work(set))],
  ])('give a record again after a %s operator threw on it', async (_, mapWith) => {
    const { source, sink, run, sendPredictions, untilCommitted } = await setUp();
    await sendPredictions(unlabelled(10));
    let failures = 0;
    const failOnce = (set) => {
      if (set.id === 'e4' && failures++ === 0) throw new Error('once');
      return set;
    };
    const sets = run(source().pipe(predictionSets(), mapWith(failOnce), retry({ delay: 200 }), sink()));
    await untilCommitted(10);
    expect(new Set(sets.map(({ id }) => id)).size).toBe(10);
  });

  it('read the configured format, pass trace headers on, and report what cannot be read', async () => {
    const { client, predictions, topic, source, sink, run, untilCommitted } = await setUp();
    const packed = (...row) => Buffer.from(Float32Array.from(row).buffer);
    const messages = [
      { key: 'a', value: packed(0.75, 0.25), headers: { traceparent: 'trace' } },
      { key: 'torn', value: Buffer.from('abc') },
      { key: 'b', value: packed(0.25, 0.75) },
    ];
    await write(
      client,
      messages.map((message) => ({ topic: predictions, partition: 0, ...message })),
    );
    const onProblem = vi.fn();
    const sets = run(source({ packed: true, onProblem }).pipe(delay(1), predictionSets(), sink()));
    await untilCommitted(3);
    expect(sets).toMatchObject([
      { id: 'a', set: [0, 1] },
      { id: 'b', set: [1, 0] },
    ]);
    expect(onProblem.mock.calls).toMatchObject([[{ kind: 'not-a-record', offset: 1 }]]);
    const [first] = await readTopic(client, topic);
    expect([String(first.key), String(first.headers.traceparent)]).toEqual(['a', 'trace']);
  });

  it('toKafka stores the sets of any source before it passes on its end', async () => {
    const { sink, stored } = await setUp();
    const sets = await firstValueFrom(from(unlabelled(5)).pipe(predictionSets(), sink(), toArray()));
    expect(await stored()).toEqual(sets);
    const failing$ = merge(of({ id: 'last' }), of(0).pipe(map(() => JSON.parse('{'))));
    await expect(lastValueFrom(failing$.pipe(sink()))).rejects.toThrow(SyntaxError);
    expect((await stored()).at(-1)).toEqual({ id: 'last' });
  });

  it('name a missing topic and an unknown option', async () => {
    await expect(firstValueFrom(fromKafka({ brokers, topics: [uniqueName('missing')] }))).rejects.toThrow(
      ConfigError,
    );
    expect(() => toKafka({ brokers, topics: ['typo'] } as object)).toThrow('unknown option "topics"');
  });
});

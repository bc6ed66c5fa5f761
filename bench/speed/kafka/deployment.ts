import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { OutgoingMessage, Position, TransactionalWriter } from '../../../src/kafka/client/types.js';
import { idOf } from '../harness/inputs.js';
import type { Cost } from '../harness/processes.js';
import { sum } from '../harness/report.js';
import type { Run } from '../harness/run.js';
import { Scatter } from '../harness/scatter.js';
import { type Cluster, deleteTopics } from './cluster.js';
import type { Traffic } from './encodings.js';
import { type HttpResult, postPredictions } from './http-load.js';
import { type KafkaSide, type Service, urlOf, type Wiring } from './services.js';
import { SetsReader } from './sets-reader.js';

const PATIENCE_MS = 120_000;
const POLL_MS = 25;
const EVENTS_PER_SEND = 2000;
/** Enough to fill the window twice, and for the compiler to have seen every path. */
const WARM_UP_EVENTS = 5000;

let deploymentCount = 0;

export interface Plan {
  side: KafkaSide;
  traffic: Traffic;
  partitions?: number;
  /** How many predictions wait at any time. Each label of a drain is for a random one of them. */
  waiting?: number;
}

export interface Drained extends Cost {
  events: number;
  cpuSecondsByProcess: number[];
}

/** One side, running on topics of its own. */
export class Deployment {
  readonly sets: SetsReader;
  service: Service;
  eventCount = 0;
  private labelCount = 0;
  private scatter = new Scatter(0);
  private readonly inputEnds = new Map<string, Position>();

  private constructor(
    readonly cluster: Cluster,
    readonly plan: Plan,
    readonly wiring: Wiring,
    private readonly loader: TransactionalWriter,
  ) {
    this.sets = new SetsReader(cluster.client, wiring, plan.traffic.labels);
    this.service = plan.side.start(wiring);
  }

  /** Resolves once the side has joined its groups and answered some traffic, none of which is timed. */
  static async open(run: Run, cluster: Cluster, plan: Plan): Promise<Deployment> {
    const appId = `bench-${++deploymentCount}-app`;
    const { partitions = 6, traffic } = plan;
    const topics = {
      predictionsTopic: `${appId}-predictions`,
      labelsTopic: `${appId}-labels`,
      setsTopic: `${appId}-sets`,
    };
    await cluster.client.createTopics(
      Object.values(topics).map((topic) => ({ topic, partitions, config: {} })),
    );
    const stateDir = join(run.folder, appId);
    const wiring = {
      broker: cluster.address,
      appId,
      ...topics,
      stateDir,
      partitions,
      flags: traffic.encoding.flags,
    };
    const loader = await cluster.client.openTransactionalWriter(`${appId}-loader`, PATIENCE_MS);
    const deployment = new Deployment(cluster, plan, wiring, loader);
    await deployment.until('ready', () => deployment.service.isReady());
    await deployment.drain(WARM_UP_EVENTS);
    if (plan.waiting) {
      deployment.scatter = new Scatter(plan.waiting);
      await deployment.drain(plan.waiting + WARM_UP_EVENTS);
    }
    deployment.sets.resetQuality();
    return deployment;
  }

  /** The two topics are partitioned differently, as users' topics are. */
  predictionOf(event: number): OutgoingMessage {
    const { predictionsTopic: topic, partitions } = this.wiring;
    const { values } = this.plan.traffic;
    const key = idOf(event);
    return { topic, partition: event % partitions, key, value: values[event % values.length](key) };
  }

  labelOf(event: number): OutgoingMessage {
    const { labelsTopic: topic, partitions } = this.wiring;
    const { labels, labelTexts } = this.plan.traffic;
    const key = idOf(event);
    const value = `{"id":"${key}","label":${labelTexts?.[event % labels.length](key) ?? labels[event % labels.length]}}`;
    return { topic, partition: Math.floor(event / partitions) % partitions, key, value };
  }

  takeEvents(count: number): number[] {
    return Array.from({ length: count }, () => this.eventCount++);
  }

  /** Whoever writes to the inputs says so here, so that `untilDone` knows what to wait for. */
  noteSent(messages: readonly OutgoingMessage[], ends: readonly Position[]): void {
    this.labelCount += messages.filter(({ topic }) => topic === this.wiring.labelsTopic).length;
    for (const end of ends) this.inputEnds.set(`${end.topic} ${end.partition}`, end);
  }

  /**
   * Writes a backlog in one transaction, which the side cannot read yet. So loading takes none of its time,
   * and the function returned releases it all at once.
   */
  async load(
    events: number[],
    messagesOf: (event: number) => OutgoingMessage[],
  ): Promise<() => Promise<void>> {
    const transaction = await this.loader.begin();
    for (let first = 0; first < events.length; first += EVENTS_PER_SEND) {
      const messages = events.slice(first, first + EVENTS_PER_SEND).flatMap(messagesOf);
      this.noteSent(messages, await transaction.send(messages));
    }
    return () => transaction.commit();
  }

  /** From the release of a labelled backlog until every set is committed and every label joined. */
  async drain(events: number): Promise<Drained> {
    const release = await this.load(this.takeEvents(events), (event) => {
      const labelled = this.scatter.labelAfter(event);
      return [this.predictionOf(event), ...(labelled === undefined ? [] : [this.labelOf(labelled)])];
    });
    const { processes } = this.service;
    const cpuBefore = processes.map(({ cpuSeconds }) => cpuSeconds);
    await release();
    const startMs = performance.now();
    await this.untilDone();
    const wallSeconds = (performance.now() - startMs) / 1000;
    const cpuSecondsByProcess = processes.map(({ cpuSeconds }, at) => cpuSeconds - cpuBefore[at]);
    await this.sets.expect(this.eventCount);
    return { events, wallSeconds, cpuSeconds: sum(cpuSecondsByProcess), cpuSecondsByProcess };
  }

  /** Posts predictions for so long. Sets reach the topic after their replies: that work counts, but not the pauses in it. */
  async post(connections: number, seconds: number): Promise<HttpResult & { cpuSecondsEach: number }> {
    const { processes, kept } = this.service;
    const [cpuBefore, startMs] = [processes[0].cpuSeconds, performance.now()];
    const { delaysMs } = await postPredictions({
      url: urlOf(processes[0]) as string,
      connections,
      seconds,
      nextBody: () => String(this.predictionOf(this.eventCount++).value),
    });
    const [postingSeconds, cpuAtLastReply] = [(performance.now() - startMs) / 1000, processes[0].cpuSeconds];
    await this.until('through its requests', async () => (await kept?.()) === this.eventCount);
    return {
      delaysMs,
      perSecond: delaysMs.length / (postingSeconds + processes[0].cpuSeconds - cpuAtLastReply),
      cpuSecondsEach: (processes[0].cpuSeconds - cpuBefore) / delaysMs.length,
    };
  }

  async untilDone(): Promise<void> {
    const { groupId, commitsLate, joined } = this.service;
    const ends = [...this.inputEnds.values()];
    await this.until('through its input', async () => {
      if (commitsLate) {
        const ranges = await this.cluster.client.offsetRanges(this.wiring.setsTopic);
        return sum(ranges.map(({ high }) => high)) >= this.eventCount;
      }
      const committed = await this.cluster.client.committedOffsets(groupId, ends);
      const isAtEnd = ({ topic, partition, offset }: Position): boolean =>
        offset >= (this.inputEnds.get(`${topic} ${partition}`) as Position).offset;
      return committed.filter(isAtEnd).length === ends.length;
    });
    if (!joined) return;
    await this.until(`at ${this.labelCount} joined labels`, async () => (await joined()) === this.labelCount);
  }

  async until(state: string, holds: () => Promise<boolean>): Promise<void> {
    const { processes } = this.service;
    for (const deadlineMs = performance.now() + PATIENCE_MS; !(await holds()); await sleep(POLL_MS)) {
      for (const side of processes) side.checkAlive();
      if (performance.now() > deadlineMs) {
        throw new Error(`${this.plan.side.name} was not ${state} in time.\n${processes[0].stderr}`);
      }
    }
  }

  async stopService(): Promise<void> {
    await Promise.all(this.service.processes.map((side) => side.stop('SIGTERM')));
  }

  forgetLocalState(): void {
    rmSync(this.wiring.stateDir, { recursive: true, force: true });
  }

  /** Looks once more after the side has stopped, for a set written twice. */
  async close(): Promise<void> {
    await this.stopService();
    await this.sets.expect(this.eventCount);
    await Promise.all([this.sets.close(), this.loader.close()]);
    await deleteTopics(this.cluster, this.wiring.appId);
    this.forgetLocalState();
  }
}

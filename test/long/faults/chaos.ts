import { setTimeout as sleep } from 'node:timers/promises';
import seedrandom from 'seedrandom';
import { inTurn } from '../../../src/kafka/client/waiting.js';
import { TIMEOUT_MS } from '../../../src/kafka/stages/context.js';
import type { Instance } from '../support/instance.js';
import type { Deployment, Rig } from '../support/rig.js';
import { waitForCount } from '../support/waiting.js';
import { BrokerTargets } from './broker-targets.js';
import { MODEL_OPTIONS } from './traffic.js';

const FLAGS = ['--models', JSON.stringify(MODEL_OPTIONS)];

const INSTANCE_FAULTS = ['kill -9', 'kill -9 and wipe', 'SIGSTOP', 'SIGTERM'] as const;
/** These strike an instance that is still restoring or joining. */
const EARLY_SHARE = 0.2;
/** How far the share of labels joined may trail the share of faults that have struck. */
const LAG_SHARE = 0.15;

export interface ChaosPlan {
  seed: string;
  /** Of labelled predictions. */
  count: number;
  /** How often each kind of fault strikes an instance. */
  rounds: number;
  instances: number;
  brokerCount: number;
  brokerRestarts: number;
  longestCalmMs: number;
  say(text: string): void;
}

/** Each instance has its own run of faults, and so have the brokers, so they overlap. The seed fixes each run. */
export class Chaos {
  readonly instances: Instance[] = [];
  readonly faults: string[] = [];
  slowestStopMs = 0;
  private struck = 0;
  private joined = 0;
  /** With no broker to connect to, `coverset run` exits with an error. So a launch and an outage take turns. */
  private readonly whileBrokerIsUp = inTurn();

  constructor(
    private readonly rig: Rig,
    private readonly deployment: Deployment,
    private readonly plan: ChaosPlan,
  ) {}

  /** A rough guess. */
  get msLeft() {
    const left = this.plan.rounds * INSTANCE_FAULTS.length - this.struck;
    return 500 + (left * (TIMEOUT_MS + this.plan.longestCalmMs)) / this.plan.instances;
  }

  async start() {
    for (let slot = 0; slot < this.plan.instances; slot++)
      this.instances[slot] = this.deployment.launch(`disk-${slot}`, FLAGS);
    await Promise.all(this.instances.map((instance) => instance.ready()));
  }

  async run() {
    const random = seedrandom.alea(`${this.plan.seed}/order`);
    const deck = Array.from({ length: this.plan.rounds }, () => INSTANCE_FAULTS)
      .flat()
      .map((fault) => ({ fault, order: random() }))
      .sort((a, b) => a.order - b.order)
      .map(({ fault }) => fault);
    const dealtTo = (slot: number) => deck.filter((_, place) => place % this.plan.instances === slot);
    await Promise.all([
      ...this.instances.map((_, slot) => this.troubleInstance(slot, dealtTo(slot))),
      this.troubleBroker(deck.length),
    ]);
    await Promise.all(this.instances.map((instance) => instance.ready()));
  }

  private async troubleInstance(slot: number, faults: (typeof INSTANCE_FAULTS)[number][]) {
    const random = seedrandom.alea(`${this.plan.seed}/slot-${slot}`);
    for (const fault of faults) {
      const instance = this.instances[slot];
      const isEarly = random() < EARLY_SHARE;
      if (!isEarly) await instance.ready();
      await this.wait(isEarly ? random() * 1000 : (0.3 + 0.7 * random()) * this.plan.longestCalmMs);
      await this.letWorkCatchUp(instance);
      this.struck++;
      this.note(fault, `instance ${slot}`);
      if (fault === 'SIGSTOP') {
        instance.child.kill('SIGSTOP');
        await this.wait(TIMEOUT_MS + 1000 + random() * 5000);
        instance.child.kill('SIGCONT');
        continue;
      }
      if (fault === 'SIGTERM') this.slowestStopMs = Math.max(this.slowestStopMs, await instance.terminate());
      else await instance.kill();
      if (fault === 'kill -9 and wipe') this.deployment.wipe(`disk-${slot}`);
      await this.wait(random() * 5000);
      await this.whileBrokerIsUp(() => {
        // After a crash the new process is part of that fault. After a clean leave, it moves live partitions.
        if (fault === 'SIGTERM') this.note('join', `instance ${slot}`);
        this.instances[slot] = this.deployment.launch(`disk-${slot}`, FLAGS);
        return this.instances[slot].connected();
      });
    }
  }

  private async troubleBroker(instanceFaults: number) {
    const { brokerRestarts, seed } = this.plan;
    const random = seedrandom.alea(`${seed}/broker`);
    const targets = new BrokerTargets(this.rig, this.deployment.appId);
    for (let restart = 0; restart < brokerRestarts; restart++) {
      while (this.struck < Math.floor(((restart + 0.5) / brokerRestarts) * instanceFaults))
        await this.wait(200);
      await this.wait(random() * 3000);
      const { broker, role } = await targets.pick(restart);
      const isAlone = this.rig.brokers.length === 1;
      const cleanEvery = isAlone ? 2 : 4;
      const strike = async () => {
        const how = (restart + 1) % cleanEvery === 0 ? 'stop' : 'kill';
        this.note(how === 'kill' ? 'broker killed' : 'broker restarted', role);
        await broker[how]();
        // The others take over meanwhile.
        await this.wait(isAlone ? 0 : 6000 + random() * 6000);
        await broker.start();
      };
      await (isAlone ? this.whileBrokerIsUp(strike) : strike().then(() => targets.restore()));
    }
  }

  /** Faults in quick succession can stall all work, and would then be over before most of it was done. */
  private async letWorkCatchUp(instance: Instance) {
    const { count, rounds } = this.plan;
    const due = (count * this.struck) / (rounds * INSTANCE_FAULTS.length) - count * LAG_SHARE;
    const joined = async () => {
      const summary = await instance.summary();
      this.joined = Math.max(this.joined, summary?.labelled ?? 0);
      return this.joined;
    };
    if (this.joined < due) await waitForCount(joined, due);
    if (this.joined < due) throw instance.failure(`has stopped at ${this.joined} labels`);
  }

  private note(fault: string, target: string) {
    this.plan.say(`fault ${this.faults.push(fault)}, ${target}: ${fault} (${this.joined} labels joined)`);
  }

  private wait(timeoutMs: number) {
    return sleep(timeoutMs, undefined, { signal: this.rig.signal });
  }
}

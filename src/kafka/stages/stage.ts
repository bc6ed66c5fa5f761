import { concatMap, from, mergeMap, type Observable, type OperatorFunction, of, toArray } from 'rxjs';
import { recycle } from '../client/spare-responses.js';
import type { Fetched, Membership, MembershipOptions, Position } from '../client/types.js';
import type { Round } from '../rounds/read-ahead.js';
import { pause } from '../rounds/repeat.js';
import { fetchRound } from '../rounds/source.js';
import { type Context, TIMEOUT_MS } from './context.js';
import { Health } from './health.js';
import { Ownership, type Task } from './ownership.js';

const QUIET_WAIT_MS = 1000;
const OPENING_WAIT_MS = 50;
const LONGEST_ABSENCE_MS = 10_000;
const OTHER_TOPICS_ADVICE = `Give a separate service its own --app-id. To change this one's topics, first stop all of its instances (a killed one counts as live for ${TIMEOUT_MS / 1000} s).`;

export function groupOf({ appId }: Context, stage: string, topics: readonly string[]): MembershipOptions {
  const groupId = `${appId}-${stage}`;
  return { groupId, topics, otherTopicsAdvice: OTHER_TOPICS_ADVICE, sessionTimeoutMs: TIMEOUT_MS };
}

export interface StageTask extends Task {
  readonly partition: number;
  /** What to fetch in the next round. */
  readonly positions: readonly Position[];
  /** Set while it leaves a position out, to when it wants that fetched again. */
  readonly restsForMs?: number;
  /** Records fetched but not yet processed, and those still on the broker. */
  readonly lag: number;
}

/** The part of a round that goes into one transaction: each task, with what was fetched for it, if anything. */
export interface TaskRound<Owned> {
  shares: readonly { task: Owned; fetched: readonly Fetched[] }[];
  fetchedAtMs: number;
}

export interface StagePlan<Owned extends StageTask> {
  name: string;
  topics: readonly string[];
  /** Small transactions cost more than they are worth, so rounds without lag are at least this far apart. */
  shortestRoundMs: number;
  open(partition: number, membership: Membership): Promise<Owned>;
  /** Whether all tasks of a round go into one transaction, or each into its own. */
  sharesTransactions: boolean;
  beforeRound?(taskCount: number): Promise<void>;
  /** Whether some of a round's fetched bytes may outlive it. If not, their memory is used again. */
  keepsInput(): boolean;
  /** The machine and the sink. */
  pipeline: OperatorFunction<TaskRound<Owned>, unknown>;
}

/** joining --> running --> stopped. It may be stopped while it is still joining. */
type StageState<Owned extends StageTask> =
  { name: 'joining' | 'stopped' } | { name: 'running'; membership: Membership; ownership: Ownership<Owned> };

/** A consumer group's share of the work. It feeds its pipeline the rounds of the partitions that it holds. */
export class Stage<Owned extends StageTask> {
  private state: StageState<Owned> = { name: 'joining' };
  private readonly health: Health;

  constructor(
    private readonly context: Context,
    private readonly plan: StagePlan<Owned>,
  ) {
    this.health = new Health(`The ${plan.name} stage`, context);
  }

  get membership(): Membership | undefined {
    return this.state.name === 'running' ? this.state.membership : undefined;
  }

  get problem(): string | undefined {
    const { state, plan } = this;
    if (state.name !== 'running')
      return `The ${plan.name} stage ${state.name === 'joining' ? 'is joining its group' : 'has stopped'}.`;
    const { outForMs } = state.membership;
    if (outForMs > LONGEST_ABSENCE_MS)
      return `The ${plan.name} stage has been out of its group for ${Math.round(outForMs / 1000)} s.`;
    return this.health.problemGiven(state.ownership.trouble) ?? state.ownership.problem;
  }

  /** Resolves once the service has been told to stop and the round in hand is committed. */
  async run(): Promise<void> {
    await this.health.persist(() => this.joinGroup());
    if (this.state.name !== 'running') return;
    const { membership, ownership } = this.state;
    const round$ = fetchRound(this.context, async () => {
      const tasks = ownership.reconcile();
      await this.plan.beforeRound?.(membership.partitions.length);
      const waitsMs = tasks.flatMap((task) => task.restsForMs ?? []);
      const maxWaitMs = Math.min(ownership.isAllRunning ? QUIET_WAIT_MS : OPENING_WAIT_MS, ...waitsMs);
      return { tasks, positions: tasks.flatMap((task) => task.positions), maxWaitMs };
    });
    try {
      await this.health.runRounds(round$.pipe(concatMap((round) => this.process(round, ownership))));
    } finally {
      await ownership.close();
      await membership.leave();
      this.state = { name: 'stopped' };
    }
  }

  private async joinGroup(): Promise<void> {
    const { context, plan } = this;
    const membership = await context.client.joinGroup(groupOf(context, plan.name, plan.topics));
    const ownership = new Ownership(`The ${plan.name} stage's`, context, membership, (partition) =>
      plan.open(partition, membership),
    );
    this.state = { name: 'running', membership, ownership };
  }

  private process(
    { tasks, fetched, fetchedAtMs }: Round & { tasks: Owned[] },
    ownership: Ownership<Owned>,
  ): Observable<void> {
    const { plan } = this;
    const startMs = performance.now();
    const all = tasks
      .filter((task) => !task.isStale)
      .map((task) => ({ task, fetched: fetched.filter(({ partition }) => partition === task.partition) }));
    const transactions = plan.sharesTransactions && all.length > 0 ? [all] : all.map((share) => [share]);
    return from(transactions).pipe(
      mergeMap((shares) =>
        of({ shares, fetchedAtMs }).pipe(plan.pipeline, ownership.supervise(shares.map(({ task }) => task))),
      ),
      toArray(),
      concatMap(() => this.endRound(tasks, fetched, startMs)),
    );
  }

  private async endRound(
    tasks: readonly Owned[],
    fetched: readonly Fetched[],
    startMs: number,
  ): Promise<void> {
    const { context, plan } = this;
    if (!plan.keepsInput()) recycle(fetched);
    this.health.progressed();
    const lag = tasks.reduce((sum, task) => sum + task.lag, 0);
    context.instance?.setLag(plan.name, lag);
    if (lag === 0) await pause(startMs + plan.shortestRoundMs - performance.now(), context.signal);
  }
}

import { catchError, EMPTY, type MonoTypeOperatorFunction, pipe, tap } from 'rxjs';
import { FencedError, RebalancedError } from '../client/failures.js';
import type { Membership } from '../client/types.js';
import { pause } from '../rounds/repeat.js';
import type { Context } from './context.js';
import { Health } from './health.js';

const CONFIRM_PAUSE_MS = 100;

/** The work of one partition number. Opening it fences the transactional id of that number. */
export interface Task {
  /** True once it can commit no more, and must be opened again. */
  readonly isStale?: boolean;
  close(): Promise<void>;
}

/**
 *     vacant --assigned--> opening --opened--> running --failed, stale or revoked--> closing
 *       ^                     | revoked                                                 |
 *       +---------------------+---------------------------------------------------------+
 */
type TaskState<Owned> =
  | { name: 'vacant' }
  | { name: 'opening' | 'closing'; settled: Promise<void> }
  | { name: 'running'; task: Owned };

const VACANT = { name: 'vacant' } as const;

interface Assignment<Owned> {
  partition: number;
  health: Health;
  state: TaskState<Owned>;
}

/**
 * Keeps a task open for each partition that the group has given this instance. Tasks open in the background,
 * so a long restore holds up no other. One that fails is thrown away whole, and opened again from Kafka.
 */
export class Ownership<Owned extends Task> {
  private readonly assignments = new Map<number, Assignment<Owned>>();
  private fatal: unknown;

  constructor(
    private readonly name: string,
    private readonly context: Context,
    private readonly membership: Pick<Membership, 'partitions' | 'confirm'>,
    private readonly open: (partition: number) => Promise<Owned>,
  ) {}

  get problem(): string | undefined {
    return [...this.assignments.values()].map(({ health }) => health.problem).find(Boolean);
  }

  get trouble(): string | undefined {
    return [...this.assignments.values()].map(({ health }) => health.trouble).find(Boolean);
  }

  get isAllRunning(): boolean {
    return [...this.assignments.values()].every(({ state }) => state.name === 'running');
  }

  /** Follows the group's assignment, and returns the tasks that are running. Call it between rounds. */
  reconcile(): Owned[] {
    if (this.fatal) throw this.fatal;
    const { partitions } = this.membership;
    for (const partition of partitions) {
      if (this.assignments.has(partition)) continue;
      const health = new Health(`${this.name} partition ${partition}`, this.context);
      this.assignments.set(partition, { partition, health, state: VACANT });
    }
    for (const [partition, assignment] of this.assignments) {
      const { state } = assignment;
      const isAssigned = partitions.includes(partition);
      if (state.name === 'running' && (!isAssigned || state.task.isStale)) this.discard(assignment);
      if (state.name !== 'vacant') continue;
      if (isAssigned) this.passThrough('opening', assignment, this.takeOver(partition, assignment.health));
      else this.assignments.delete(partition);
    }
    return [...this.assignments.values()].flatMap(({ state }) =>
      state.name === 'running' ? state.task : [],
    );
  }

  /** Ends the pipeline of one transaction. If that fails, the state of its tasks can no longer be trusted. */
  supervise<Value>(tasks: readonly Owned[]): MonoTypeOperatorFunction<Value> {
    const involved = [...this.assignments.values()].filter(
      ({ state }) => state.name === 'running' && tasks.includes(state.task),
    );
    return pipe(
      tap({
        complete: () => {
          for (const { health } of involved) health.progressed();
        },
      }),
      catchError((error) => {
        for (const assignment of involved) this.discard(assignment);
        // A partition's new owner fences whatever round its last one still has in hand.
        const hasMoved = involved.some(({ partition }) => !this.membership.partitions.includes(partition));
        const cause =
          hasMoved && error instanceof FencedError ? new RebalancedError('The group has rebalanced.') : error;
        try {
          involved[0].health.endure(this.context.sizeLimits.learnFrom(cause));
          for (const { health } of involved) health.sharesTrouble(involved[0].health);
        } catch (fatal) {
          // Thrown between rounds, so that the other tasks' transactions end first.
          this.fatal ??= fatal;
        }
        return EMPTY;
      }),
    );
  }

  async close(): Promise<void> {
    await Promise.all(
      [...this.assignments.values()].map(async (assignment) => {
        if ('settled' in assignment.state) await assignment.state.settled;
        if (assignment.state.name === 'running') await assignment.state.task.close();
      }),
    );
  }

  /** Fencing on a stale assignment would only throw out the rightful owner, so ask the group first. */
  private async takeOver(partition: number, health: Health): Promise<Owned | undefined> {
    let task: Owned | undefined;
    await health.repeat(async () => {
      if (!this.membership.partitions.includes(partition)) return true;
      if (await this.membership.confirm(partition)) task = await this.open(partition);
      else await pause(CONFIRM_PAUSE_MS, this.context.signal);
      return task !== undefined;
    });
    return task;
  }

  private discard(assignment: Assignment<Owned>): void {
    if (assignment.state.name !== 'running') return;
    const closed = assignment.state.task.close().then(() => undefined);
    this.passThrough('closing', assignment, closed);
  }

  /** The state lasts while `work` does. A task that comes of it is then running. */
  private passThrough(
    name: 'opening' | 'closing',
    assignment: Assignment<Owned>,
    work: Promise<Owned | undefined>,
  ): void {
    const settled = work.then(
      (task) => {
        assignment.state = task ? { name: 'running', task } : VACANT;
      },
      (error) => {
        this.fatal ??= error;
        assignment.state = VACANT;
      },
    );
    assignment.state = { name, settled };
  }
}

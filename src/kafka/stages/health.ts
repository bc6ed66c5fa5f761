import { defer, filter, firstValueFrom, type Observable } from 'rxjs';
import { messageOf, UnavailableError } from '../../errors.js';
import { RebalancedError } from '../client/failures.js';
import type { Log } from '../client/types.js';
import { PipelineError } from '../pipeline/pipeline.js';
import { repeatRounds } from '../rounds/repeat.js';

const STUCK_AFTER_MS = 10_000;

/** Whether one loop is getting anywhere, and if not, why. */
export class Health {
  private progressMs = performance.now();
  trouble: string | undefined;
  private hasLogged = true;

  constructor(
    private readonly name: string,
    private readonly context: { log: Pick<Log, 'info' | 'warn'>; signal: AbortSignal },
  ) {}

  get problem(): string | undefined {
    return this.problemGiven(undefined);
  }

  /** `likelyCause` serves where this loop has met no error itself. */
  problemGiven(likelyCause: string | undefined): string | undefined {
    const stuckMs = performance.now() - this.progressMs;
    if (stuckMs < STUCK_AFTER_MS) return undefined;
    return `${this.name} has made no progress for ${Math.round(stuckMs / 1000)} s. ${this.trouble ?? likelyCause ?? ''}`.trim();
  }

  /** Gives the same cause as another loop that failed with this one, which has logged it. */
  sharesTrouble(other: Health): void {
    this.trouble = other.trouble;
    this.hasLogged = this === other;
  }

  progressed(): void {
    this.progressMs = performance.now();
    if (this.trouble && this.hasLogged) this.context.log.info({}, `${this.name} is working again`);
    this.trouble = undefined;
  }

  /** Notes trouble that may pass, once. Any other error is thrown on, and stops the service. */
  endure(error: unknown): void {
    if (this.context.signal.aborted) return;
    if (!(error instanceof UnavailableError)) throw error;
    // A rebalance is how instances come and go, so it is no cause for a warning.
    const level = error instanceof RebalancedError ? 'info' : 'warn';
    const fields = error instanceof PipelineError ? { stack: (error.cause as Error | undefined)?.stack } : {};
    if (this.trouble !== error.message)
      this.context.log[level](fields, `${this.name} will retry. ${messageOf(error)}`);
    this.trouble = error.message;
    this.hasLogged = true;
  }

  /** Runs a pipeline of one round until the service stops, or until it emits true. Resolves to whether it did. */
  runRounds(round$: Observable<unknown>): Promise<boolean> {
    const rounds$ = round$.pipe(
      repeatRounds(this.context.signal, (error) => this.endure(error)),
      filter((value) => value === true),
    );
    return firstValueFrom(rounds$, { defaultValue: false });
  }

  /** Tries until `work` succeeds. Resolves to false if the service stops first. */
  persist(work: () => Promise<unknown>): Promise<boolean> {
    return this.repeat(async () => {
      await work();
      this.progressed();
      return true;
    });
  }

  /** Runs `step` until the service stops, or until it returns true. */
  repeat(step: () => Promise<unknown>): Promise<boolean> {
    return this.runRounds(defer(step));
  }
}

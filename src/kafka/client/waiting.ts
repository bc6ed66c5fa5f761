import { setTimeout as sleep } from 'node:timers/promises';

/** A sleep that can be cut short. A ring while nobody sleeps is lost. */
export class Alarm {
  ring = (): void => {};

  sleep(timeoutMs: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, timeoutMs);
      this.ring = (): void => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

/** Waits a little for a courtesy to the cluster, whose failure a timeout on the broker makes good. */
export async function bestEffort(work: Promise<unknown>, timeoutMs: number): Promise<void> {
  await Promise.race([work.catch(() => {}), sleep(timeoutMs, undefined, { ref: false })]);
}

/** Makes a function that runs each job only after the one before it has settled. */
export function inTurn(): <Result>(job: () => Promise<Result>) => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve();
  return (job) => {
    const result = last.then(job, job);
    last = result;
    return result;
  };
}

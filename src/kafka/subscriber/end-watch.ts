import { type Observable, type OperatorFunction, type Subscriber, tap } from 'rxjs';

/**
 * To a source, an operator that throws looks like `take` having had enough: the subscription ends. This tells them
 * apart, by listening behind each operator that is piped from the source.
 */
export class EndWatch {
  #failure: { cause: unknown } | undefined;
  #hasCompleted = false;

  follow<Value>(source$: Observable<Value>): Observable<Value> {
    const listen = tap({
      error: (cause) => {
        this.#failure = { cause };
      },
      complete: () => {
        this.#hasCompleted = true;
      },
    });
    // What `publish` returns must stay as it is, for `refCount`.
    const listenTo = (piped$: Observable<unknown>): Observable<unknown> =>
      'connect' in piped$ || typeof piped$.subscribe !== 'function' ? piped$ : listen(piped$);
    source$.pipe = ((...operators: OperatorFunction<unknown, unknown>[]) =>
      this.follow(
        operators.reduce<Observable<unknown>>((piped$, operator) => listenTo(operator(piped$)), source$),
      )) as typeof source$.pipe;
    return source$;
  }

  /** Throws unless the value has been taken: the subscription goes on, or an operator has completed on it. */
  emit<Value>(subscriber: Subscriber<Value>, value: Value): void {
    if (subscriber.closed) return;
    this.#failure = undefined;
    this.#hasCompleted = false;
    subscriber.next(value);
    if (this.#failure || (subscriber.closed && !this.#hasCompleted))
      throw new Error('An operator has failed.', this.#failure);
  }
}

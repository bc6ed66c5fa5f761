import { EMPTY, Observable, type OperatorFunction, type Subscriber, tap } from 'rxjs';

/** What subscribes on behalf of an observer, where an operator has a class of its own. */
const ObserverSubscription = EMPTY.subscribe().constructor;

/**
 * To a source, an operator that throws looks like `take` having had enough: the subscription ends. This tells them
 * apart, by listening behind each operator that is piped from the source.
 */
export class EndWatch {
  #failure: { cause: unknown } | undefined;
  /** Whether the first subscription to end on this value had had enough. */
  #hadEnough: boolean | undefined;

  follow<Value>(source$: Observable<Value>): Observable<Value> {
    // What `publish` returns must stay as it is, for `refCount`.
    if ('connect' in source$ || typeof source$.subscribe !== 'function') return source$;
    const listen = tap<Value>({
      error: (cause) => (this.#failure = { cause }),
      complete: () => (this.#hadEnough = true),
    });
    const followed$ = new Observable<Value>((subscriber) => {
      subscriber.add(() => (this.#hadEnough ??= subscriber instanceof ObserverSubscription));
      return listen(source$).subscribe(subscriber);
    });
    followed$.pipe = ((...operators: OperatorFunction<Value, Value>[]) =>
      operators.reduce((piped$, each) => this.follow(each(piped$)), followed$)) as typeof source$.pipe;
    return followed$;
  }

  /** Throws unless the value has been taken: the subscription goes on, or it has had enough. */
  emit<Value>(subscriber: Subscriber<Value>, value: Value): void {
    if (subscriber.closed) return;
    this.#failure = undefined;
    this.#hadEnough = undefined;
    subscriber.next(value);
    if (this.#failure || (subscriber.closed && !this.#hadEnough))
      throw new Error('An operator has failed.', this.#failure);
  }
}

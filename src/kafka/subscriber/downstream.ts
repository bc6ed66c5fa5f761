/**
 * What became of a value after a source emitted it. RxJS has no acknowledgements, so this reads two fields of its
 * subscriptions that are not public. They have been the same since RxJS 7.5, and nothing else here depends on them.
 */
import { Observable, type Operator, type Subscriber, type Subscription } from 'rxjs';

interface SubscriptionInside {
  /** The next operator's subscriber, or the final observer. */
  destination?: unknown;
  /** What ends with it: among them, its upstream subscribers and their timers. */
  _finalizers?: unknown[] | null;
}

type ErrorListener = (cause: unknown) => void;

const errorListeners = new WeakMap<object, Set<ErrorListener>>();

function isSubscription(value: unknown): value is Subscription {
  return typeof value === 'object' && value !== null && 'add' in value && 'unsubscribe' in value;
}

/** The subscribers from a source's own to the last, which is the observer's or that of a `share`. */
export function chainFrom(subscriber: Subscriber<unknown>): Subscriber<unknown>[] {
  const { destination } = subscriber as unknown as SubscriptionInside;
  return [subscriber, ...(isSubscription(destination) ? chainFrom(destination as Subscriber<unknown>) : [])];
}

/** Learns of the failures of the operators after one source. To the source, they look like `take` having had enough. */
export class FailureWatch {
  #failure: { cause: unknown } | undefined;

  /** A `share` hides its subscribers from the source, so they are watched as they subscribe to what is piped from it. */
  follow<Value>(source$: Observable<Value>): Observable<Value> {
    const watch = this;
    // `publish` lends this method to an Observable of its own, so it must go by `this`.
    source$.lift = function <Result>(operator?: Operator<Value, Result>): Observable<Result> {
      const lifted$ = Observable.prototype.lift.call(this, {
        call: (subscriber, source) => {
          watch.#watch(subscriber);
          return operator?.call(subscriber, source);
        },
      });
      return watch.follow(lifted$ as Observable<Result>);
    };
    return source$;
  }

  /** Emits as `subscriber.next` does, but throws if an operator fails on the value. */
  emitterFor<Value>(subscriber: Subscriber<Value>): (value: Value) => void {
    this.#watch(subscriber);
    return (value) => {
      this.#failure = undefined;
      subscriber.next(value);
      if (this.#failure) throw new Error('An operator has failed.', this.#failure);
    };
  }

  #watch(subscriber: Subscriber<unknown>): void {
    const listener = (cause: unknown): void => {
      this.#failure = { cause };
    };
    for (const link of chainFrom(subscriber)) {
      const listeners = errorListenersOf(link);
      listeners.add(listener);
      subscriber.add(() => listeners.delete(listener));
    }
  }
}

/** A subscriber after `retry` or `switchMap` outlives any number of sources, so it is wrapped only once. */
function errorListenersOf(link: Subscriber<unknown>): Set<ErrorListener> {
  const known = errorListeners.get(link);
  if (known) return known;
  const listeners = new Set<ErrorListener>();
  const passOn = link.error.bind(link);
  link.error = (cause): void => {
    for (const listener of listeners) listener(cause);
    passOn(cause);
  };
  errorListeners.set(link, listeners);
  return listeners;
}

/**
 * How many promises, timers and other inner sources the operators upstream of a subscription are waiting for.
 * Listening to a Subject, as the groups of `groupBy` do for good, is not such a wait.
 */
export function countWaits(subscription: Subscription): number {
  const inner = ((subscription as unknown as SubscriptionInside)._finalizers ?? []).filter(isSubscription);
  if (inner.length > 0) return inner.reduce((sum, each) => sum + countWaits(each), 0);
  return Number(!subscription.closed && ('next' in subscription || 'schedule' in subscription));
}

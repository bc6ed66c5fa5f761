import { AsyncLocalStorage } from 'node:async_hooks';
import type { Subscription } from 'rxjs';
import type { Stretch } from './stretch.js';
import type { Unanswered } from './unanswered.js';

export interface FlowSink {
  /** Its subscription to the operators before it. */
  readonly upstream: Subscription;
  /** Resolves to whether everything that it has been given so far is stored. */
  flush(): Promise<boolean>;
}

interface FlowSource {
  readonly unanswered: Unanswered;
  readonly stretch: Stretch;
}

/** The `fromKafka`s and `toKafka`s of one pipeline. */
export class Flow {
  readonly sources = new Set<FlowSource>();
  readonly sinks = new Set<FlowSink>();

  /** All sources pause for one, or the first to read on would end the rest before the others had seen it. */
  get needsRest(): boolean {
    for (const { stretch } of this.sources) if (stretch.isFull) return this.sinks.size > 0;
    return false;
  }
}

/**
 * How they find each other, whatever operators lie between. A sink subscribes inside its flow, which reaches its
 * sources. A source emits inside its flow, which reaches the sinks that came later, through a `share`.
 */
export const currentFlow = new AsyncLocalStorage<Flow>();

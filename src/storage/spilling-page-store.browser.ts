import { MemoryPageStore } from '../join/store/page-store.js';

/** A browser has no file to spill to, so its pages stay in memory until they expire. */
export class SpillingPageStore extends MemoryPageStore {
  constructor(readonly mostBytes: number) {
    super();
  }

  async close(): Promise<void> {
    this.held.clear();
  }
}

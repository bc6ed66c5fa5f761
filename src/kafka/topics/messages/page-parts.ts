import type { Page } from '../../../join/store/page.js';
import type { IncomingMessage, OutgoingMessage } from '../../client/types.js';
import { cutIntoParts } from './parts.js';

const CONTINUES = 'continues';

/**
 * A page that the `join` topic holds goes as its stamp alone. Any other may outgrow a message, if it has a copy of a wide
 * ticket. The log has one writer, so parts stay in a row.
 */
export function toPageParts(page: Page): Pick<OutgoingMessage, 'key' | 'value'>[] {
  const bytes = page.isFetched ? page.sealedStamp : Buffer.concat(page.parts);
  return cutIntoParts(bytes).map(({ part, isLast }) => ({ key: isLast ? null : CONTINUES, value: part }));
}

export class PartJoiner {
  private readonly parts: Buffer[] = [];

  /** Returns the whole once it has seen the last part. A message that was never cut is its own last part. */
  add({ key, value }: IncomingMessage): Buffer | undefined {
    this.parts.push(value ?? Buffer.alloc(0));
    if (key !== null) return undefined;
    return this.parts.length === 1 ? this.parts.pop() : Buffer.concat(this.parts.splice(0));
  }
}

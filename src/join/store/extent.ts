/**
 * An extent says where an item lies in its page, in one word of the index. The upper bits are its start, and the lower
 * bits its length in blocks. Where either is too large for that, it is the start alone, with every bit inverted.
 */
const LENGTH_BITS = 11;
const MOST_BLOCKS = 2 ** LENGTH_BITS - 1;
const LAST_START = 2 ** (31 - LENGTH_BITS) - 1;
const BLOCK_BITS = 5;

/** No item has this one. It is for an item of which only the page is known. */
export const UNKNOWN_EXTENT = 0;

export function extentOf(start: number, length: number): number {
  const blocks = ((length - 1) >>> BLOCK_BITS) + 1;
  return blocks > MOST_BLOCKS || start > LAST_START ? ~start : (start << LENGTH_BITS) | blocks;
}

export function startOf(extent: number): number {
  return extent < 0 ? ~extent : extent >> LENGTH_BITS;
}

/** It is rounded up, so it may reach past the item. 0 if the extent does not say. */
export function lengthOf(extent: number): number {
  return extent < 0 ? 0 : (extent & MOST_BLOCKS) << BLOCK_BITS;
}

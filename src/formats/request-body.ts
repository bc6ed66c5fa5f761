import { orRefusal } from '../errors.js';
import { parseJsonExactly, textOf } from './json.js';
import type { MessageDecoder, RawMessage, SourceRole } from './types.js';

const BEGINS_AS_LIST = /^\s*\[/;

/**
 * The messages of an HTTP body that is a JSON list of them. Undefined if the body is one message, which in some
 * formats is itself a list, or merely begins like one.
 */
export function splitList(
  body: RawMessage,
  decoder: MessageDecoder,
  role: SourceRole,
): RawMessage[] | undefined {
  const { value, headers } = body;
  if (!value || !BEGINS_AS_LIST.test(value.toString('latin1', 0, 64))) return undefined;
  const records = orRefusal(() => decoder.decode(body, role));
  if (Array.isArray(records) && records.length > 0) return undefined;
  const items = parseJsonExactly(textOf(value)) as unknown[];
  return items.map((item) => ({ value: Buffer.from(JSON.stringify(item)), headers }));
}

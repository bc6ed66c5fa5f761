import { createRequire } from 'node:module';
import type { Namespace, Type } from 'protobufjs';
import { splitMessageIndexes } from './framing.js';

const require = createRequire(import.meta.url);

/** Loaded at first use: most topics need none of it. */
export function protobufjs(): typeof import('protobufjs') {
  return require('protobufjs');
}

/** A field at its default is not sent, yet label 0 is a label. */
const AS_PLAIN_VALUES = { longs: String, enums: String, defaults: true };

/** A reader for the last of `schemas`. The earlier ones are the files that it imports. */
export function compileProtobuf(schemas: readonly string[]): (payload: Buffer) => unknown {
  const { Root, common, parse } = protobufjs();
  const root = new Root();
  const load = (schema: string): ReturnType<typeof parse> => parse(schema, root, { keepCase: true });

  // Message indexes count this file's types alone, so they are listed before its imports join them.
  const own = load(schemas[schemas.length - 1]);
  const topLevel = typesIn(own.package ? root.define(own.package) : root);
  const imports = [own, ...schemas.slice(0, -1).map(load)].flatMap((file) => file.imports ?? []);
  for (const name of new Set(imports)) {
    const builtIn = common.get(name)?.nested;
    if (builtIn) root.addJSON(builtIn);
  }

  return (bytes) => {
    const { indexes, payload } = splitMessageIndexes(bytes);
    let type: Type | undefined;
    for (const index of indexes) {
      type = (type ? typesIn(type) : topLevel)[index];
      if (!type) break;
    }
    if (!type) throw new Error('it names a message type that the schema does not have');
    const message = type.decode(payload);
    const value = type.toObject(message, AS_PLAIN_VALUES);
    if (hasBlindLabel(type) && Object.keys(value.probs ?? []).length > 0) {
      if (Reflect.get(message, 'label')) {
        throw new Error('beside probs, a label of 0 looks like no label: declare the field "optional"');
      }
      delete value.label;
    }
    return value;
  };
}

/** A plain number is not sent when it is 0, so every prediction without a label would seem to have label 0. */
function hasBlindLabel({ fields: { label } }: Type): boolean {
  return label !== undefined && label.type !== 'string' && !label.hasPresence;
}

function typesIn(namespace: Namespace): Type[] {
  return namespace.nestedArray.filter(
    (nested): nested is Type => 'fieldsArray' in nested && 'decode' in nested,
  );
}

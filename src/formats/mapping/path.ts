import { compile, isRegistered, type JSONValue, TreeInterpreter } from '@jmespath-community/jmespath';
import { ConfigError, messageOf, RecordError } from '../../errors.js';
import type { ClassName } from '../../records/records.js';
import { registerPathFunctions } from './path-functions.js';

/** What a path can see. */
export interface PathScope {
  value: unknown;
  key: unknown;
  /** By lower-case name. */
  headers: Record<string, string>;
  /** The options of these names. */
  classes: readonly ClassName[] | undefined;
  scale?: string;
}

/** Finds one thing in a message. Null, empty text and, as a rule, an empty list all come back as undefined. */
export type Path = (scope: PathScope) => unknown;

const ROOTS = ['value', 'key', 'headers', 'classes'];

registerPathFunctions();

export function compilePath(expression: string, keepsEmptyList = false): Path {
  const tree = parse(expression);
  return (scope) => {
    try {
      const found = TreeInterpreter.search(tree, scope as unknown as JSONValue);
      return found === null || found === '' || (Array.isArray(found) && found.length === 0 && !keepsEmptyList)
        ? undefined
        : found;
    } catch (cause) {
      if (cause instanceof RecordError) throw cause;
      throw new RecordError(`the message does not fit the path ${expression}: ${messageOf(cause)}`, {
        cause,
      });
    }
  };
}

type Tree = ReturnType<typeof compile>;

function parse(expression: string): Tree {
  let tree: Tree;
  try {
    tree = compile(expression);
  } catch (cause) {
    const hint = /\w-\w/.test(expression) ? '; a name with a dash needs double quotes' : '';
    throw new ConfigError(`is not a JMESPath: ${messageOf(cause)}${hint}`, { cause });
  }
  checkStart(tree);
  checkFunctions(tree);
  return tree;
}

/** JMESPath itself notices an unknown function only when a message reaches it. */
function checkFunctions(node: unknown): void {
  const tree = node as Tree | null;
  if (typeof tree !== 'object' || tree === null || tree.type === 'Literal') return;
  if (tree.type === 'Function' && !isRegistered(tree.name)) {
    throw new ConfigError(`calls ${tree.name}(), which does not exist`);
  }
  Object.values(tree).forEach(checkFunctions);
}

/** A path that starts anywhere else finds nothing in any message, so it is refused before the first one. */
function checkStart(tree: Tree): void {
  if (tree.type === 'Field' && !ROOTS.includes(tree.name)) {
    throw new ConfigError(
      `must start at value, key or headers, as in value.${tree.name}. ` +
        `Quote text as 'text', and a name with a dash as headers."x-id"`,
    );
  }
  if ('left' in tree) checkStart(tree.left);
  if (['OrExpression', 'AndExpression', 'Comparator', 'Arithmetic'].includes(tree.type) && 'right' in tree) {
    checkStart(tree.right);
  }
}

import { readFile } from 'node:fs/promises';
import { isMap, isNode, LineCounter, parseAllDocuments, visit } from 'yaml';
import { ConfigError } from '../../errors.js';
import { unreadableFile } from '../../formats/files/unreadable-file.js';
import { foldName } from '../../formats/fold-name.js';
import type { Setting } from './setting.js';

/** A line's indent, and the gap after its key. Text copied from a web page has no-break spaces there. */
const LINE_START = /^[ \u00a0-]*([\w-]+:[ \u00a0]+)?/gm;

export async function settingsFromFile(path: string): Promise<Setting[]> {
  const text = (await readText(path))
    .replace(/\r\n?/g, '\n')
    .replace(LINE_START, (start) => start.replaceAll('\u00a0', ' '));
  const lineCounter = new LineCounter();
  const at = (offset = 0): string => `${path}:${lineCounter.linePos(offset).line}`;
  // Pretty errors would quote the file, which may hold a password.
  const documents = parseAllDocuments(text, { lineCounter, prettyErrors: false });
  const settings = new Map<string, Setting>();

  for (const document of documents) {
    const [error] = document.errors;
    if (error) throw new ConfigError(`${at(error.pos[0])}: not valid YAML: ${error.message}`);
    if (!isMap(document.contents)) {
      if (!document.contents?.toJSON()) continue;
      throw new ConfigError(`${at(document.contents.range[0])}: expected lines such as "alpha: 0.1"`);
    }
    // The option decides what its text means, so a password 0123 or a class 1.10 is not rounded to a number.
    visit(document, {
      Scalar(_, scalar): void {
        if (scalar.value !== null) scalar.value = scalar.source;
      },
    });
    for (const { key, value: node } of document.contents.items) {
      const name = String(key);
      const place = `${at(key?.range[0])}: ${name}`;
      const earlier = settings.get(foldName(name));
      if (earlier) throw new ConfigError(`${place}: is already set at ${earlier.place}`);
      try {
        const value: unknown = isNode(node) ? node.toJS(document) : null;
        settings.set(foldName(name), { name, value, place, source: 'file' });
      } catch (cause) {
        throw new ConfigError(
          `${place}: its alias cannot be resolved. Put text that starts with * in quotes`,
          { cause },
        );
      }
    }
  }
  return [...settings.values()];
}

async function readText(path: string): Promise<string> {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path));
  } catch (error) {
    throw error instanceof TypeError
      ? new ConfigError(`${path}: not UTF-8 text`)
      : unreadableFile(path, error);
  }
}

import {
  closeSync,
  fstatSync,
  fsyncSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { ENVELOPE_BYTES, isKind } from '../codec/envelope.js';
import { sealData, unsealData } from '../codec/plain-data.js';
import { StateError } from '../errors.js';
import { readAnyPage } from '../join/store/old-pages.js';
import type { Page } from '../join/store/page.js';

/** Of the state, only this matters here. */
interface Head {
  firstPage: number;
  nextPage: number;
}

type UseState<State> = (state: State, pages: Iterable<Page>) => void;

/** The state and then its pages, each behind its length. The old file is replaced only by a whole new one. */
export function writeStateFile(path: string, state: Head, pages: Iterable<Page>): void {
  namingFailure(`Cannot save to ${path}`, () => write(path, state, pages));
}

/** Hands `use` the state and its pages. Any fault in the file is a StateError that names it. */
export function readStateFile<State extends Head>(path: string, use: UseState<State>): void {
  namingFailure(`Cannot resume from ${path}`, () => readInto(path, use));
}

/** Turns a failure of the file system into a StateError. */
function namingFailure(action: string, work: () => void): void {
  try {
    work();
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new StateError(`${action}: ${error.message}`, { cause: error });
  }
}

function write(path: string, state: Head, pages: Iterable<Page>): void {
  const draft = `${path}.${process.pid}.tmp`;
  const file = openSync(draft, 'w', 0o600);
  const append = (...parts: Buffer[]): void => {
    const length = Buffer.alloc(4);
    length.writeUInt32LE(parts.reduce((sum, part) => sum + part.length, 0));
    writeFileSync(file, Buffer.concat([length, ...parts]));
  };
  try {
    try {
      append(sealData('state', state));
      for (const page of pages) append(...page.parts);
      fsyncSync(file);
    } finally {
      closeSync(file);
    }
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

function readInto<State extends Head>(path: string, use: UseState<State>): void {
  const file = openSync(path, 'r');
  let bytesLeft = fstatSync(file).size;
  const read = (length: number): Buffer => {
    if (length > bytesLeft) throw new StateError('it is cut short or corrupt');
    const bytes = Buffer.allocUnsafe(length);
    bytesLeft -= readSync(file, bytes);
    return bytes;
  };
  function* pages(count: number): Generator<Page> {
    for (let left = count; left > 0; left--) yield readAnyPage(read(read(4).readUInt32LE())).verified();
  }
  try {
    const start = read(Math.min(bytesLeft, 4 + ENVELOPE_BYTES));
    const envelope = start.subarray(4);
    if (!isKind('state', envelope)) throw new StateError('it is not a Coverset state file');
    const body = read(Math.max(0, start.readUInt32LE() - ENVELOPE_BYTES));
    const state = unsealData<State>('state', Buffer.concat([envelope, body]));
    use(state, pages(state.nextPage - state.firstPage));
  } catch (error) {
    if (!(error instanceof StateError)) throw error;
    throw new StateError(`Cannot resume from ${path}: ${error.message}. The file was left as it is.`);
  } finally {
    closeSync(file);
  }
}

import { StateError } from '../errors.js';
import type { Page } from '../join/store/page.js';

export function writeStateFile(path: string, _state: object, _pages: Iterable<Page>): void {
  throw new StateError(`Cannot save to ${path}: a browser has no files`);
}

export function readStateFile<State>(
  path: string,
  _use: (state: State, pages: Iterable<Page>) => void,
): void {
  throw new StateError(`Cannot resume from ${path}: a browser has no files`);
}

import { readdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { StateError } from '../../src/errors.js';
import { DiskPageStore } from '../../src/storage/disk-page-store.js';
import { scratchFolder } from '../support/folders.js';

const MIB = 1024 * 1024;
const page = (number, bytes = 100) => ({
  number,
  parts: [Buffer.alloc(10, number + 1), Buffer.alloc(bytes - 10, number + 1)],
});
const checkpoint = (text) => Buffer.from(text);

function reopen(store, prefix) {
  store.close();
  const reopened = DiskPageStore.open(prefix);
  onTestFinished(() => reopened.close());
  return reopened;
}

test('gives back its pages and its last checkpoint, and not those of another partition', () => {
  const folder = scratchFolder();
  const [store, other] = ['waiting-1', 'waiting-11'].map((name) => DiskPageStore.open(folder(name)));
  store.write([page(5), page(6)], 5, checkpoint('a long one'));
  store.write([page(6), page(7)], 5, checkpoint('short'));
  other.write([page(8)], 0, checkpoint('other'));
  other.close();
  const reopened = reopen(store, folder('waiting-1'));
  expect(String(reopened.checkpoint)).toBe('short');
  expect([4, 5, 6, 7, 8].map((number) => reopened.read(number)?.[0])).toEqual([
    undefined,
    6,
    7,
    8,
    undefined,
  ]);
  const target = Buffer.alloc(4);
  expect(reopened.copy(6, 98, 4, target, 1)).toBe(true);
  expect([...target]).toEqual([0, 7, 7, 0]);
});

test('forgets a page that a crash cut short, and takes it again', () => {
  const folder = scratchFolder();
  const store = DiskPageStore.open(folder('w'));
  store.write([page(0), page(1)], 0, checkpoint('c'));
  truncateSync(folder('w.0.pages'), 150);
  expect(() => store.read(1)).toThrow(StateError);
  const reopened = reopen(store, folder('w'));
  expect(reopened.read(1)).toBeUndefined();
  reopened.write([page(0), page(1), page(2)], 0);
  expect([0, 1, 2].map((number) => reopened.read(number))).toEqual(
    [0, 1, 2].map((number) => Buffer.concat(page(number).parts)),
  );
});

test('frees the room of expired pages, and goes on after its folder is deleted', () => {
  const folder = scratchFolder();
  const store = DiskPageStore.open(folder('cache/w'));
  onTestFinished(() => store.close());
  for (let number = 0; number < 60; number++) {
    if (number === 20) rmSync(folder('cache'), { recursive: true });
    const keepFrom = Math.max(0, number - 10);
    store.write([page(number, MIB)], keepFrom, checkpoint('c'));
    expect(store.read(keepFrom)[0]).toBe(keepFrom + 1);
  }
  const sizes = readdirSync(folder('cache')).map((name) => statSync(folder(`cache/${name}`)).size);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(20 * MIB);
});

test('removes the cache of the first release, and is empty once cleared', () => {
  const folder = scratchFolder();
  folder('w.mdb', 'old');
  const store = DiskPageStore.open(folder('w'));
  store.write([page(0)], 0, checkpoint('c'));
  store.clear();
  expect(reopen(store, folder('w')).checkpoint).toBeUndefined();
  expect(readdirSync(folder())).toEqual(['w.checkpoint']);
});

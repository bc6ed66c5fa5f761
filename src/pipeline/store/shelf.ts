import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { RootDatabase } from 'lmdb';
import type { Page } from './page.js';

const CHECKPOINT_KEY = -1;

/** Pages on disk, by number, in LMDB. */
export class Shelf {
  private constructor(
    private readonly database: RootDatabase<Buffer, number>,
    private readonly onClosed?: () => void,
  ) {}

  static open(file: string): Shelf {
    return new Shelf(openDatabase(file));
  }

  /** Leaves nothing behind, however the process ends, where the system lets open files be removed. */
  static temporary(): Shelf {
    const folder = mkdtempSync(join(tmpdir(), 'coverset-'));
    const database = openDatabase(join(folder, 'pages.mdb'));
    const remove = (): void => rmSync(folder, { recursive: true, force: true });
    if (process.platform !== 'win32') remove();
    return new Shelf(database, remove);
  }

  /** What the owner stored with the last write. */
  get checkpoint(): Buffer | undefined {
    return this.database.getBinary(CHECKPOINT_KEY);
  }

  read(pageNumber: number): Buffer | undefined {
    return this.database.getBinary(pageNumber);
  }

  /** Adds pages, drops those numbered below `keepFrom`, and stores the checkpoint, all or nothing. */
  write(pages: readonly Page[], keepFrom: number, checkpoint?: Buffer): void {
    const { database } = this;
    database.transactionSync(() => {
      for (const stale of [...database.getKeys({ start: 0, end: keepFrom })]) database.removeSync(stale);
      for (const page of pages) if (page.number >= keepFrom) database.putSync(page.number, page.sealed);
      if (checkpoint) database.putSync(CHECKPOINT_KEY, checkpoint);
    });
  }

  clear(): void {
    this.database.clearSync();
  }

  async close(): Promise<void> {
    await this.database.close();
    this.onClosed?.();
  }
}

function openDatabase(path: string): RootDatabase<Buffer, number> {
  // Loaded on first use: most embedded pipelines never outgrow memory.
  const lmdb: typeof import('lmdb') = createRequire(import.meta.url)('lmdb');
  // A shelf is a cache, so nothing waits for the disk.
  return lmdb.open({ path, noSubdir: true, encoding: 'binary', noSync: true });
}

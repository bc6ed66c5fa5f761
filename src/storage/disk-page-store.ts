import {
  closeSync,
  constants,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeSync,
} from 'node:fs';
import { basename, dirname } from 'node:path';
import type { PageStore, SealedPage } from '../join/store/page-store.js';
import { writingTo } from './disk-failures.js';
import { Segment } from './segment.js';
import { SegmentLog } from './segment-log.js';

const SEGMENT_NAME = /^(.*)\.(\d+)\.pages$/;

/**
 * Pages that outlast the process, in files whose names begin with `prefix`. Its owner must check what an earlier run
 * left before trusting it: the checkpoint against its log, and each page against its checksum.
 */
export class DiskPageStore implements PageStore {
  /** What the owner stored with the last write. */
  checkpoint: Buffer | undefined;
  private readonly log: SegmentLog;
  private readonly checkpointFile: number;

  private constructor(private readonly prefix: string) {
    this.checkpointFile = this.openFile(`${prefix}.checkpoint`);
    // It lies behind its length, so that it can be overwritten in place.
    const saved = readFileSync(this.checkpointFile);
    const length = saved.length > 4 ? saved.readUInt32LE() : 0;
    if (length > 0 && 4 + length <= saved.length) this.checkpoint = saved.subarray(4, 4 + length);
    const segments = readdirSync(dirname(prefix))
      .map((name) => SEGMENT_NAME.exec(name))
      .flatMap((match) => (match?.[1] === basename(prefix) ? [this.openSegment(Number(match[2]))] : []))
      .sort((a, b) => a.firstPage - b.firstPage);
    for (const segment of segments) segment.scan();
    this.log = new SegmentLog((firstPage) => this.openSegment(firstPage), segments);
  }

  static open(prefix: string): DiskPageStore {
    // The first release kept this cache in LMDB. Kafka restores it.
    for (const ending of ['.mdb', '.mdb-lock', '.mdb-restoring']) rmSync(prefix + ending, { force: true });
    return writingTo(prefix, () => new DiskPageStore(prefix));
  }

  read(pageNumber: number): Buffer | undefined {
    return this.log.read(pageNumber);
  }

  copy(pageNumber: number, start: number, length: number, target: Buffer, at: number): boolean {
    return this.log.copy(pageNumber, start, length, target, at);
  }

  /** In this order, a crash at any point leaves every page that the stored checkpoint needs. */
  write(pages: readonly SealedPage[], keepFrom: number, checkpoint?: Buffer): void {
    writingTo(this.prefix, () => {
      this.log.append(pages.filter(({ number }) => number >= keepFrom));
      if (!checkpoint) return;
      this.storeCheckpoint(checkpoint);
      this.log.dropBefore(keepFrom);
    });
  }

  clear(): void {
    writingTo(this.prefix, () => {
      this.storeCheckpoint(undefined);
      this.log.dropBefore(Number.MAX_SAFE_INTEGER);
    });
  }

  close(): void {
    this.log.close();
    closeSync(this.checkpointFile);
  }

  private storeCheckpoint(checkpoint: Buffer | undefined): void {
    const stored = Buffer.concat([Buffer.alloc(4), ...(checkpoint ? [checkpoint] : [])]);
    stored.writeUInt32LE(stored.length - 4);
    writeSync(this.checkpointFile, stored, 0, stored.length, 0);
    this.checkpoint = checkpoint;
  }

  private openSegment(firstPage: number): Segment {
    const path = `${this.prefix}.${firstPage}.pages`;
    return new Segment(firstPage, this.openFile(path), path);
  }

  /** The folder is made again if it was deleted. Files that were open then work on until they are closed. */
  private openFile(path: string): number {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    return openSync(path, constants.O_RDWR | constants.O_CREAT, 0o600);
  }
}

import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { CoversetError, messageOf, UnavailableError } from '../../../errors.js';
import { Shelf } from '../../../pipeline/store/shelf.js';

export const RESTORING = '-restoring';

/**
 * Opens a cache file, and lets `restore` read it through. LMDB can die of a damaged file without an error to
 * catch, so a marker stands beside it meanwhile. A file that is found with its marker is thrown away.
 */
export async function openShelf<Restored>(
  file: string,
  restore: (shelf: Shelf) => Promise<Restored>,
): Promise<Restored> {
  const marker = file + RESTORING;
  if (existsSync(marker)) for (const path of [file, `${file}-lock`]) rmSync(path, { force: true });
  const isInherited = existsSync(file);
  writeFileSync(marker, '');
  let shelf: Shelf | undefined;
  try {
    shelf = Shelf.open(file);
    const restored = await restore(shelf);
    rmSync(marker);
    return restored;
  } catch (error) {
    await shelf?.close();
    if (error instanceof CoversetError) rmSync(marker);
    else if (isInherited)
      throw new UnavailableError(`The disk cache is damaged, so Kafka will restore it: ${messageOf(error)}`);
    throw error;
  }
}

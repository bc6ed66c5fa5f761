import seedrandom from 'seedrandom';
import { importBuilt } from '../harness/built.js';
import { readPool } from '../harness/inputs.js';
import type { Job, Work } from './job.js';

const SETTINGS = { score: 'raps', lambda: 0.01, kReg: 1, setRule: 'non-empty' } as const;

/** Makes the sets of the same rows, at the same threshold, by the definition or by one of the fast paths. */
export async function fastPaths({ side, pool, window, checked }: Job): Promise<Work> {
  const { Scorer } = await importBuilt('conformal/scores/scores');
  const { SetSelector } = await importBuilt('conformal/sets/sets');
  const { ClassThresholdSelector } = await importBuilt('conformal/sets/class-thresholds');
  const { writeMembers } = await importBuilt('conformal/sets/membership');
  const { BLOCK_VALUES, MaskWriter } = await importBuilt('conformal/sets/mask');
  const { NarrowMaskWriter } = await importBuilt('conformal/sets/narrow-mask');
  const { classes } = pool;
  const { rows, labels } = readPool(pool);
  const draws = Float64Array.from(rows, seedrandom.alea('draws'));
  const scorer = new Scorer(SETTINGS);
  const heldOut = Float64Array.from({ length: window }, (_, at) =>
    scorer.ofClass(rows[at], labels[at], draws[at]),
  );
  const threshold = heldOut.sort()[Math.floor(0.9 * window)];
  const thresholds = new Float64Array(Math.max(classes, BLOCK_VALUES)).fill(threshold);

  const values = new Float64Array(rows[0].buffer, 0, checked * classes);
  const mask = new Uint8Array(values.length);
  const selector = new SetSelector(SETTINGS);
  const bands = new ClassThresholdSelector(SETTINGS, selector);
  const scores = new Float64Array(classes);
  const members = new Uint8Array(classes);
  const byRow = (write: (row: Float64Array, u: number, start: number) => void) => (): void => {
    for (let at = 0; at < checked; at++) {
      selector.start(rows[at]);
      write(rows[at], draws[at], at * classes);
    }
  };
  const byBlock = (writer: Pick<InstanceType<typeof MaskWriter>, 'writeRows'>) => (): void => {
    const rowsPerBlock = Math.ceil(BLOCK_VALUES / classes);
    for (let at = 0; at < checked; at += rowsPerBlock) {
      const block = values.subarray(at * classes, (at + rowsPerBlock) * classes);
      writer.writeRows(block, thresholds, draws.subarray(at), mask.subarray(at * classes));
    }
  };
  const paths: Record<string, () => void> = {
    membership: byRow((row, u, start) => {
      selector.scoreAll(u, scores);
      writeMembers(row, scores, thresholds, SETTINGS.setRule, members);
      mask.set(members, start);
    }),
    sets: byRow((_, u, start) => {
      const size = selector.sizeAt(threshold, u);
      for (let rank = 0; rank < size; rank++) mask[start + selector.ranking.columns[rank]] = 1;
    }),
    'class-thresholds': byRow((row, u, start) => {
      for (const column of bands.select(row, thresholds, u)) mask[start + column] = 1;
    }),
    mask: byBlock(new MaskWriter(SETTINGS, classes)),
    'narrow-mask': byBlock(new NarrowMaskWriter(SETTINGS, classes)),
  };

  return {
    nextStep() {
      mask.fill(0);
      return () => {
        paths[side]();
        return checked;
      };
    },
  };
}

import { compact, noteMiss, printTable } from './report.js';

export interface Quality {
  coverage: number;
  meanSetSize: number;
}

/** The sides draw their own random numbers, so their sets agree only on average. */
const COVERAGE_TOLERANCE = 0.025;
const SIZE_TOLERANCE = 0.08;

export class QualityTally {
  private count = 0;
  private covered = 0;
  private sizeSum = 0;

  add(size: number, isCovered: boolean): void {
    this.count++;
    this.sizeSum += size;
    this.covered += Number(isCovered);
  }

  get quality(): Quality {
    return { coverage: this.covered / this.count, meanSetSize: this.sizeSum / this.count };
  }
}

/** Holds each peer's sets against Coverset's, and shows where each peer came furthest from them. */
export class Equivalence {
  private readonly worst = new Map<string, { gap: number; cells: string[] }>();

  compare(input: string, peer: string, rule: string, ours: Quality, theirs: Quality): void {
    const gap = Math.max(
      Math.abs(ours.coverage - theirs.coverage) / COVERAGE_TOLERANCE,
      Math.abs(ours.meanSetSize / theirs.meanSetSize - 1) / SIZE_TOLERANCE,
    );
    const agree = gap <= 1;
    if (!agree) noteMiss(`${input}: ${peer} gives ${describe(theirs)}, but Coverset ${describe(ours)}`);
    if (gap <= (this.worst.get(peer)?.gap ?? -1)) return;
    const cells = [peer, rule, input, describe(ours), describe(theirs), agree ? 'yes' : '**no**'];
    this.worst.set(peer, { gap, cells });
  }

  print(title: string): void {
    printTable(
      `${title}: are the sets equivalent?`,
      `Coverage / mean size, on the input where they differ most. Coverage must agree within ${COVERAGE_TOLERANCE}, and size within ${100 * SIZE_TOLERANCE}%.`,
      ['Side', 'Rule', 'Input', 'Coverset', 'That side', 'Agree'],
      [...this.worst.values()].map(({ cells }) => cells),
    );
  }
}

function describe({ coverage, meanSetSize }: Quality): string {
  return `${coverage.toFixed(3)} / ${compact(meanSetSize)}`;
}

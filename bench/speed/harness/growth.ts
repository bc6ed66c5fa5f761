import { judge, median, printTable, spread } from './report.js';

/** Ten times the job, with room for a sort's logarithm and for noise. */
const MOST_GROWTH = 12;

export interface Growth {
  name: string;
  small: number[];
  large: number[];
}

export function printGrowth(title: string, note: string, growths: Growth[]): void {
  printTable(
    title,
    note,
    ['Feature', 'Small', 'Ten times as large', 'Growth', 'Target', 'Holds'],
    growths.map(({ name, small, large }) => [
      ...[name, spread(small), spread(large)],
      // A small run that is lost in the noise shows nothing, and must not pass for slow growth.
      ...judge(`${title}, ${name}`, median(large) / Math.max(0, median(small)), { atMost: MOST_GROWTH }),
    ]),
  );
}

import { PATH_OPTIONS } from '../formats/mapping/mapping.js';
import type { FileOptions } from '../formats/options.js';
import { fileShape } from '../formats/options.js';
import { formatOf } from '../formats/read-file.js';
import { type Unused, unusedIf } from './command.js';

const COLUMNS = [...Object.keys(fileShape).filter((key) => key !== 'format'), 'passFields'];

/** What a command that reads these files, and no topic, would make no use of. */
export function unusedByFiles(
  path: string,
  { labels, calibration, format }: FileOptions & { labels?: string; calibration?: string },
): Unused[] {
  const formats = [path, labels, calibration].flatMap((file) => (file ? formatOf(file, format) : []));
  const delimited = ['csv', 'tsv'];
  const isAsked = (each: string): boolean =>
    each === format || (delimited.includes(each) && delimited.includes(format));
  return [
    ...unusedIf(!labels, ['labelIdColumn'], 'without --labels'),
    ...unusedIf(!formats.some(isAsked), ['format'], "where a file's name gives its format"),
    ...unusedIf(
      formats.every((each) => each === 'npy'),
      COLUMNS,
      'on a NumPy array, which has no columns by name',
    ),
    ...unusedIf(
      !formats.includes('jsonl') && !formats.includes('parquet'),
      PATH_OPTIONS,
      'on a table: name its columns with --id-column, --label-column, --probs-column or --time-column',
    ),
  ];
}

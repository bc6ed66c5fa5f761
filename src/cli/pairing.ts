import { statSync } from 'node:fs';
import { ConfigError } from '../errors.js';
import type { FileOptions } from '../formats/options.js';
import { readRecordFile } from '../formats/read-file.js';
import type { Numbering, SourceRole } from '../formats/types.js';

/** Labels without ids go to predictions by position, where one missing row would shift all that follow. */
export function checkRowsPair(predictions: Numbering | undefined, labels: Numbering): void {
  const refuse = (cause: string): never => {
    throw new ConfigError(
      `The labels have no ids, and cannot be paired with the predictions by position: ${cause}`,
    );
  };
  if (!predictions) refuse('those have ids. Give the labels an id column.');
  else if (predictions.rows !== labels.rows) {
    refuse(
      `there are ${predictions.rows} rows of predictions and ${labels.rows} of labels. ` +
        'Blank rows do not count, so write NA for a missing label, or give both files ids.',
    );
  } else if (
    predictions.firstRowAfterBlank &&
    labels.firstRowAfterBlank &&
    predictions.firstRowAfterBlank !== labels.firstRowAfterBlank
  ) {
    refuse('both files have blank rows, in different places. Remove those, or give both files ids.');
  }
}

/** A pipe can be read only once. */
export function canReadAgain(path: string): boolean {
  return path !== '-' && statSync(path).isFile();
}

/** Reads a whole file to count its rows. Undefined if they have ids. */
export async function numberingOf(
  path: string,
  options: FileOptions,
  role: SourceRole,
): Promise<Numbering | undefined> {
  let numbering: Numbering | undefined;
  for await (const batch of readRecordFile(path, options, { role })) numbering = batch.numbering;
  return numbering;
}

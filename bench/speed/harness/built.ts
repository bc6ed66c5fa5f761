import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

/** The built package that is measured. */
export const DIST = resolve(process.env.BENCH_DIST ?? join(import.meta.dirname, '../../../dist'));
export const cliOf = (dist: string): string => join(dist, 'cli/main.js');
export const CLI = cliOf(DIST);

interface Modules {
  index: typeof import('../../../src/index.js');
  'kafka/index': typeof import('../../../src/kafka/index.js');
  'estimators/index': typeof import('../../../src/estimators/index.js');
  'conformal/scores/scores': typeof import('../../../src/conformal/scores/scores.js');
  'conformal/sets/class-thresholds': typeof import('../../../src/conformal/sets/class-thresholds.js');
  'conformal/sets/mask': typeof import('../../../src/conformal/sets/mask.js');
  'conformal/sets/membership': typeof import('../../../src/conformal/sets/membership.js');
  'conformal/sets/narrow-mask': typeof import('../../../src/conformal/sets/narrow-mask.js');
  'conformal/sets/sets': typeof import('../../../src/conformal/sets/sets.js');
  'conformal/window/window': typeof import('../../../src/conformal/window/window.js');
  'conformal/window/threshold': typeof import('../../../src/conformal/window/threshold.js');
  'records/settings': typeof import('../../../src/records/settings.js');
  'kafka/stages/calibrate/fold': typeof import('../../../src/kafka/stages/calibrate/fold.js');
  'kafka/topics/messages/outcome-batch': typeof import('../../../src/kafka/topics/messages/outcome-batch.js');
  'kafka/client/connect': typeof import('../../../src/kafka/client/connect.js');
}

export function importBuilt<Name extends keyof Modules>(name: Name): Promise<Modules[Name]> {
  return import(pathToFileURL(join(DIST, `${name}.js`)).href);
}

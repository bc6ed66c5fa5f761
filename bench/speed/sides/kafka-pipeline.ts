/** `startService` with a pipeline of one `map`, as a program of the user's own. */
import { map } from 'rxjs';
import { importBuilt } from '../harness/built.js';
import type { Wiring } from '../kafka/services.js';

const { startService } = await importBuilt('kafka/index');
const { broker, flags, partitions: _, ...names }: Wiring = JSON.parse(process.argv[2]);

const service = await startService(
  { ...names, brokers: [broker], port: 0, packed: flags.includes('--packed') },
  (records$, toSets) =>
    records$.pipe(
      map(
        flags.includes('--copy')
          ? (record) => ({ ...record, region: 'eu' })
          : (record) => Object.assign(record, { region: 'eu' }),
      ),
      toSets,
    ),
);
process.on('SIGTERM', () => service.stop());

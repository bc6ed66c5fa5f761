import { concatMap, EMPTY, pipe } from 'rxjs';
import { commitWrites } from '../../rounds/sink.js';
import type { CalibrateStage } from '../calibrate/calibrate-stage.js';
import type { Context } from '../context.js';
import { Stage } from '../stage.js';
import { JoinTask } from './join-task.js';
import type { StateFolder } from './state-folder.js';

/** Tickets and labels in; outcomes and the join's own recovery log out. */
export function createJoinStage(
  context: Context,
  folder: StateFolder,
  calibration: CalibrateStage,
): Stage<JoinTask> {
  return new Stage<JoinTask>(context, {
    name: 'join',
    topics: [context.topics.join],
    shortestRoundMs: 200,
    open: (partition) => JoinTask.open(context, partition, folder),
    sharesTransactions: false,
    keepsInput: () => false,
    pipeline: pipe(
      // Labels are scored under the settings in the log, so those must be known first.
      concatMap(({ shares: [{ task, fetched }] }) =>
        calibration.isCaughtUp ? task.join(fetched, calibration.fold) : EMPTY,
      ),
      commitWrites(),
    ),
  });
}

import { concatMap, map, pipe } from 'rxjs';
import type { MessageDecoder } from '../../../formats/types.js';
import type { RoundOptions } from '../../pipeline/run-round.js';
import type { RequestLog } from '../../requests/request-log.js';
import { commitWrites } from '../../rounds/sink.js';
import type { CalibrateStage } from '../calibrate/calibrate-stage.js';
import type { Context } from '../context.js';
import { Stage } from '../stage.js';
import { Answerer } from './answerer.js';
import { Pacer } from './pacer.js';
import { PipedAnswerer } from './piped-answerer.js';
import { answerRound, toWrites } from './predict-round.js';
import { PredictTask } from './predict-task.js';

/** Predictions and labels in; sets, dead letters and the join's items out. */
export function createPredictStage(
  context: Context,
  decoder: MessageDecoder,
  calibration: CalibrateStage,
  requests: RequestLog,
  round: RoundOptions | undefined,
): Stage<PredictTask> {
  const pacer = new Pacer(calibration);
  const answerer = new Answerer(context, decoder, calibration, pacer);
  const piped = round && new PipedAnswerer(context, answerer, pacer, round);
  const shared = { context, pacer, requests, answerer, piped };
  return new Stage<PredictTask>(context, {
    name: 'predict',
    topics: [...context.topics.inputs.keys()],
    shortestRoundMs: 10,
    open: (partition, membership) => PredictTask.open(shared, partition, membership),
    sharesTransactions: true,
    // A user's code may hold a record or a set's `passed` fields, and a decoder may have left bytes in either.
    keepsInput: () => piped !== undefined || answerer.hasPassedFields,
    beforeRound: (taskCount) => pacer.beforeRound(taskCount),
    pipeline: pipe(
      concatMap((fetched) => answerRound(shared, fetched)),
      map((answered) => toWrites(shared, answered)),
      commitWrites(),
    ),
  });
}

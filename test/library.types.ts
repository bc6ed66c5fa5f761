// Nothing here runs. `npm run typecheck` checks it.
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { catchError, filter, from, map, mergeMap, of } from 'rxjs';
import { expectTypeOf } from 'vitest';
import {
  type Answer,
  type AnyRecord,
  applyThreshold,
  type ClassNames,
  conformityScores,
  createConformalStream,
  type InputRecord,
  joinLabels,
  liveCoverage,
  type PredictionRecord,
  type PredictionSet,
  precomputed,
  predictionIntervals,
  predictionSets,
  RAPSConformalClassifier,
  RollingConformalClassifier,
  RollingConformalRegressor,
  rollingQuantile,
} from '../src/index.js';
import { fromKafka, type Pipeline, startService, testPipeline, toKafka } from '../src/kafka/index.js';

type Names = ('a' | 'b')[];
interface Probs {
  a: number;
  b: number;
}
const classes = ['a', 'b'] as const;
const probs: Probs = { a: 0.5, b: 0.5 };
const record: PredictionRecord = { id: 1, probs };

const typed = new RollingConformalClassifier({ classes });
expectTypeOf(typed.predict({ id: 1, probs }).set).toEqualTypeOf<Names>();
expectTypeOf(typed.predict(record).more?.[0].set).toEqualTypeOf<Names | undefined>();
expectTypeOf(RollingConformalClassifier.resume('', { classes }).predict(record).set).toEqualTypeOf<Names>();
typed satisfies RollingConformalClassifier;
typed.predict({ id: 1, probs: new Float32Array(2), label: 'a' });
typed.predict({ id: 1, probs: new Map([['a', 1]]) });
// @ts-expect-error A probability is a number.
typed.predict({ id: 1, probs: { a: '0.5' } });
// @ts-expect-error The same in a list.
typed.predict({ id: 1, probs: ['0.5'] });
// @ts-expect-error The field is misspelt.
typed.predict({ id: 1, probs, lable: 'a' });
new RAPSConformalClassifier(precomputed, { classes });

// Without `as const`, a set can be searched for any label.
expectTypeOf(new RollingConformalClassifier().predict(record)).toEqualTypeOf<PredictionSet>();
const loose = new RollingConformalClassifier({ classes: ['a', 'b'] });
expectTypeOf(loose.predict(record).set).toEqualTypeOf<string[]>();

for (const operator of [predictionSets({ classes }), predictionSets({ classifier: typed })]) {
  of({ id: 1, probs })
    .pipe(operator)
    .subscribe(({ set }) => expectTypeOf(set).toEqualTypeOf<Names>());
}

const options = { classes, alpha: 0.1 };
const [predictions$, labels$] = [of({ id: 1, probs }), of({ id: 1, label: 'a' })];
const thresholds$ = predictions$.pipe(
  joinLabels(labels$),
  conformityScores(options),
  rollingQuantile(options),
);
const sets$ = predictions$.pipe(applyThreshold(thresholds$, options));
sets$.subscribe(({ set }) => expectTypeOf(set).toEqualTypeOf<Names>());
sets$.pipe(liveCoverage(labels$));
predictions$.pipe(predictionSets(), liveCoverage(labels$));

const stream = createConformalStream({ classes });
await pipeline(Readable.from([record]), stream, async (sets) => {
  for await (const { set } of sets) expectTypeOf(set).toEqualTypeOf<Names>();
});
stream.on('data', ({ set }) => expectTypeOf(set).toEqualTypeOf<Names>());
stream.on('error', (error) => error.message);
for await (const { set } of stream) expectTypeOf(set).toEqualTypeOf<Names>();

declare function enrich(record: InputRecord): Promise<InputRecord & { tier: string }>;
const service = await startService({ classes, maxError: 0.05, port: 0 }, (records$, toSets, deadLetter) =>
  records$.pipe(
    mergeMap((record) => from(enrich(record)).pipe(catchError((error) => deadLetter(record, error))), 16),
    toSets,
    map((set) => {
      expectTypeOf(set.decision).toEqualTypeOf<'a' | 'b' | null | undefined>();
      return { topic: set.decision === null ? 'review' : 'routed', value: set };
    }),
  ),
);
service.sets$.subscribe(({ set }) => expectTypeOf(set).toEqualTypeOf<Names>());
const ownFields: Pipeline<PredictionSet, InputRecord & { customer?: string }> = (records$, toSets) =>
  records$.pipe(
    filter(({ customer }) => customer !== 'test'),
    toSets,
  );
await startService({}, ownFields);
await testPipeline(ownFields, [{ id: 1, probs, customer: 'test' }]);
// @ts-expect-error A message needs its topic.
await startService({}, (records$) => records$.pipe(map((value) => ({ value }))));
// @ts-expect-error The option is misspelt.
await startService({ appid: 'tickets' });
fromKafka({ topics: ['predictions'] }).pipe(
  predictionSets({ classes, passFields: ['tier'] }),
  toKafka({ topic: ({ set }) => set[0] }),
);
await startService({ task: 'multi-label', cover: 'all', classes }, (records$, toSets) =>
  records$.pipe(
    toSets,
    map((set) => {
      expectTypeOf(set.set).toEqualTypeOf<Names>();
      return { topic: 'tagged', value: set };
    }),
  ),
);
await testPipeline(ownFields, [{ id: 1, probs, label: ['a', 'b'] }]);

type Bounds = [number | null, number | null];
expectTypeOf(
  new RollingConformalRegressor({ floor: 0 }).predict({ id: 1, prediction: 2 }).interval,
).toEqualTypeOf<Bounds>();
// @ts-expect-error A regressor has no score.
new RollingConformalRegressor({ score: 'lac' });
of({ id: 1, lower: 1, upper: 2 })
  .pipe(predictionIntervals({ labels: of({ id: 1, label: 3 }) }))
  .subscribe(({ interval }) => expectTypeOf(interval).toEqualTypeOf<Bounds>());
const etas = await startService({ task: 'regression' }, (records$, toIntervals) =>
  records$.pipe(
    toIntervals,
    map(({ id, interval }) => ({ topic: 'etas', value: { id, latest: interval[1] } })),
  ),
);
etas.sets$.subscribe(({ interval }) => expectTypeOf(interval).toEqualTypeOf<Bounds>());
const mixed = await startService<ClassNames, AnyRecord, Answer>({ models: { eta: { task: 'regression' } } });
mixed.sets$.subscribe((answer) => ('set' in answer ? answer.set : answer.interval));

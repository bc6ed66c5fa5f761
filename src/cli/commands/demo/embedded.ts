import { Subject } from 'rxjs';
import { RollingConformalClassifier } from '../../../embedded/rolling-conformal-classifier.js';
import { InstanceStats } from '../../../monitor/instance-stats.js';
import type { MonitorOptions } from '../../../monitor/options.js';
import { predictionSets } from '../../../operators/prediction-sets.js';
import type { PipelineOptions } from '../../../records/options.js';
import type { Answer, AnyRecord, InputRecord } from '../../../records/records.js';
import { startDashboard } from './dashboard.js';
import { Narrator } from './narrator.js';
import { pacedSteps, type TrafficOptions } from './traffic.js';

/** The whole demo in this process, on the library's own operator. */
export async function runEmbedded(
  options: MonitorOptions & TrafficOptions,
  pipelineOptions: PipelineOptions,
  signal: AbortSignal,
): Promise<void> {
  const classifier = new RollingConformalClassifier(pipelineOptions);
  const instance = new InstanceStats();
  const summary = classifier.summary.bind(classifier);
  const monitor = await startDashboard(options, {
    summary,
    instance,
    readiness: () => ({ ready: true }),
  });
  const narrator = new Narrator(options, monitor.url, summary);

  const records$ = new Subject<AnyRecord>();
  const sets: Answer[] = [];
  (records$ as Subject<InputRecord>).pipe(predictionSets({ classifier })).subscribe((set) => sets.push(set));
  try {
    for await (const batch of pacedSteps(options, signal)) {
      const latenciesMs: number[] = [];
      for (const { scan, labelled } of batch) {
        if (labelled) records$.next(labelled.truth);
        if (!scan) continue;
        const startMs = performance.now();
        records$.next(scan.prediction);
        latenciesMs.push(performance.now() - startMs);
        if (narrator.isNotable(scan)) narrator.tell(scan, sets[sets.length - 1]);
      }
      instance.answered(sets.splice(0), latenciesMs);
    }
    records$.complete();
    narrator.conclude();
  } finally {
    await monitor.close();
    await classifier.close();
  }
}

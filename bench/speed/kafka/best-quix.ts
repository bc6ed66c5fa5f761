import { compact } from '../harness/report.js';
import type { Run } from '../harness/run.js';
import type { Cluster } from './cluster.js';
import { Deployment } from './deployment.js';
import type { Traffic } from './encodings.js';
import { type KafkaSide, quixStreams } from './services.js';

export interface BestQuix {
  side: KafkaSide;
  figure: number;
  /** Each interval with its figure, for the table's note. */
  tried: string;
}

export interface Search {
  traffic: Traffic;
  intervalsSeconds: number[];
  best: (...figures: number[]) => number;
  measure(deployment: Deployment): Promise<number>;
}

/** Gives Quix Streams one round at each commit interval. */
export async function findBestQuix(run: Run, cluster: Cluster, search: Search): Promise<BestQuix> {
  const { traffic, intervalsSeconds, best, measure } = search;
  const figures: number[] = [];
  for (const seconds of intervalsSeconds) {
    const deployment = await Deployment.open(run, cluster, { side: quixStreams(seconds), traffic });
    figures.push(await measure(deployment));
    await deployment.close();
  }
  const figure = best(...figures);
  return {
    side: quixStreams(intervalsSeconds[figures.indexOf(figure)]),
    figure,
    tried: intervalsSeconds.map((seconds, at) => `${compact(figures[at])} at ${seconds} s`).join(', '),
  };
}

let fastest: BestQuix | undefined;

/** By events per second. It is searched for once in a run, on the first traffic that needs it. */
export async function fastestQuix(run: Run, cluster: Cluster, traffic: Traffic): Promise<BestQuix> {
  const events = run.quick ? 5000 : 40_000;
  fastest ??= await findBestQuix(run, cluster, {
    traffic,
    intervalsSeconds: run.quick ? [0.3] : [0.3, 1, 2],
    best: Math.max,
    measure: async (deployment) => events / (await deployment.drain(events)).wallSeconds,
  });
  return fastest;
}

import type { Job, Rule } from '../sides/job.js';
import { prepareWork } from '../sides/work.js';
import { compiledSide } from './compile.js';
import { SideProcess } from './processes.js';
import { python } from './python.js';
import { Equivalence, type Quality } from './quality.js';
import { type Figures, noteMiss } from './report.js';
import { alternate, type Run } from './run.js';

const WARM_UP_SECONDS = 0.5;
const ROUND_SECONDS = 0.15;

export interface Contestant {
  name: string;
  runtime: 'node' | 'python';
  /** Its worker's name for it, and anything else that it does differently. */
  job: Pick<Job, 'side'> & Partial<Job>;
  /** Its sets are held against Coverset's under this rule. */
  rule?: Rule;
  /** The build that it runs, if not the one being measured. */
  dist?: string;
}

export type SharedJob = Omit<Job, 'side'>;

/** Times sides that loop over events in memory, each in a process of its own, in events per CPU-second. */
export class Contest {
  readonly equivalence = new Equivalence();
  /** Python's imports are slow, so its processes last for the row. Node's compiler starts afresh for each input. */
  private readonly pythons = new Map<string, SideProcess>();
  private readonly unavailable = new Set<string>();

  constructor(private readonly run: Run) {}

  /** In the order given. A library that is not installed is reported and left out. */
  async time(input: string, shared: SharedJob, contestants: Contestant[]): Promise<Figures[]> {
    const entered: (Contestant & { worker: SideProcess })[] = [];
    const references = new Map<Rule, Quality>();
    for (const contestant of contestants) {
      const { name, runtime, job, rule, dist } = contestant;
      if (this.unavailable.has(name)) continue;
      const worker =
        runtime === 'node'
          ? new SideProcess(compiledSide(this.run.folder, 'worker', dist)())
          : this.pythonFor(name);
      const { quality, unavailable } = await worker.ask<{ quality: Quality; unavailable?: string }>({
        job: { ...shared, ...job },
      });
      if (unavailable) {
        this.unavailable.add(name);
        noteMiss(`${name} was not measured: ${unavailable}`);
        continue;
      }
      if (rule) {
        const reference = references.get(rule) ?? (await referenceQuality(shared, rule));
        references.set(rule, reference);
        this.equivalence.compare(input, name, `${rule.score}, ${rule.setRule}`, reference, quality);
      }
      if (runtime === 'node') await worker.ask({ seconds: WARM_UP_SECONDS });
      entered.push({ ...contestant, worker });
    }
    const samples = await alternate(entered, this.run.quick ? 2 : 5, ({ worker }) =>
      worker.ask<number>({ seconds: ROUND_SECONDS }),
    );
    for (const { worker } of entered.filter(({ runtime }) => runtime === 'node')) {
      await worker.ask({ close: true });
      await worker.stop();
    }
    return entered.map(({ name }, place) => ({ name, samples: samples[place] }));
  }

  async close(): Promise<void> {
    await Promise.all([...this.pythons.values()].map((worker) => worker.stop()));
  }

  private pythonFor(name: string): SideProcess {
    const worker = this.pythons.get(name) ?? new SideProcess(python('worker.py'));
    this.pythons.set(name, worker);
    return worker;
  }
}

async function referenceQuality(shared: SharedJob, rule: Rule): Promise<Quality> {
  const work = await prepareWork({ ...shared, side: 'class', rule });
  await work.close?.();
  return work.quality as Quality;
}

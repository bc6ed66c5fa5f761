import { type Check, equal } from '../support/checks.js';
import { Rig } from '../support/rig.js';
import { waitFor, waitForCount } from '../support/waiting.js';
import { Chaos, type ChaosPlan } from './chaos.js';
import { postTraffic } from './http-traffic.js';
import { isDroppedFirst } from './routes.js';
import { produceTraffic } from './traffic.js';
import { checkAlerts, checkOutput, checkRoutes, readInput } from './verdict.js';

export interface FaultPlan extends ChaosPlan {
  /** Node's arguments that start the command line. */
  entry: string[];
  /** Whether that is `pipeline-service.ts`. */
  hasPipeline?: boolean;
}

export function runFaults(plan: FaultPlan): Promise<Check[]> {
  return Rig.run(
    async (rig) => {
      const deployment = await rig.deploy('faults', { predictions: 4, labels: 3 });
      const chaos = new Chaos(rig, deployment, plan);
      await chaos.start();
      const over = Promise.all([
        chaos.run(),
        produceTraffic(deployment, plan, () => chaos.msLeft, rig.signal),
      ]);
      const [http] = await Promise.all([postTraffic(chaos.instances, plan.seed, over, rig.signal), over]);
      const { instances, faults } = chaos;
      const joinedSoFar = (await instances[0].summary())?.labelled;
      plan.say(`${faults.length} faults are over, with ${joinedSoFar} labels joined so far`);

      const input = await readInput(deployment, http, plan.hasPipeline ? isDroppedFirst : undefined);
      for (const instance of instances) {
        const settled = async () => {
          const summary = await instance.summary();
          if (!summary) return undefined;
          // A retraction takes one from the labelled, so it counts twice, and the sum only ever grows.
          const { correctedLabels, retractedLabels } = summary.counters;
          return (
            summary.predictions + summary.labelled + summary.refused + correctedLabels + 2 * retractedLabels
          );
        };
        const amendments = input.corrections + 2 * input.retractions;
        await waitForCount(
          settled,
          input.predictions + input.labels.size + input.malformed + amendments,
          45_000,
        );
      }
      // Time alone can begin or end an alert, and publishing follows a moment later.
      let summaries = [];
      let alertChecks: Check[] = [];
      await waitFor(async () => {
        summaries = await Promise.all(instances.map((instance) => instance.summary()));
        alertChecks = await checkAlerts(deployment, summaries[0].alerts);
        return alertChecks.every(({ holds }) => holds);
      }, 30_000);
      await Promise.all(instances.map((instance) => instance.terminate()));
      plan.say(`The slowest stop on SIGTERM took ${Math.round(chaos.slowestStopMs)} ms`);
      return [
        equal(
          'labelled predictions produced',
          input.labels.size + input.retractions - http.labels.size,
          plan.count,
        ),
        equal('faults', faults.length, plan.rounds * 5 + plan.brokerRestarts),
        ...(await checkOutput(deployment, input, summaries)),
        ...alertChecks,
        ...(plan.hasPipeline ? await checkRoutes(deployment, http) : []),
      ];
    },
    plan.entry,
    plan.brokerCount,
  );
}

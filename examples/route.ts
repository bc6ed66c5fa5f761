// Route the tickets that have a decision. The rest, audits among them, go to review and come back as labels.
import { RollingConformalClassifier } from 'coverset';
import { nextTicket, QUEUES } from './tickets.js';

const TICKETS = 100_000;
const MODEL = 'triage';

const classifier = new RollingConformalClassifier({ maxError: 0.06, classes: QUEUES });
let routed = 0;
let misrouted = 0;
let covered = 0;
let offered = 0;

for (let number = 0; number < TICKETS; number++) {
  const { id, probs, queue } = nextTicket(number);
  const { decision, set, audit } = classifier.predict({ id, probs, model: MODEL });
  // Column 0 can be a decision too, so test for null.
  if (decision == null) {
    // A reviewer is offered the set, and may look past it. An audit shows every queue, in case reviewers never do.
    offered += (audit ? QUEUES : set).length;
    classifier.observe({ id, label: queue });
  } else {
    routed++;
    if (decision !== queue) misrouted++;
  }
  if (set.includes(queue)) covered++;
}

const figures = classifier.summary().models.find(({ model }) => model === MODEL);
console.log(`Routed automatically: ${(routed / TICKETS).toFixed(3)}`);
console.log(`Reported error of those: ${figures?.decisions?.total?.error.toFixed(3)}`);
console.log(`True error, which only a simulation knows: ${(misrouted / routed).toFixed(3)}`);
console.log(`Reported coverage: ${figures?.total?.coverage.toFixed(3)}`);
console.log(`True coverage: ${(covered / TICKETS).toFixed(3)}`);
console.log(`Queues offered to a reviewer, on average: ${(offered / (TICKETS - routed)).toFixed(1)}`);

// Route single-class sets automatically. The rest, and a random audit, go to review and come back as labels.
import { RollingConformalClassifier } from 'coverset';
import { nextTicket, QUEUES } from './tickets.js';

const TICKETS = 50_000;
const AUDIT_RATE = 0.05;

const classifier = new RollingConformalClassifier({ alpha: 0.1, classes: QUEUES, auditRate: AUDIT_RATE });
let automatic = 0;
let covered = 0;

for (let number = 0; number < TICKETS; number++) {
  const { id, probs, queue } = nextTicket(number);
  const { set, audit } = classifier.predict({ id, probs });
  const isSure = set.length === 1;
  if (isSure && !audit) {
    automatic++;
  } else {
    // Every unsure ticket is reviewed, but few sure ones, so each of those must stand for many.
    classifier.observe({ id, label: queue, sampleRate: isSure ? AUDIT_RATE : 1 });
  }
  if (set.includes(queue)) covered++;
}

console.log(`Routed automatically: ${(automatic / TICKETS).toFixed(3)}`);
console.log(`Reported coverage: ${classifier.summary().coverage?.toFixed(3)}`);
console.log(`True coverage, which only a simulation knows: ${(covered / TICKETS).toFixed(3)}`);

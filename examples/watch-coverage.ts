// Watch coverage while the model's world changes under it.
import { predictionSets, RollingConformalClassifier } from 'coverset';
import { bufferCount, map, range } from 'rxjs';
import { nextTicket, QUEUES } from './tickets.js';

const classifier = new RollingConformalClassifier({ alpha: 0.1, classes: QUEUES });
classifier.alerts$.subscribe(({ kind, message, endedAtLabel }) => {
  console.log(endedAtLabel ? `The ${kind} alert has ended.` : `Alert (${kind}): ${message}`);
});

range(12_000)
  .pipe(
    map((number) => nextTicket(number, number < 6000 ? 0 : 0.3)),
    map(({ id, probs, queue }) => ({ id, probs, label: queue })),
    predictionSets({ classifier }),
    bufferCount(1000),
  )
  .subscribe(() => {
    const [{ verdict, recent }] = classifier.summary().models;
    console.log(
      `${verdict}: coverage ${recent?.coverage.toFixed(3)}, set size ${recent?.meanSetSize.toFixed(2)}`,
    );
  });

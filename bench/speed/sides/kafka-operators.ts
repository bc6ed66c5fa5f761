/** The README's pipeline, as a program of the user's own. */
import { importBuilt } from '../harness/built.js';
import type { Wiring } from '../kafka/services.js';

const { predictionSets } = await importBuilt('index');
const { fromKafka, toKafka } = await importBuilt('kafka/index');
const { broker, appId, predictionsTopic, labelsTopic, setsTopic, flags }: Wiring = JSON.parse(
  process.argv[2],
);
const brokers = [broker];
const topics = [predictionsTopic, labelsTopic];

fromKafka({ brokers, groupId: appId, topics, fromBeginning: true, packed: flags.includes('--packed') })
  .pipe(predictionSets(), toKafka({ brokers, topic: setsTopic }))
  .subscribe();

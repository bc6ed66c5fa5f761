// Subscribe to sets. Start `npm run broker` and `npx coverset demo --brokers 127.0.0.1:9092` first.
import { subscribeToSets } from 'coverset/kafka';
import { filter, take } from 'rxjs';

const brokers: string[] = (process.env.KAFKA_BROKERS ?? '127.0.0.1:9092').split(',');

subscribeToSets({ brokers, topic: process.env.SETS_TOPIC, groupId: 'example', fromBeginning: true })
  .pipe(
    filter(({ status }) => status === 'calibrated'),
    take(10),
  )
  .subscribe(({ id, set }) => console.log(`${id} is one of: ${set.join(', ')}`));

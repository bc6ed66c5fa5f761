import { messageOf } from '../src/errors.js';
import { KAFKA_VERSION } from './broker/install.js';
import { startBroker } from './broker/local-broker.js';

async function main(): Promise<void> {
  const port = Number(process.env.KAFKA_PORT || 9092);
  if (!Number.isInteger(port) || port < 1 || port > 65_535) {
    throw new Error(`KAFKA_PORT must be a port number, not "${process.env.KAFKA_PORT}".`);
  }
  let isStopping = false;
  const starting = startBroker({ port, dataFolder: process.env.KAFKA_DATA || undefined });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      isStopping = true;
      // A failure to start is reported below.
      starting.then((broker) => broker.stop()).catch(() => {});
    });
  }
  const broker = await starting;
  console.log(`Apache Kafka ${KAFKA_VERSION} is ready on ${broker.address}. Ctrl-C stops it.`);
  console.log(`Its log is ${broker.logFile}`);
  await broker.exited();
  if (!isStopping) throw new Error(`Kafka stopped by itself. See ${broker.logFile}`);
  await broker.remove();
}

main().catch((error) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});

import { defer, firstValueFrom } from 'rxjs';
import { connectKafka } from '../client/connect.js';
import type { ConnectionOptions } from '../client/options.js';
import type { OutgoingMessage } from '../client/types.js';
import { repeatRounds } from '../rounds/repeat.js';
import { OutputTopics } from '../topics/output-topics.js';
import { Outage } from './outage.js';
import type { ProblemListener } from './problems.js';

export interface SetWriterOptions {
  connection: ConnectionOptions;
  topic: string | ((value: never) => string);
  onProblem: ProblemListener;
  signal: AbortSignal;
}

export interface SetWriter {
  /** Waits out any outage, until the signal aborts. Resolves to whether the messages are stored. */
  write(messages: readonly OutgoingMessage[]): Promise<boolean>;
  close(): Promise<void>;
}

export async function openSetWriter({
  connection,
  topic,
  onProblem,
  signal,
}: SetWriterOptions): Promise<SetWriter> {
  const client = await connectKafka(connection);
  try {
    const topics = new OutputTopics(client, 1);
    if (typeof topic === 'string') await topics.prepare(topic);
    const writer = await client.openWriter();
    const outage = new Outage(onProblem, signal);
    const write: SetWriter['write'] = (messages) => {
      const send = async (): Promise<boolean> => {
        await topics.place(messages);
        await writer.send(messages);
        outage.end();
        return true;
      };
      // After the end of a subscription, what is in hand gets one try.
      if (signal.aborted) return send();
      const sent$ = defer(send).pipe(repeatRounds(signal, (error) => outage.endure(error)));
      return firstValueFrom(sent$, { defaultValue: false });
    };
    return { write, close: () => client.close() };
  } catch (error) {
    await client.close();
    throw error;
  }
}

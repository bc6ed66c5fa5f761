import { messageOf, RecordError, reasonOf, UnavailableError } from '../../errors.js';
import { splitList } from '../../formats/request-body.js';
import { DELETION, type MessageDecoder, type RawMessage } from '../../formats/types.js';
import { setToJson } from '../../formats/write-sets.js';
import { API_LIMITS, type ApiBackend, type ApiReceipt, type ApiRole } from '../../monitor/api/backend.js';
import { readTimeMs } from '../../records/read-fields.js';
import { checkIsRecord, hasLabel, hasPrediction } from '../../records/record-reader.js';
import { bytesAlone } from '../client/encode-batch.js';
import type { CalibrateStage } from '../stages/calibrate/calibrate-stage.js';
import type { Context } from '../stages/context.js';
import { LivePredictor } from '../stages/predict/live-predictor.js';
import { sealRequest } from '../topics/messages/request.js';
import { tooLarge } from '../topics/size-limits.js';
import { retryKeyOf } from './first-attempts.js';
import type { RequestLog } from './request-log.js';
import { type RequestMessage, RequestWriter } from './request-writer.js';

const GZIP_START = Buffer.of(0x1f, 0x8b, 0x08);
const TOO_SLOW = `Kafka did not confirm the records within ${API_LIMITS.waitMs} ms.`;

interface ReadRequest extends Omit<ApiReceipt, 'sets'> {
  messages: RequestMessage[];
  /** The places in the reply of items that the format leaves out, so that a client can pair by position. */
  gaps: number[];
}

/**
 * Answers records that come over HTTP. One acknowledged write stores a prediction together with its set. The
 * predict stage then moves that set to the sets topic, and its ticket to the join, in a transaction.
 */
export class Responder implements ApiBackend {
  /** starting --> open --> closed */
  private state: 'starting' | 'open' | 'closed' = 'starting';
  private readonly predictor: LivePredictor;
  private readonly writer: RequestWriter;
  private readonly inFlight = new Set<Promise<unknown>>();

  constructor(
    private readonly context: Context,
    private readonly decoder: MessageDecoder,
    calibration: CalibrateStage,
    private readonly log: RequestLog,
  ) {
    this.predictor = new LivePredictor(calibration);
    this.writer = new RequestWriter(context, log);
  }

  /** Why it takes no request now. */
  get problem(): string | undefined {
    if (this.state === 'closed' || this.context.signal.aborted) return 'The service is stopping.';
    if (this.state === 'open' && this.log.state === 'absent')
      return `Topic "${this.context.topics.requests}" does not exist. A restart creates it.`;
    if (this.state === 'starting' || this.log.state !== 'following') return 'The state is being restored.';
    return this.writer.waitedMs > API_LIMITS.waitMs ? TOO_SLOW : undefined;
  }

  /** Once the windows are restored. */
  open(): void {
    if (this.state === 'starting') this.state = 'open';
  }

  /** Takes no more requests, and finishes those in hand. */
  async close(): Promise<void> {
    this.state = 'closed';
    await Promise.allSettled(this.inFlight);
  }

  async accept(body: RawMessage, role: ApiRole): Promise<ApiReceipt> {
    // Only a value that a schema registry has framed begins with a zero byte.
    if (body.value?.[0] === 0) await this.fetchSchemas(body);
    const { problem } = this;
    if (problem) throw new UnavailableError(problem);
    const { messages, gaps, isList, records } = this.read(body, role);
    const storing = this.store(messages);
    this.inFlight.add(storing);
    try {
      const sets = await storing;
      for (const place of gaps) sets.splice(place, 0, 'null');
      return { sets, isList, records };
    } finally {
      this.inFlight.delete(storing);
    }
  }

  private async fetchSchemas(body: RawMessage): Promise<void> {
    await this.decoder.prepare([body], AbortSignal.timeout(API_LIMITS.waitMs)).catch((cause) => {
      throw new UnavailableError(`The schema registry did not answer: ${messageOf(cause)}`, { cause });
    });
  }

  /** One bad record refuses them all, so that a client never has to work out which part was taken. */
  private read(body: RawMessage, role: ApiRole): ReadRequest {
    const messages: RequestMessage[] = [];
    const gaps: number[] = [];
    let records = 0;
    let place = '';
    try {
      const list = splitList(body, this.decoder, role);
      for (const [index, message] of (list ?? [body]).entries()) {
        const item = list ? `record ${index + 1}: ` : '';
        place = item;
        const rows = this.decoder.decode(message, role);
        if (rows === DELETION && (role === 'predictions' || String(message.value) === 'null'))
          throw new RecordError('it is null or a deletion, not a record');
        if (list && rows.length === 0 && role === 'predictions') gaps.push(records + gaps.length);
        for (const [row, record] of rows.entries()) {
          place = rows.length > 1 ? `${item}row ${row + 1}: ` : item;
          if (++records > API_LIMITS.records)
            throw new RecordError(`a request may hold at most ${API_LIMITS.records} records`);
          this.readRecord(record, message, role, messages);
        }
      }
      return { messages, gaps, records, isList: list !== undefined || records !== 1 };
    } catch (error) {
      const isZipped = body.value?.subarray(0, GZIP_START.length).equals(GZIP_START);
      const reason = isZipped
        ? 'the body is gzipped: send it with Content-Encoding: gzip'
        : place + reasonOf(error);
      this.context.instance?.refused({ reason, source: `POST /api/${role}` });
      throw new RecordError(reason);
    }
  }

  private readRecord(record: unknown, source: RawMessage, role: ApiRole, messages: RequestMessage[]): void {
    const { topics, sizeLimits } = this.context;
    const timeMs = Date.now();
    checkIsRecord(record);
    readTimeMs(record.time);
    if (role === 'predictions') {
      if (!hasPrediction(record))
        throw new RecordError('the record has no "probs" or "prediction": labels go to /api/labels');
      const { ticket, set } = this.predictor.predict(record, timeMs);
      const setJson = setToJson(set);
      const value = sealRequest({ ticket, setJson });
      const headers = this.decoder.passedHeaders(source);
      const message = { topic: topics.requests, partition: 0, key: retryKeyOf(ticket), value, headers };
      // It is larger than both the set and the ticket, which must each fit their topic later.
      const bytes = bytesAlone(message);
      const tooSmall = [topics.requests, topics.sets, topics.join].find(
        (topic) => bytes > sizeLimits.of(topic),
      );
      if (tooSmall) throw tooLarge('storing it with its set', bytes, tooSmall);
      messages.push(message);
    }
    if (!hasLabel(record)) return;
    const value = sealRequest({ label: this.predictor.readLabel(record, timeMs) });
    messages.push({ topic: topics.requests, partition: 0, key: null, value });
  }

  /** Resolves to each prediction's set as the log has it, which for a retry is that of the first attempt. */
  private async store(messages: readonly RequestMessage[]): Promise<string[]> {
    const { attempts } = this.log;
    const unwritten: RequestMessage[] = [];
    const sets: Promise<string>[] = [];
    const listeners: [key: string, listener: (set: string) => void][] = [];
    for (const message of messages) {
      const { key } = message;
      const earlier = key === null ? undefined : this.log.earlierSet(key);
      if (!earlier) unwritten.push(message);
      if (key === null) continue;
      sets.push(
        earlier ?? new Promise((resolve) => listeners.push([key, resolve]) && attempts.once(key, resolve)),
      );
    }
    let timer: NodeJS.Timeout | undefined;
    const deadline = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new UnavailableError(TOO_SLOW)), API_LIMITS.waitMs);
    });
    try {
      const written = unwritten.length > 0 && this.writer.write(unwritten);
      const [found] = await Promise.race([Promise.all([Promise.all(sets), written]), deadline]);
      return found;
    } finally {
      clearTimeout(timer);
      for (const [key, listener] of listeners) attempts.off(key, listener);
    }
  }
}

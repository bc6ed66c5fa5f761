import { once } from 'node:events';
import { connect } from 'node:net';

export const TOKEN = 'bench';

export interface HttpLoad {
  url: string;
  connections: number;
  seconds: number;
  nextBody(): string;
}

export interface HttpResult {
  perSecond: number;
  delaysMs: number[];
}

/**
 * Each connection posts a prediction, waits for the whole reply, and posts the next. It speaks HTTP on bare sockets,
 * since the load shares the cores with what it measures.
 */
export async function postPredictions({
  url,
  connections,
  seconds,
  nextBody,
}: HttpLoad): Promise<HttpResult> {
  const { hostname, host, port } = new URL(url);
  const head = `POST /api/predictions HTTP/1.1\r\nHost: ${host}\r\nAuthorization: Bearer ${TOKEN}\r\nContent-Type: application/json\r\n`;
  const sockets = Array.from({ length: connections }, () =>
    connect({ host: hostname, port: Number(port), noDelay: true }),
  );
  await Promise.all(sockets.map((socket) => once(socket, 'connect')));
  const delaysMs: number[] = [];
  const startMs = performance.now();
  await Promise.all(
    sockets.map(async (socket) => {
      let reply = '';
      let sentAtMs = 0;
      const send = (): void => {
        const body = nextBody();
        reply = '';
        sentAtMs = performance.now();
        socket.write(`${head}Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
      };
      socket.setEncoding('latin1').on('data', (text) => {
        reply += text;
        const length = /content-length: (\d+).*?\r\n\r\n/is.exec(reply);
        if (!length || reply.length < length.index + length[0].length + Number(length[1])) return;
        delaysMs.push(performance.now() - sentAtMs);
        if (!reply.startsWith('HTTP/1.1 200')) socket.destroy(new Error(`A request failed: ${reply}`));
        else if (performance.now() - startMs < seconds * 1000) send();
        else socket.destroy();
      });
      send();
      await once(socket, 'close');
    }),
  );
  return { perSecond: (delaysMs.length * 1000) / (performance.now() - startMs), delaysMs };
}

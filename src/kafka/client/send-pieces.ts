import { type ConnectionPool, Encoder, type Exchange } from './kafkajs.js';

/**
 * Sends a request whose body is these pieces, in turn with the connection's other requests. kafkajs's own `send` would
 * copy the body three times, each time into a zeroed buffer of up to twice its size.
 */
export async function sendPieces(
  pool: ConnectionPool,
  exchange: Exchange,
  pieces: readonly Buffer[],
): Promise<unknown> {
  const connection = await pool.getConnectionByRequest(exchange);
  if (!connection.isAuthenticated()) await connection.authenticate();
  const { apiKey, apiName, apiVersion } = exchange.request;
  const correlationId = connection.nextCorrelationId();
  const head = new Encoder()
    .writeInt32(0)
    .writeInt16(apiKey)
    .writeInt16(apiVersion)
    .writeInt32(correlationId)
    .writeString(connection.clientId).buffer;
  head.writeInt32BE(pieces.reduce((length, piece) => length + piece.length, head.length - 4));

  const { payload } = await new Promise<{ payload: Buffer }>((resolve, reject) => {
    connection.failIfNotConnected();
    connection.requestQueue.push({
      entry: { apiKey, apiName, apiVersion, correlationId, resolve, reject },
      expectResponse: true,
      sendRequest(): void {
        const { socket } = connection;
        socket.cork();
        for (const piece of [head, ...pieces]) socket.write(piece);
        socket.uncork();
      },
    });
  });
  const response = (await exchange.response.decode(payload)) as { clientSideThrottleTime?: number };
  connection.requestQueue.maybeThrottle(response.clientSideThrottleTime);
  return response;
}

import type { Socket } from 'node:net';
import { apiKeys, Encoder, type Exchange } from './kafkajs.js';

const API_KEY_AT = 4;

/**
 * kafkajs copies a request three times into zeroed buffers, whose collection costs more than scoring wide rows.
 * So it is given a Produce request with no body, and the body is put behind that header at the socket.
 * It writes a connection's requests in the order that it was given them.
 */
export class ProduceBodies {
  private readonly waiting: (readonly Buffer[])[] = [];

  defer({ request, response }: Exchange, body: readonly Buffer[]): Exchange {
    const encode = async (): Promise<Encoder> => {
      this.waiting.push(body);
      return new Encoder(1);
    };
    return { request: { ...request, encode }, response };
  }

  attachTo(socket: Socket): void {
    const write = socket.write.bind(socket);
    socket.write = (header: Buffer): boolean => {
      const isProduce = this.waiting.length > 0 && header.readInt16BE(API_KEY_AT) === apiKeys.Produce;
      if (!isProduce) return write(header);
      const body = this.waiting.shift() as readonly Buffer[];
      header.writeInt32BE(body.reduce((size, piece) => size + piece.length, header.readInt32BE()));
      socket.cork();
      for (const piece of [header, ...body]) write(piece);
      socket.uncork();
      return true;
    };
  }
}

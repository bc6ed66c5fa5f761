import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readWholeResponses } from '../../../src/kafka/client/response-reader.js';

/** Feeds the bytes as a socket would, with reads of at most these sizes. */
function responsesIn(bytes, readSizes) {
  const responses = [];
  const { buffer, callback } = readWholeResponses(
    () => {},
    (response) => responses.push(response),
  );
  for (let at = 0, read = 0; at < bytes.length; read++) {
    const target = buffer();
    const count = bytes.copy(target, 0, at, at + readSizes[read % readSizes.length]);
    at += count;
    if (!callback(count, target)) break;
  }
  return responses;
}

function framed(length, fill) {
  const response = Buffer.alloc(4 + length, String(fill));
  response.writeUInt32BE(length);
  return response;
}

test('responses come out whole, however the reads cut them', () => {
  const lengths = fc.array(fc.oneof(fc.nat(20), fc.nat(150_000)), { maxLength: 6 });
  const readSizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 200_000 })));
  const property = fc.property(lengths, readSizes, (sizes, reads) => {
    const sent = sizes.map((length, at) => framed(length, 1000 + at));
    const received = responsesIn(Buffer.concat(sent), [...reads, 5000]);
    expect(received.map((response, at) => response.equals(sent[at]))).toEqual(sent.map(() => true));
  });
  fc.assert(property, { seed: 1 });
});

test('a web server’s answer is not taken for the length of a response', () => {
  expect(responsesIn(Buffer.from('HTTP/1.1 400 Bad Request\r\n\r\n'), [3, 100])).toEqual([undefined]);
});

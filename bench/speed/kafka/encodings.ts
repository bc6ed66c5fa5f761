import { type Pool, rounded } from '../harness/inputs.js';

/** How predictions are written to Kafka. Labels are always JSON. */
export interface Encoding {
  name: string;
  /** What `coverset run` needs to read it. */
  flags: string[];
  /** Does what it can for a row ahead of time, so that loading stays cheap. */
  prepare(row: Float64Array): (id: string) => Buffer | string;
}

export interface Traffic {
  encoding: Encoding;
  labels: Int32Array;
  values: ((id: string) => Buffer | string)[];
  /** The JSON of each row's label, where that is no class. */
  labelTexts?: ((id: string) => string)[];
}

export const AS_JSON: Encoding = {
  name: 'JSON',
  flags: [],
  prepare(row) {
    const probs = JSON.stringify(rounded(row));
    return (id) => `{"id":"${id}","probs":${probs}}`;
  },
};

export const PACKED: Encoding = {
  name: 'packed',
  flags: ['--packed'],
  prepare(row) {
    const bytes = Buffer.from(Float32Array.from(row).buffer);
    return () => bytes;
  },
};

export function trafficOf({ rows, labels }: Pool, encoding: Encoding): Traffic {
  return { encoding, labels, values: rows.map(encoding.prepare) };
}

import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import avro from 'avsc';
import protobuf from 'protobufjs';
import { type Growth, printGrowth } from '../harness/growth.js';
import { generated } from '../harness/inputs.js';
import { compact } from '../harness/report.js';
import { alternate, type Run } from '../harness/run.js';
import { withCluster } from '../kafka/cluster.js';
import { Deployment } from '../kafka/deployment.js';
import { AS_JSON, type Encoding, PACKED, trafficOf } from '../kafka/encodings.js';
import { coverset } from '../kafka/services.js';

const AVRO = `{"type": "record", "name": "Prediction", "fields": [
  {"name": "id", "type": "string"}, {"name": "probs", "type": {"type": "array", "items": "float"}}]}`;
const PROTO = 'syntax = "proto3"; message Prediction { string id = 1; repeated float probs = 2; }';
const INFER_PROTO = `syntax = "proto3";
  message Output { string name = 1; string datatype = 2; repeated int64 shape = 3; }
  message Response { string id = 3; repeated Output outputs = 5; repeated bytes raw = 6; }`;

/** A schema's id is its place here, from 1. */
const SCHEMAS = [
  { schemaType: 'AVRO', schema: AVRO },
  { schemaType: 'PROTOBUF', schema: PROTO },
  { schemaType: 'JSON', schema: '{"type": "object"}' },
];

function encodings(registryUrl: string): Encoding[] {
  const avroType = avro.Type.forSchema(JSON.parse(AVRO));
  const protoType = protobuf.parse(PROTO).root.lookupType('Prediction');
  const inferType = protobuf.parse(INFER_PROTO).root.lookupType('Response');
  const registered = (name: string, head: number[], encode: (record: object) => Uint8Array): Encoding => ({
    name,
    flags: ['--registry-url', registryUrl],
    prepare: (row) => (id) =>
      Buffer.concat([Buffer.from([0, 0, 0, 0, ...head]), encode({ id, probs: [...row] })]),
  });
  return [
    AS_JSON,
    ...['--by confidence', '--max-error 0.05'].map((name) => ({ ...AS_JSON, name, flags: name.split(' ') })),
    PACKED,
    registered('Avro', [1], (record) => avroType.toBuffer(record)),
    registered('Protobuf', [2, 0], (record) => protoType.encode(record).finish()),
    registered('JSON Schema', [3], (record) => Buffer.from(JSON.stringify(record))),
    {
      name: '--preset seldon-v2',
      flags: ['--preset', 'seldon-v2'],
      prepare: (row) => (id) => {
        const outputs = [{ name: 'probabilities', datatype: 'FP32', shape: [1, row.length] }];
        return Buffer.from(inferType.encode({ id, outputs, raw: [PACKED.prepare(row)(id)] }).finish());
      },
    },
  ];
}

/** Stands in for a schema registry, which the service asks once for each schema. */
async function serveSchemas(): Promise<Server> {
  const server = createServer(({ url = '' }, response) => {
    response.end(JSON.stringify(SCHEMAS[Number(/\/ids\/(\d+)/.exec(url)?.[1]) - 1]));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return server;
}

export async function kafkaFormatsRow(run: Run): Promise<void> {
  const { name: input, load } = generated(run, 10, 'peaked');
  const pool = load();
  const sizes = run.quick ? [1000, 10_000] : [5000, 50_000];
  const registry = await serveSchemas();
  const growths: Growth[] = [];
  await withCluster(async (cluster) => {
    for (const encoding of encodings(`http://127.0.0.1:${(registry.address() as AddressInfo).port}`)) {
      if (!run.only.test(encoding.name)) continue;
      const deployment = await Deployment.open(run, cluster, {
        side: coverset(),
        traffic: trafficOf(pool, encoding),
      });
      const [small, large] = await alternate(
        sizes,
        run.quick ? 1 : 3,
        async (events) => 1000 * (await deployment.drain(events)).cpuSeconds,
      );
      growths.push({ name: encoding.name, small, large });
      await deployment.close();
    }
  });
  registry.close();
  printGrowth(
    'Formats and options on Kafka',
    `The service's CPU milliseconds for backlogs of ${sizes.map(compact).join(' and ')} labelled events of ${input}.`,
    growths,
  );
}

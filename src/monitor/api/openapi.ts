import { readFileSync } from 'node:fs';
import { packageFile } from '../../package-file.js';
import { API_LIMITS } from './backend.js';

const readJson = (path: string): Record<string, unknown> =>
  JSON.parse(readFileSync(packageFile(path), 'utf8'));

const named = (name: string): object => ({ $ref: `#/components/schemas/${name}` });

const json = (description: string, schema: object): object => ({
  description,
  content: { 'application/json': { schema } },
});

const oneOrMore = (name: string, items = named(name)): object => ({
  oneOf: [named(name), { type: 'array', items, maxItems: API_LIMITS.records }],
});

/** One of the package's published schemas, which are valid in OpenAPI's dialect too. */
function published(name: string): object {
  const { $schema: _dialect, ...schema } = readJson(`schemas/${name}.schema.json`);
  return schema;
}

function operation(operationId: string, summary: string, record: string, reply: object): object {
  const failure = (description: string): object => json(description, named('Error'));
  return {
    post: {
      operationId,
      summary,
      parameters: [
        {
          name: 'id',
          in: 'query',
          description: "Stands for the Kafka key, in formats that keep a record's id there.",
          schema: { type: 'string' },
        },
      ],
      requestBody: {
        required: true,
        ...json(
          "Coverset's own format is described here. The service reads the one it is configured for.",
          oneOrMore(record),
        ),
      },
      responses: {
        200: reply,
        400: failure('A record is bad, and none was stored.'),
        401: failure('The API token is missing or wrong.'),
        413: failure(`The body is longer than ${API_LIMITS.bodyBytes} bytes, as sent or unzipped.`),
        415: failure('The body has a Content-Encoding other than gzip.'),
        429: failure('The instance is overloaded. Send the request again.'),
        503: failure(
          'Kafka is unavailable, or the instance is starting or stopping. Send the request again.',
        ),
      },
    },
  };
}

export function describeApi(): object {
  const count = { type: 'object', properties: { accepted: { type: 'integer' } }, required: ['accepted'] };
  return {
    openapi: '3.1.0',
    info: { title: 'Coverset', version: readJson('package.json').version },
    security: [{ apiToken: [] }],
    paths: {
      '/api/predictions': operation(
        'predict',
        'Store predictions and return their sets or intervals',
        'Prediction',
        json(
          'Kafka has the predictions. Their sets are in the same order, with null for a record that predictionsWhere leaves out.',
          oneOrMore('PredictionSet', { oneOf: [named('PredictionSet'), { type: 'null' }] }),
        ),
      ),
      '/api/labels': operation('label', 'Store labels', 'Label', json('Kafka has the labels.', count)),
    },
    components: {
      securitySchemes: { apiToken: { type: 'http', scheme: 'bearer' } },
      schemas: {
        Prediction: { anyOf: [published('prediction'), published('forecast')] },
        Label: published('label'),
        PredictionSet: { oneOf: [published('prediction-set'), published('prediction-interval')] },
        Error: { type: 'object', properties: { error: { type: 'string' } }, required: ['error'] },
      },
    },
  };
}

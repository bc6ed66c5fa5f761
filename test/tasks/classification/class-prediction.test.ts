import { expect, test } from 'vitest';
import { ByteReader, ByteWriter } from '../../../src/codec/bytes.js';
import { FORMAT_VERSION } from '../../../src/codec/envelope.js';
import { ClassPrediction } from '../../../src/tasks/classification/class-prediction.js';

test.each([2, 256, 257, 65_536, 65_537])(
  'the sets of a row of %i classes come back as they were',
  (width) => {
    const prediction = new ClassPrediction(new Float64Array(width).fill(1 / width), undefined, false);
    prediction.sets = [[width - 1, 0, width >> 1], []];
    prediction.levels = [0.1, 0.2];
    const writer = new ByteWriter();
    prediction.write(writer);
    const body = { names: undefined, open: () => new ByteReader(writer.written, FORMAT_VERSION) };
    expect(ClassPrediction.from(body)).toMatchObject({ sets: prediction.sets, levels: prediction.levels });
  },
);

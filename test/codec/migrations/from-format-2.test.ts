import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Unpackr } from 'msgpackr';
import { expect, test } from 'vitest';
import { Strata } from '../../../src/calibrate/windows/strata.js';
import { ENVELOPE_BYTES } from '../../../src/codec/envelope.js';
import { decodeData, encodeData } from '../../../src/codec/plain-data.js';
import { resolveSettings } from '../../../src/records/settings.js';

test('a class or group with few scores keeps each score and weight', () => {
  const file = readFileSync(join(import.meta.dirname, '../../fixtures/format-2/state.bin'));
  const stored = new Unpackr({ mapsAsObjects: false }).unpack(
    file.subarray(4 + ENVELOPE_BYTES, 4 + file.readUInt32LE()),
  );
  const window = { scores: [0.5, 0.2, 0.9, 0.7, 0.1, 0.3, 0.4], weights: [1, 2, 1, 4, 1, 1, 3] };
  stored.calibrator.models.get('default').calibration.cells.set('rare', { window });
  const { calibrator } = decodeData('state', 2, encodeData(stored));
  const strata = new Strata(resolveSettings({ by: 'group', alpha: 0.2 }));
  strata.restore(calibrator.models.get('default').calibration);
  expect(strata.save().strata.get('rare').window).toMatchObject(window);
});

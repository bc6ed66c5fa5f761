import { expect, test } from 'vitest';
import { withSection } from '../../bench/measurements.js';

const page = (...sections) => `${['# Figures', ...sections].join('\n\n')}\n`;
const [speed, kafka, coverage] = ['## Speed\n\nHow', '## Speed: kafka\n\n### Old\n\n1', '## Coverage\n\nHow'];

test('a run replaces its own section, and no other', () => {
  const formats = '## Speed: kafka-formats\n\n2';
  expect(withSection(page(speed, formats, kafka, coverage), 'Speed: kafka', '3')).toBe(
    page(speed, formats, '## Speed: kafka\n\n3', coverage),
  );
});

test('a new section follows the others of its method', () => {
  expect(withSection(page(speed, kafka, coverage), 'Speed: http', '3')).toBe(
    page(speed, kafka, '## Speed: http\n\n3', coverage),
  );
});

import { from, lastValueFrom, map, of } from 'rxjs';
import { expect, it } from 'vitest';
import { applyThreshold, predictionSets, RollingConformalClassifier } from '../../src/index.js';

const record = { id: 'a', probs: [0.7, 0.3], customer: { tier: 'gold' }, secret: 1, passed: { own: true } };
const options = { passFields: ['customer.tier', 'added', 'absent'] };
const enriched$ = from([record]).pipe(map((each) => ({ ...each, added: 2 })));

it.each([
  ['predictionSets', predictionSets(options)],
  ['applyThreshold', applyThreshold(of(0.5), options)],
  ['the class', map((each) => new RollingConformalClassifier(options).predict(each))],
])('%s copies the named fields to the set, those added upstream too', async (_, operator) => {
  const { passed } = await lastValueFrom(enriched$.pipe(operator));
  expect(passed).toEqual({ own: true, 'customer.tier': 'gold', added: 2 });
  expect(record.passed).toEqual({ own: true });
});

it('refuses names that are not a list', () => {
  expect(() => new RollingConformalClassifier({ passFields: 'tier' })).toThrow('passFields');
});

import { Observable, Subject, switchMap } from 'rxjs';
import { expect, it } from 'vitest';
import { FailureWatch } from '../../src/kafka/subscriber/downstream.js';

it('leaves nothing of an ended source on a subscriber that outlives it', () => {
  const newSource = () => new Observable((subscriber) => void new FailureWatch().emitterFor(subscriber));
  const restarts$ = new Subject<void>();
  const errors = [];
  restarts$.pipe(switchMap(newSource)).subscribe({ error: (error) => errors.push(error) });
  for (let i = 0; i < 20_000; i++) restarts$.next();
  restarts$.error('the end');
  expect(errors).toEqual(['the end']);
});

// Simulated support tickets, for the examples that need no broker.
import seedrandom from 'seedrandom';

export const QUEUES: string[] = ['billing', 'bug', 'account', 'other'];

export interface Ticket {
  id: string;
  probs: number[];
  queue: string;
}

const random = seedrandom('tickets');

/** The model is honest, except that a `noise` share of tickets belongs in a queue that it cannot foresee. */
export function nextTicket(number: number, noise = 0): Ticket {
  const weights = QUEUES.map(() => Math.exp(14 * random()));
  const sum = weights.reduce((total, weight) => total + weight);
  const probs = weights.map((weight) => weight / sum);
  let left = random();
  const chances = random() < noise ? QUEUES.map(() => 1 / QUEUES.length) : probs;
  const column = chances.findIndex((chance) => {
    left -= chance;
    return left <= 0;
  });
  return { id: `t-${number}`, probs, queue: QUEUES.at(column) as string };
}

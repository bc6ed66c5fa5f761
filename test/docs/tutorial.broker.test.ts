import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { nextTicket, QUEUES } from '../../examples/tickets.js';
import { freePort } from '../../scripts/broker/ports.js';
import { brokers, describeWithBroker, uniqueName } from '../support/broker.js';
import { jsonLines } from '../support/cli.js';
import { lacksKcat } from '../support/kcat.js';
import { readersFolder } from '../support/readers-folder.js';
import { PATIENTLY } from '../support/service.js';

function historyCsv() {
  const rows = Array.from({ length: 6000 }, (_, number) => {
    const { id, probs, queue } = nextTicket(number);
    return [id, ...probs.map((p) => p.toFixed(4)), queue];
  });
  return [['id', ...QUEUES, 'label'], ...rows].map((row) => `${row.join()}\n`).join('');
}

/** Kafka keeps no order between partitions. */
const inAnyOrder = (text) => text.split('\n').sort();

describeWithBroker('the tutorial', () => {
  test.skipIf(lacksKcat)('works as the page shows it', async () => {
    const [name, port] = [uniqueName('tutorial'), await freePort()];
    const page = readFileSync('docs/tutorial.md', 'utf8')
      .replaceAll('127.0.0.1:9092', brokers[0])
      .replaceAll('127.0.0.1:9464', `127.0.0.1:${port}`)
      .replaceAll('tickets', name);
    const { path, run, start } = readersFolder(port);
    const history = historyCsv();
    path('history.csv', history);

    const steps = [...page.matchAll(/^```([\w ]+)\n(.*?)^```$(?:\n\n```text\n(.*?)^```$)?/gms)];
    for (const [, kind, code, output] of steps) {
      if (kind === 'sh clone') continue;
      if (kind === 'csv') expect(history.slice(0, code.length)).toBe(code);
      else if (kind === 'js') path(/^\/\/ (.*)/.exec(code)[1], code);
      else if (kind === 'sh') await run(code);
      else if (kind === 'sh retry') await expect.poll(() => run(code), PATIENTLY).toBe(output);
      else {
        expect(kind).toBe('sh background');
        const printed = start(code);
        if (output) await expect.poll(() => inAnyOrder(printed()), PATIENTLY).toEqual(inAnyOrder(output));
        else
          await expect
            .poll(async () => (await fetch(`http://127.0.0.1:${port}/readyz`)).ok, PATIENTLY)
            .toBe(true);
      }
    }
    expect(steps.filter(([, , , output]) => output)).toHaveLength(2);

    const labels = new Map(history.split('\n').map((line) => [line.split(',')[0], line.split(',').at(-1)]));
    const sets = jsonLines(readFileSync(path('sets.jsonl'), 'utf8'));
    const decided = sets.filter(({ decision }) => decision !== null);
    expect(sets).toHaveLength(3000);
    expect(sets.filter(({ id, set }) => set.includes(labels.get(id))).length).toBeGreaterThan(0.88 * 3000);
    expect(decided.length).toBeGreaterThan(1000);
    expect(decided.filter(({ id, decision }) => decision !== labels.get(id)).length).toBeLessThan(
      0.055 * decided.length,
    );
    expect(readFileSync(path('report.html'), 'utf8')).toContain('"verdict":"on-target"');
  });
});

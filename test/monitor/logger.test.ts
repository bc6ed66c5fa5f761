import { expect, it } from 'vitest';
import { createLogger } from '../../src/monitor/logger.js';

const STEERING = 'a\u001b[2J\u009b2J\nforged';

function logged(isTTY, logLevel = 'info') {
  const lines = [];
  const log = createLogger({ logLevel, logFormat: 'auto' }, { isTTY, write: (line) => lines.push(line) });
  log.warn({ model: STEERING }, `refused ${STEERING}`);
  return lines;
}

it('writes JSON lines that read back the same and hold no control character', () => {
  const [line] = logged(false);
  expect(JSON.parse(line)).toMatchObject({ level: 'warn', model: STEERING, msg: `refused ${STEERING}` });
  expect(line).toMatch(/^\P{Cc}+\n$/u);
});

it("writes one readable line on a terminal, which users' text cannot steer", () => {
  const [line] = logged(true);
  expect(line).toMatch(/^\[\d\d:\d\d:\d\d\] .*WARN.*refused a\\u001b\[2J\\u009b2J\\u000aforged model=.*\n$/);
  for (const control of ['\u001b[2J', '\u009b']) expect(line).not.toContain(control);
});

it('leaves out what is below the level', () => {
  expect(logged(false, 'error')).toEqual([]);
});

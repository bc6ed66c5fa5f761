import { afterEach, expect, it, vi } from 'vitest';
import { UnavailableError } from '../../src/errors.js';
import { SpillingPageStore } from '../../src/storage/spilling-page-store.js';

afterEach(() => vi.unstubAllEnvs());

it('keeps pages whose buffer is used again: in memory, while the disk fails, and on the disk', async () => {
  const store = new SpillingPageStore(150);
  const reused = Buffer.alloc(100);
  const write = (number) => store.write([{ number, parts: [reused.fill(number + 1)] }], 0);
  const expectKept = (count) => {
    reused.fill(0);
    for (let number = 0; number < count; number++)
      expect(store.read(number)).toEqual(Buffer.alloc(100, number + 1));
  };
  write(0);
  vi.stubEnv('TMPDIR', '/no/such/folder');
  expect(() => write(1)).toThrow(UnavailableError);
  expectKept(2);
  vi.unstubAllEnvs();
  write(2);
  write(3);
  expectKept(4);
  await store.close();
});

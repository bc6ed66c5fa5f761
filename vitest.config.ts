import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Most broker tests wait rather than work, so even two cores can run two at a time.
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/**/*.broker.test.ts'],
          testTimeout: 60_000,
        },
      },
      {
        test: {
          name: 'broker',
          include: ['test/**/*.broker.test.ts'],
          globalSetup: ['test/support/broker-setup.ts'],
          testTimeout: 180_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});

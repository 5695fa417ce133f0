import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: ['test/support/setup.ts'],
    testTimeout: 120_000,
    hookTimeout: 180_000,
    // Much of a test's time is spent waiting for a child process, so use every core.
    maxWorkers: '100%',
  },
})

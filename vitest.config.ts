import { defineConfig } from 'vitest/config'

const SLOW = 'test/**/*.slow.test.ts'
const limits = { testTimeout: 180_000, hookTimeout: 600_000 }

export default defineConfig({
  test: {
    globalSetup: ['test/support/setup.ts'],
    // Much of a test's time is spent waiting for a child process, so use every core.
    maxWorkers: '100%',
    projects: [
      { test: { name: 'quick', include: ['test/**/*.test.ts'], exclude: [SLOW], ...limits } },
      // These boot a host, a browser or a database, run a package manager, or play many whole releases.
      { test: { name: 'slow', include: [SLOW], globalSetup: ['test/support/hosts-setup.ts'], ...limits } },
    ],
  },
})

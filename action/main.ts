// Each mode is loaded only when it runs, so that a check pays nothing for GitHub's client.
import { setFailed } from '@actions/core'
import { describeFailure } from '../src/system/errors.ts'
import { printable } from '../src/system/text.ts'
import { choice } from './inputs.ts'

const MODES = {
  check: async () => (await import('./check.ts')).runCheck(),
  plan: async () => (await import('./serverless.ts')).runPlan(),
  publish: async () => (await import('./serverless.ts')).runPublish(),
  notify: async () => (await import('./notify.ts')).runNotify(),
}

try {
  await MODES[choice('mode', ['check', 'plan', 'publish', 'notify'], 'check')]()
} catch (error) {
  setFailed(printable(describeFailure(error)))
}

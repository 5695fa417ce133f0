import { expect, test } from 'vitest'
import { playChaos } from '../../bench/chaos/play.ts'
import { STORES } from '../support/stores.ts'

test.concurrent.each(STORES)(
  'a slice of the chaos run loses and doubles nothing (%s)',
  { timeout: 400_000 },
  async (store) => {
    const outcome = await playChaos({ store, seed: 7, faults: 20, repos: 10 })
    expect(Object.values(outcome.injected)).not.toContain(0)
    expect(outcome).toMatchObject({
      prsOpened: outcome.prsExpected,
      duplicatePrs: 0,
      duplicateIssues: 0,
      humanCommitsLost: 0,
      leftBehind: [],
      crashes: [],
    })
  },
)

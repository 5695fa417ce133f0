// Boots several plugins in one profile. When they pass alone and fail together, it finds the two that clash.

import { lazyBrowser } from '../system/chrome.ts'
import { findConfinement } from '../system/confinement.ts'
import { Unavailable } from '../system/errors.ts'
import { hasBrowserHalf } from './attempt/install.ts'
import { errorsOf, kindOf, type Observation } from './attempt/record.ts'
import type { Setup } from './attempt/sandbox.ts'
import { withoutHostFaults } from './blame.ts'
import { withFailures } from './failures.ts'
import type { Packed } from './pack/pack.ts'
import { type CheckOptions, createRuntimes } from './runtimes.ts'
import { admittedAttempt, bareAttempt } from './tries.ts'

const MAX_CLASHES = 5

export interface Clash {
  /** Two, unless it takes more to fail. */
  plugins: string[]
  message: string
}

/** Throws Unavailable when a boot could not tell. */
export async function findClashes(all: Packed[], dsh: string, options: CheckOptions): Promise<Clash[]> {
  await using browser = lazyBrowser()
  const [runtime, found] = await Promise.all([createRuntimes(options).prepare(dsh), findConfinement()])
  const exempt: string[] = []

  async function failureOf(companions: Packed[]): Promise<Observation | undefined> {
    const needsPage = companions.some(({ manifest }) => hasBrowserHalf(manifest))
    const bare: Setup = {
      runtime,
      profile: 'web',
      companions: [],
      exempt: [],
      env: {},
      calls: [],
      browser: needsPage ? browser.open : undefined,
    }
    const confinement = typeof found === 'string' ? undefined : found
    const ids = companions.map(({ name, version }) => `${name}@${version}`)
    const setup = {
      ...bare,
      companions,
      confinement,
      exempt: exempt.filter((id) => ids.includes(id)),
      isLoadOnly: true,
    }
    const last = withFailures(await admittedAttempt(setup), () => undefined)
    exempt.push(...setup.exempt.filter((id) => !exempt.includes(id)))
    const judged =
      errorsOf(last).length > 0 ? withoutHostFaults({ last, control: await bareAttempt(bare, false) }) : last
    const failure = errorsOf(judged)[0] ?? judged.observations.find(({ code }) => code === 'port-in-use')
    const obstacle = judged.observations.find((seen) => kindOf(seen) === 'obstacle')
    if (!failure && obstacle) throw new Unavailable(obstacle.message)
    return failure
  }

  /** The first of `others` with which those before it and `fixed` fail, given that all of them do. */
  async function culprit(others: Packed[], fixed: Packed[]): Promise<number> {
    let [low, high] = [fixed.length > 0 ? 0 : 1, others.length - 1]
    while (low < high) {
      const middle = (low + high) >> 1
      if (await failureOf([...others.slice(0, middle + 1), ...fixed])) high = middle
      else low = middle + 1
    }
    return high
  }

  const clashes: Clash[] = []
  for (let rest = all; rest.length > 1 && clashes.length < MAX_CLASHES && (await failureOf(rest)); ) {
    const group = rest.slice(0, (await culprit(rest, [])) + 1)
    const [before, second] = [group.slice(0, -1), group.at(-1) as Packed]
    const pair = [before[await culprit(before, [second])] as Packed, second]
    // This is also the second try, without which nobody is blamed.
    for (const suspects of group.length > 2 ? [pair, group] : [pair]) {
      const failure = await failureOf(suspects)
      if (!failure) continue
      clashes.push({ plugins: suspects.map(({ name }) => name), message: failure.message })
      break
    }
    rest = rest.filter((one) => one !== second)
  }
  return clashes
}

// Whose fault a failure is, from a second try and from the bare host. Nothing here runs anything.

import type { FindingCode } from '../report/catalog.ts'
import { clip } from '../system/text.ts'
import type { Attempt, Observation } from './attempt/record.ts'
import { errorsOf, isSame, kindOf, Recorder } from './attempt/record.ts'

export interface Tries {
  /** The attempt that counts. */
  last: Attempt
  /** The failed attempt before it. */
  first?: Attempt
  /** The plugin works only outside confinement, and this is how it fails inside. */
  confined?: Attempt
  /** The last attempt ran the install scripts. */
  allowsScripts?: boolean
  /** The host with the companions, and without the plugin. */
  control?: Attempt
  /** The host without the companions, when the control failed with them. */
  hostAlone?: Attempt
}

/** For a check that ended before the host ran. */
export function stopped(code: FindingCode, message: string, log?: string): Tries {
  const recorder = new Recorder()
  recorder.add('install', code, message, { log })
  return { last: recorder.attempt }
}

/** The last attempt, in which every error that is left is the plugin's. */
export function withoutHostFaults({ last, control, hostAlone }: Tries): Attempt {
  const failures = control?.observations.filter(({ severity, isInHost }) => severity === 'error' && !isInHost) ?? []
  const fatal = failures.find(({ stage }) => stage === 'install' || stage === 'boot')
  const recorder = new Recorder()
  for (const seen of last.observations) {
    const failure = kindOf(seen) === 'error' && (fatal ?? failures.find(({ stage }) => stage === seen.stage))
    const isShared = seen.isInHost && control?.observations.some((other) => isSame(other, seen))
    if (failure) recorder.add(seen.stage, ...obstacleFor(failure, hostAlone), { log: failure.log })
    else if (!isShared) recorder.attempt.observations.push(seen)
  }
  return { ...last, observations: recorder.attempt.observations }
}

/** Why we cannot tell, when the control fails too. */
function obstacleFor(failure: Observation, hostAlone: Attempt | undefined): [FindingCode, string] {
  const { code, stage, message } = failure
  if (kindOf(failure) === 'obstacle') return [code, message]
  if (hostAlone?.observations.every((seen) => seen.stage !== stage || seen.isInHost)) {
    return ['companion-broken', `With only the companions: ${message}`]
  }
  const isHostBroken = (stage === 'install' || stage === 'boot') && !/^`[^`]+` failed/.test(message)
  return [isHostBroken ? 'host-broken' : 'stage-unsupported', `With no plugin: ${message}`]
}

/** The attempt that counts, with a warning when an earlier one went otherwise. */
export function judged(tries: Tries): Attempt {
  const attempt = withoutHostFaults(tries)
  const inside = tries.confined && errorsOf(tries.confined)[0]
  if (inside) {
    const why = clip(
      `Using it with invented input, since it does not start without the network or your files: ${inside.message}`,
      300,
    )
    return { ...attempt, notChecked: [why, ...attempt.notChecked] }
  }
  const error = tries.first && errorsOf(withoutHostFaults({ ...tries, last: tries.first }))[0]
  if (!error || attempt.observations.some(({ severity }) => severity === 'error')) return attempt
  const recorder = new Recorder()
  if (tries.allowsScripts)
    recorder.add('install', 'scripts-blocked', `It works only once its install scripts are allowed: ${error.message}`)
  else recorder.add(error.stage, 'flaky', `It passed on the second try. The first failed: ${error.message}`)
  return { ...attempt, observations: [...attempt.observations, ...recorder.attempt.observations] }
}

// Before a plugin is blamed, it is tried again, and the bare host is tried too.
import { createHash } from 'node:crypto'
import { join } from 'node:path'
import { DERIVED, readCached, writeCached } from '../system/cache.ts'
import { remembered } from '../system/values.ts'
import { VERSION } from '../system/version.ts'
import { attempt } from './attempt/attempt.ts'
import { type Attempt, errorsOf, has, type Observation } from './attempt/record.ts'
import type { Setup } from './attempt/sandbox.ts'
import { type Tries, withoutHostFaults } from './blame.ts'

/** How many packages of one bundle we let through the gate, one refusal at a time. */
const MAX_EXEMPTIONS = 50
const NEEDS_ITS_SCRIPTS =
  /bindings|\.node\b|prebuil|install(ed)? correctly|postinstall|build[/\\]Release|native (module|addon|build)/i
/** Facts of the plugin and the host, which no second try and no network would change. */
const CERTAIN =
  /^(missing-(export|browser-module)|not-a-bundle|bad-patch|render-not-blocks|slot-refused|request-refused)$/

export interface TryOptions {
  /** Adds to an attempt the errors that the plugin's own failures amount to. */
  review(made: Attempt): Promise<Attempt>
  /** The plugin may be run without confinement when it does not load inside it. */
  mayLeaveConfinement: boolean
}

export async function tryPlugin(setup: Setup, options: TryOptions): Promise<Tries> {
  const run = async (more: Partial<Setup> = {}): Promise<Attempt> =>
    options.review(await admittedAttempt({ ...setup, ...more }))
  const first = await run()
  // The port may be held by this very plugin, on another host.
  if (has(first, 'port-in-use') && !setup.runsAlone) return tryPlugin({ ...setup, runsAlone: true }, options)
  const errors = errorsOf(first)
  if (!errors[0]) return { last: first }

  const needsPage = (one: Attempt): boolean => errorsOf(one).some(({ stage }) => stage === 'browser')
  const wantsOut =
    setup.confinement && options.mayLeaveConfinement && errors.some((error) => mayNeedTheWorld(error, first))
  const isHang = has(first, 'hang')
  const bare = control(setup, needsPage(first), isHang || first.hasFailedStep)
  if (errors.every(isCertain) || (isHang && !wantsOut) || errors.every(({ isInHost }) => isInHost)) {
    const tries = { last: first, ...(await bare) }
    if (isHang || errors.every(isCertain) || errorsOf(withoutHostFaults(tries)).length === 0) return tries
  }
  const again = {
    allowsScripts:
      has(first, 'scripts-blocked') && NEEDS_ITS_SCRIPTS.test(errors[0].message) && options.mayLeaveConfinement,
    isPatient: has(first, 'tool-not-listed'),
  }
  const [second] = await Promise.all([run({ ...again, ...(wantsOut && { confinement: undefined }) }), bare])
  if (has(second, 'port-in-use') && !setup.runsAlone) return tryPlugin({ ...setup, runsAlone: true }, options)
  const controls = await (needsPage(second) && !needsPage(first) ? control(setup, true) : bare)
  // A third try tells a race from a plugin that needs the network or the user's files.
  const third = wantsOut && errorsOf(second).length === 0 ? await run(again) : undefined
  if (third && errorsOf(third).length > 0)
    return { last: second, confined: third, allowsScripts: again.allowsScripts, ...controls }
  return { first, last: third ?? second, allowsScripts: again.allowsScripts, ...controls }
}

function isCertain({ code, symbol }: Observation): boolean {
  return CERTAIN.test(code) || symbol !== undefined
}

/** It did not load, for a reason that confinement could explain. What fails once it is loaded stays confined. */
function mayNeedTheWorld(error: Observation, { notes }: Attempt): boolean {
  const wasOffline = notes.some(({ type }) => type === 'offline')
  if (isCertain(error) || error.stage === 'install' || error.stage === 'use' || error.isAfterLoad) return false
  return (
    (error.stage === 'boot' && (error.code !== 'hang' || wasOffline)) ||
    wasOffline ||
    /\bE(NOENT|ROFS|ACCES|PERM)\b/.test(error.message)
  )
}

/** An attempt in which every package that the gate refuses is let through. */
export async function admittedAttempt(setup: Setup, earlier: Attempt['refusals'] = {}): Promise<Attempt> {
  const made = await attempt(setup)
  const refusals = { ...earlier, ...made.refusals }
  const unexempted = Object.keys(made.refusals).filter((id) => !setup.exempt.includes(id))
  if (unexempted.length === 0 || setup.exempt.length >= MAX_EXEMPTIONS) return { ...made, refusals }
  setup.exempt.push(...unexempted)
  return admittedAttempt(setup, refusals)
}

/** The same setup without the plugin or its settings. When companions fail there, the host is also run without them. */
async function control(
  setup: Setup,
  needsPage: boolean,
  isFresh = false,
): Promise<Pick<Tries, 'control' | 'hostAlone'>> {
  const { runtime, profile, exempt, companions, isCodeMode, confinement } = setup
  const browser = needsPage ? setup.browser : undefined
  const bare: Setup = { runtime, profile, companions, exempt, isCodeMode, browser, env: {}, calls: [] }
  const made = await bareAttempt(
    { ...bare, confinement: companions.length > 0 || isFresh ? confinement : undefined },
    isFresh,
  )
  if (companions.length === 0 || isHealthy(made)) return { control: made }
  return { control: made, hostAlone: await bareAttempt({ ...bare, companions: [] }, false) }
}

/** A file beside a host, for what we learnt of it under these conditions. */
export function memoryFile({ runtime }: Pick<Setup, 'runtime'>, kind: string, conditions: unknown[]): string {
  const hash = createHash('sha256').update(JSON.stringify([VERSION, runtime.node.version, ...conditions]))
  return join(runtime.host.folder, DERIVED, `${kind}-${hash.digest('hex').slice(0, 24)}.json`)
}

const controls = new Map<string, Promise<Attempt>>()

/** A pass is remembered with the host. */
export async function bareAttempt(bare: Setup, isFresh: boolean): Promise<Attempt> {
  const { profile, browser, companions, isCodeMode } = bare
  const file = memoryFile(bare, 'control', [
    profile,
    !!browser,
    isCodeMode,
    companions.map(({ integrity }) => integrity),
  ])
  async function run(): Promise<Attempt> {
    const made = await attempt(bare)
    if (isHealthy(made)) writeCached(file, { ...made, live: {} })
    return made
  }
  // Whether Code Mode can start depends on the machine as it is today.
  if (isFresh || isCodeMode) return run()
  return readCached<Attempt>(file) ?? remembered(controls, file, () => run().finally(() => controls.delete(file)))
}

function isHealthy({ observations }: Attempt): boolean {
  return observations.every(({ severity, isInHost }) => severity === 'warning' || isInHost)
}

// One plugin on one host: makes the attempts that verdict.ts needs, and no more.
import { createHash } from 'node:crypto'
import { release } from 'node:os'
import { join } from 'node:path'
import { askHostGate } from '../host/features.ts'
import { evaluateGate } from '../plugin/gate.ts'
import type { Manifest } from '../registry/manifest.ts'
import { DERIVED, readCached, writeCached } from '../system/cache.ts'
import { fitsPlatform } from '../system/platform.ts'
import { remembered, valueAt } from '../system/values.ts'
import { VERSION } from '../system/version.ts'
import { attempt } from './attempt/attempt.ts'
import { type Attempt, errorsOf, has } from './attempt/record.ts'
import type { Runtime, Setup } from './attempt/sandbox.ts'
import type { Candidate } from './candidate.ts'
import { type Examination, stopped, type Tries, withoutHostFaults } from './verdict.ts'

/** How many packages of one bundle we let through the gate, one refusal at a time. */
const MAX_EXEMPTIONS = 50
const NEEDS_ITS_SCRIPTS =
  /bindings|\.node\b|prebuil|install(ed)? correctly|postinstall|build[/\\]Release|native (module|addon|build)/i

export async function examine(candidate: Candidate, runtime: Runtime): Promise<Examination> {
  const { name, version, manifest, integrity } = candidate.plugin
  const { host, node } = runtime
  const modelled = evaluateGate(manifest, host.version)
  // Where our model is too lenient, the host's refusal corrects it.
  const asked = modelled.covered ? undefined : await askHostGate(host, node, manifest)
  const known = { host, node: node.version, integrity, gate: asked ?? modelled }
  if (asked?.invalid)
    return { ...known, tries: stopped('install-failed', `The host refuses package.json: ${asked.invalid}`) }
  if (!isForThisMachine(manifest)) {
    return {
      ...known,
      tries: stopped('other-platform', `${name} does not support ${process.platform} on ${process.arch}.`),
    }
  }
  const setup: Setup = { ...candidate, runtime, exempt: asked && !asked.covered ? [`${name}@${version}`] : [] }
  const tries = await tryPlugin(setup)
  const hasTurn = tries.last.times.turn !== undefined && errorsOf(withoutHostFaults(tries)).length === 0
  const codeMode = setup.calls.length > 0 && hasTurn ? await tryPlugin({ ...setup, isCodeMode: true }) : undefined
  return { ...known, tries, codeMode, companions: candidate.companions.map((companion) => companion.name) }
}

/** A failure is tried again, and compared with the bare host. */
async function tryPlugin(setup: Setup): Promise<Tries> {
  const first = await admittedAttempt(setup)
  // The port may be held by this very plugin, on another host.
  if (has(first, 'port-in-use') && !setup.runsAlone) return tryPlugin({ ...setup, runsAlone: true })
  const [error] = errorsOf(first)
  if (!error) return { last: first }

  const needsPage = (one: Attempt): boolean => errorsOf(one).some(({ stage }) => stage === 'browser')
  const isHang = has(first, 'hang')
  const bare = control(setup, needsPage(first), isHang || first.hasFailedStep)
  if (isHang || errorsOf(first).every(({ isInHost }) => isInHost)) {
    const tries = { last: first, ...(await bare) }
    if (isHang || errorsOf(withoutHostFaults(tries)).length === 0) return tries
  }
  const allowsScripts = has(first, 'scripts-blocked') && NEEDS_ITS_SCRIPTS.test(error.message)
  const isPatient = has(first, 'host-crashed') || has(first, 'tool-not-listed')
  const [last] = await Promise.all([admittedAttempt({ ...setup, allowsScripts, isPatient }), bare])
  if (has(last, 'port-in-use') && !setup.runsAlone) return tryPlugin({ ...setup, runsAlone: true })
  return { first, last, allowsScripts, ...(await (needsPage(last) && !needsPage(first) ? control(setup, true) : bare)) }
}

/** An attempt in which every package that the gate refuses is let through. */
async function admittedAttempt(setup: Setup, earlier: Attempt['refusals'] = {}): Promise<Attempt> {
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
  const { runtime, profile, exempt, companions, isCodeMode } = setup
  const browser = needsPage ? setup.browser : undefined
  const bare: Setup = { runtime, profile, companions, exempt, isCodeMode, browser, env: {}, calls: [] }
  const made = await bareAttempt(bare, isFresh)
  if (companions.length === 0 || isHealthy(made)) return { control: made }
  return { control: made, hostAlone: await bareAttempt({ ...bare, companions: [] }, false) }
}

const controls = new Map<string, Promise<Attempt>>()

/** A pass is remembered with the host. */
async function bareAttempt(bare: Setup, isFresh: boolean): Promise<Attempt> {
  const { runtime, profile, browser, companions, isCodeMode } = bare
  const identity = [
    VERSION,
    runtime.node.version,
    profile,
    !!browser,
    isCodeMode,
    companions.map(({ integrity }) => integrity),
  ]
  const file = join(
    runtime.host.folder,
    DERIVED,
    `control-${createHash('sha256').update(String(identity)).digest('hex').slice(0, 16)}.json`,
  )
  async function run(): Promise<Attempt> {
    const made = await attempt(bare)
    if (isHealthy(made)) writeCached(file, made)
    return made
  }
  // Whether Code Mode can start depends on the machine as it is today.
  if (isFresh || isCodeMode) return run()
  return readCached<Attempt>(file) ?? remembered(controls, file, () => run().finally(() => controls.delete(file)))
}

function isHealthy({ observations }: Attempt): boolean {
  return observations.every(({ severity, isInHost }) => severity === 'warning' || isInHost)
}

function isForThisMachine(manifest: Manifest): boolean {
  const platforms = valueAt(manifest, 'dsh', 'bundle', 'platforms')
  const here = [process.platform, ...(process.platform === 'linux' && /microsoft/i.test(release()) ? ['wsl'] : [])]
  const isListed = !Array.isArray(platforms) || platforms.length === 0 || platforms.some((name) => here.includes(name))
  return isListed && fitsPlatform(manifest)
}

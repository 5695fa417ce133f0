// Decides whose fault a failure is, from a retry and from the bare host.
import type { StageName } from '../report/schema.ts'
import { attempt } from './attempt.ts'
import { type Control, control } from './controls.ts'
import { isSame, kindOf, type Notes, type Observation } from './notes.ts'
import { STEP_LIMIT_MS } from './stages/stage.ts'
import type { Trial } from './trial.ts'

/** How many packages of one bundle we let through the gate, one refusal at a time. */
const MAX_EXEMPTIONS = 50
const NEEDS_ITS_SCRIPTS =
  /bindings|\.node\b|prebuil|install(ed)? correctly|postinstall|build[/\\]Release|native (module|addon|build)/i

function errorsOf({ observations }: Notes): Observation[] {
  return observations.filter((seen) => kindOf(seen) === 'error')
}

function has({ observations }: Notes, code: Observation['code']): boolean {
  return observations.some((seen) => seen.code === code)
}

/** An attempt in which every package that the gate turns away is let through, plus one under Code Mode for `calls`. */
async function admittedAttempt(trial: Trial): Promise<Notes> {
  const turnedAway: Notes['turnedAway'] = new Map()
  for (;;) {
    const notes = await attempt(trial)
    for (const entry of notes.turnedAway) turnedAway.set(...entry)
    const unexempted = [...notes.turnedAway.keys()].filter((id) => !trial.exempt.includes(id))
    if (unexempted.length > 0 && has(notes, 'not-admitted') && trial.exempt.length < MAX_EXEMPTIONS) {
      trial.exempt.push(...unexempted)
      continue
    }
    if (trial.calls.length > 0 && notes.times.has('turn') && !notes.stopsAt('turn')) {
      notes.absorb(await attempt({ ...trial, isCodeMode: true }))
    }
    for (const entry of turnedAway) notes.turnedAway.set(...entry)
    return notes
  }
}

/** Runs a trial. Every error left in the answer is the plugin's. */
export async function tryFairly(trial: Trial): Promise<Notes> {
  const first = await admittedAttempt(trial)
  // The port may be held by this very plugin, on another host.
  if (has(first, 'port-in-use') && !trial.runsAlone) return tryFairly({ ...trial, runsAlone: true })
  const [error] = errorsOf(first)
  if (!error) return first

  const isHang = has(first, 'hang')
  const page = errorsOf(first).some(({ stage }) => stage === 'browser')
  const bare = control(trial, { page, fresh: isHang || first.mayBeOurFault })
  const isForeignOnly = errorsOf(first).every(({ isForeign }) => isForeign)
  if (isHang || isForeignOnly) await excuse(first, await bare, trial)
  if (isHang || errorsOf(first).length === 0) return first

  const allowsScripts = has(first, 'scripts-blocked') && NEEDS_ITS_SCRIPTS.test(error.message)
  const [second] = await Promise.all([
    admittedAttempt({
      ...trial,
      allowsScripts,
      isPatient: has(first, 'host-crashed') || has(first, 'tool-not-listed'),
    }),
    bare,
  ])
  if (has(second, 'port-in-use') && !trial.runsAlone) return tryFairly({ ...trial, runsAlone: true })
  for (const entry of first.turnedAway) second.turnedAway.set(...entry)
  const needsPage = errorsOf(second).some(({ stage }) => stage === 'browser')
  if (errorsOf(second).length > 0)
    await excuse(second, await (needsPage && !page ? control(trial, { page: true }) : bare), trial)
  if (second.observations.some(({ severity }) => severity === 'error')) return second
  if (allowsScripts)
    second.add('install', 'scripts-blocked', `It works only once its install scripts are allowed: ${error.message}`)
  else second.add(error.stage, 'flaky', `It passed on the second try. The first failed: ${error.message}`)
  return second
}

/** Takes out each error that the bare host shows too, or that comes from a stage that fails there. */
async function excuse(notes: Notes, bare: Control, trial: Trial): Promise<void> {
  const failures = bare.observations.filter(({ severity, isForeign }) => severity === 'error' && !isForeign)
  const fatal = failures.find(({ stage }) => stage === 'install' || stage === 'boot')
  const failureAt = (stage: StageName): Observation | undefined =>
    fatal ?? failures.find((failure) => failure.stage === stage)
  const isSlow = has(notes, 'hang') && bare.bootMs > STEP_LIMIT_MS / 2
  for (const error of errorsOf(notes)) {
    const failure = failureAt(error.stage)
    const isShared = error.isForeign && bare.observations.some((seen) => isSame(seen, error))
    if (!failure && !isShared && !(isSlow && error.code === 'hang')) continue
    notes.remove(error)
    if (failure) await noteObstacle(notes, failure, error.stage, trial)
    else if (!isShared) notes.add(error.stage, 'machine-too-slow', `The bare host took ${bare.bootMs} ms to boot.`)
  }
}

async function noteObstacle(notes: Notes, failure: Observation, stage: StageName, trial: Trial): Promise<void> {
  const { message, log } = failure
  if (kindOf(failure) === 'obstacle') return notes.add(stage, failure.code, message, { log })
  const alone = trial.companions.length > 0 && (await control(trial, { page: stage === 'browser', alone: true }))
  if (alone && !alone.observations.some((seen) => seen.stage === failure.stage && !seen.isForeign)) {
    return notes.add(stage, 'companion-broken', `With only the companions: ${message}`, { log })
  }
  const code = failure.stage === 'install' || failure.stage === 'boot' ? 'host-broken' : 'stage-unsupported'
  notes.add(stage, code, `With no plugin: ${message}`, { log })
}

// From the attempts that were made to the result that is reported. Nothing here runs anything.

import type { Host } from '../host/host.ts'
import { declarationWarnings, requirementsOn } from '../host/requirements.ts'
import { gateFindings } from '../plugin/gate.ts'
import type { Subject } from '../plugin/subjects.ts'
import { pathOf } from '../plugin/subjects.ts'
import type { FindingCode } from '../report/catalog.ts'
import type { Finding, Gate, Result, Stage, StageName } from '../report/schema.ts'
import { clip } from '../system/text.ts'
import type { Attempt, Observation } from './attempt/record.ts'
import { errorsOf, isSame, kindOf, Recorder } from './attempt/record.ts'

const RUN_STAGES = ['install', 'boot', 'tools', 'turn', 'browser'] as const
const KINDS = ['error', 'obstacle', 'warning']
const MAX_FINDINGS = 20

export interface Tries {
  /** The attempt that counts. */
  last: Attempt
  /** The failed attempt before it. */
  first?: Attempt
  /** The last attempt ran the install scripts. */
  allowsScripts?: boolean
  /** The host with the companions, and without the plugin. */
  control?: Attempt
  /** The host without the companions, when the control failed with them. */
  hostAlone?: Attempt
}

/** All that is known of one plugin on one host. */
export interface Examination {
  gate: Gate
  tries: Tries
  codeMode?: Tries
  companions?: string[]
  /** Each of these is absent when the check never got as far as having it. */
  host?: Host
  node?: string
  integrity?: string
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

function judged(tries: Tries): Attempt {
  const attempt = withoutHostFaults(tries)
  const error = tries.first && errorsOf(withoutHostFaults({ ...tries, last: tries.first }))[0]
  if (!error || attempt.observations.some(({ severity }) => severity === 'error')) return attempt
  const recorder = new Recorder()
  if (tries.allowsScripts)
    recorder.add('install', 'scripts-blocked', `It works only once its install scripts are allowed: ${error.message}`)
  else recorder.add(error.stage, 'flaky', `It passed on the second try. The first failed: ${error.message}`)
  return { ...attempt, observations: [...attempt.observations, ...recorder.attempt.observations] }
}

/** Code Mode adds its errors to the turn. Where even the bare host cannot start it, it is only left out. */
function merged({ tries, codeMode }: Examination): Attempt {
  const native = judged(tries)
  if (!codeMode) return native
  const inCode = judged(codeMode)
  const obstacles = inCode.observations.filter((seen) => kindOf(seen) === 'obstacle')
  return {
    ...native,
    observations: [...native.observations, ...errorsOf(inCode).map((seen) => ({ ...seen, stage: 'turn' as const }))],
    notChecked: [
      ...native.notChecked,
      ...inCode.notChecked,
      ...obstacles.map(({ message }) => clip(`Code Mode, which does not run here. ${message}`, 300)),
    ],
  }
}

/** The gate also judges the packages that the bundle's rows name. */
function gateOf({ gate, tries: { first, last }, companions = [] }: Examination, plugin: string): Gate {
  const refusals = Object.entries({ ...first?.refusals, ...last.refusals })
  const own = refusals.filter(([id]) => !companions.some((name) => id.startsWith(`${name}@`)))
  const unmet = own.flatMap(([id, ranges]) =>
    Object.entries(ranges).map(([name, range]) => [id.startsWith(`${plugin}@`) ? name : `${id} > ${name}`, range]),
  )
  return own.length > 0
    ? { covered: false, enforced: true, unmet: { ...gate.unmet, ...Object.fromEntries(unmet) } }
    : gate
}

function stageOf({ observations, times }: Attempt, name: StageName): Stage {
  const kinds = observations.filter(({ stage }) => stage === name).map(kindOf)
  const fine = name in times ? 'passed' : 'skipped'
  const status = kinds.includes('error') ? 'failed' : kinds.includes('obstacle') ? 'inconclusive' : fine
  return { name, status, ms: times[name] ?? 0 }
}

export function resultOf(subject: Subject, dsh: string, examination: Examination): Result {
  const { name, version, published, source } = subject
  const { host, integrity, node } = examination
  const attempt = merged(examination)
  const gate = gateOf(examination, name)
  const kinds = attempt.observations.map(kindOf)
  const works = gate.covered ? 'compatible' : 'needs-bump'
  const stages = RUN_STAGES.map((stage) => stageOf(attempt, stage))
  const rank = (seen: Observation): number =>
    10 * KINDS.indexOf(kindOf(seen)) + stages.findIndex(({ name }) => name === seen.stage)
  const findings = attempt.observations
    .toSorted((a, b) => rank(a) - rank(b))
    .map(({ isInHost: _, ...rest }): Finding => rest)
  const { error: errors = [], warning: warnings = [] } = Object.groupBy(findings, ({ severity }) => severity)
  const unreached = stages.slice(0, -1).find(({ status }) => status === 'skipped')
  const notChecked = [...attempt.notChecked, ...(unreached ? [`The stages from ${unreached.name} on.`] : [])]
  const path = pathOf(subject)
  return {
    plugin: name,
    version,
    dsh,
    path,
    verdict: kinds.includes('error') ? 'broken' : kinds.includes('obstacle') ? 'inconclusive' : works,
    gate,
    stages: [{ name: 'declarations', status: gate.covered ? 'passed' : 'failed', ms: 0 }, ...stages],
    findings: [
      ...(gate.invalid ? gateFindings(gate, dsh) : []),
      ...errors.slice(0, MAX_FINDINGS),
      ...(gate.invalid ? [] : gateFindings(gate, dsh)),
      ...(host ? declarationWarnings(published, host) : []),
      ...warnings.slice(0, MAX_FINDINGS),
    ],
    integrity,
    requires: host && requirementsOn(published, host),
    notChecked: [...new Set(notChecked)].slice(0, MAX_FINDINGS),
    reproduce: `dsh-lockstep check ${shellWord(path ?? (source.kind === 'tarball' ? source.file : `${name}@${version}`))} --dsh ${dsh}`,
    node,
    os: `${process.platform}-${process.arch}`,
  }
}

function shellWord(word: string): string {
  return /^[\w@./:-]+$/.test(word) ? word.replace(/^-/, './-') : `'${word.replaceAll("'", "'\\''")}'`
}

// From the attempts that were made to the result that is reported. Nothing here runs anything.

import type { Host } from '../host/host.ts'
import { declarationWarnings, requirementsOn } from '../host/requirements.ts'
import { gateFindings } from '../plugin/gate.ts'
import type { Subject } from '../plugin/subjects.ts'
import { pathOf } from '../plugin/subjects.ts'
import type { Finding, Gate, Result, Stage, StageName } from '../report/schema.ts'
import { clip } from '../system/text.ts'
import type { Attempt, Observation } from './attempt/record.ts'
import { errorsOf, isSame, kindOf } from './attempt/record.ts'
import type { Tries } from './blame.ts'
import { judged } from './blame.ts'
import type { Comparison } from './comparison.ts'
import { compared } from './comparison.ts'

const RUN_STAGES = ['install', 'boot', 'tools', 'turn', 'use', 'browser', 'code'] as const
/** What the report counts as used. */
const COUNTED = [
  'tool',
  'command',
  'route',
  'RPC endpoint',
  'model adapter',
  'preset',
  'timer',
  'listener',
  'component',
  'control',
]
const KINDS = ['error', 'obstacle', 'warning']
const MAX_FINDINGS = 50
const MAX_NOT_CHECKED = 20

/** All that is known of one plugin on one host. */
export interface Examination {
  gate: Gate
  tries: Tries
  /** The runs of the `calls` setting, natively and under Code Mode. */
  calls?: Tries
  codeMode?: Tries
  /** Why the plugin could not be confined. */
  unconfined?: string
  /** What its code uses and the host lacks, and how it fared on the baseline. */
  comparison?: Comparison
  /** What else was found, by reading its code or by its own scripts. */
  more?: Attempt[]
  companions?: string[]
  /** Each of these is absent when the check never got as far as having it. */
  host?: Host
  node?: string
  integrity?: string
}

/** The attempts of one host as one. Where even the bare host cannot start Code Mode, that is only left out. */
export function merged({ tries, calls, codeMode, more = [] }: Examination): Attempt {
  const [main, ...others] = [judged(tries), ...(calls ? [judged(calls)] : []), ...more] as [Attempt, ...Attempt[]]
  const inCode = codeMode && judged(codeMode)
  const obstacles = inCode?.observations.filter((seen) => kindOf(seen) === 'obstacle') ?? []
  const observations = [
    ...[main, ...others].flatMap((one) => one.observations),
    ...(inCode ? errorsOf(inCode).map((seen) => ({ ...seen, stage: 'turn' as const })) : []),
  ]
  // The runs of `calls` reach the servers that the confined run could not.
  const isSeenByCalls = (gap: string): boolean => !!calls && gap.includes('MCP server')
  return {
    ...main,
    observations: observations.filter(
      (seen, index) => observations.findIndex((other) => isSame(seen, other)) === index,
    ),
    notes: [main, ...others].flatMap(({ notes }) => notes),
    times: Object.assign({}, ...others.map(({ times }) => times), main.times),
    notChecked: [
      ...[main, ...others, ...(inCode ? [inCode] : [])]
        .flatMap(({ notChecked }) => notChecked)
        .filter((gap) => !isSeenByCalls(gap)),
      ...obstacles.map(({ message }) => clip(`Code Mode, which does not run here. ${message}`, 300)),
    ],
  }
}

function usedIn({ notes }: Attempt): Result['used'] {
  // A route counts once, whatever the method.
  const features = new Set(
    notes.flatMap((note) =>
      note.type === 'started' || note.type === 'worked' ? note.feature.replace(/^route:\w+/, 'route:') : [],
    ),
  )
  const shown = [...features].filter((feature) => !features.values().some((other) => other.startsWith(`${feature} (`)))
  const counts = COUNTED.map(
    (kind) => [`${kind}s`, shown.filter((feature) => feature.startsWith(`${kind}:`)).length] as const,
  )
  return Object.fromEntries(counts.filter(([, count]) => count > 0))
}

/** What the plugin offers and we did not call. */
function notUsed({ notes, wasConfined }: Attempt, unconfined: string | undefined): string[] {
  const used = new Set(notes.flatMap((note) => (note.type === 'started' || note.type === 'worked' ? note.feature : [])))
  const unused = notes.flatMap((note) =>
    note.type === 'offered' && /^(tool|command|model adapter):/.test(note.feature) && !used.has(note.feature)
      ? note.feature.replace(':', ' ')
      : [],
  )
  const names = unused.length > 0 ? ` Not run: ${[...new Set(unused)].join(', ')}.` : ''
  if (unconfined)
    return [
      clip(
        `Its tools, commands, routes and controls. They get invented input only when confined, and ${unconfined}.${names}`,
        600,
      ),
    ]
  return names && wasConfined ? [clip(`What no agent of ours was offered.${names}`, 600)] : []
}

export function resultOf(subject: Subject, dsh: string, examination: Examination): Result {
  const { name, version, published, source, settings } = subject
  const { host, integrity, node, comparison, unconfined } = examination
  const seen = merged(examination)
  const { accepted, ...attempt } = comparison
    ? compared(seen, comparison, settings.accept ?? [])
    : { ...seen, accepted: [] }
  const gate = gateOf(examination, name)
  const kinds = attempt.observations.map(kindOf)
  const works = gate.covered ? 'compatible' : 'needs-bump'
  const stages = [...RUN_STAGES, ...('scripts' in attempt.times ? (['scripts'] as const) : [])].map((stage) =>
    stageOf(attempt, stage),
  )
  const rank = (one: Observation): number =>
    100 * KINDS.indexOf(kindOf(one)) +
    (kindOf(one) === 'warning' && !one.symbol ? 50 : 0) +
    stages.findIndex(({ name }) => name === one.stage)
  const findings = attempt.observations
    .toSorted((a, b) => rank(a) - rank(b))
    .map(({ isInHost: _, isAfterLoad: __, feature: ___, ...rest }): Finding => rest)
  const { error: errors = [], warning: warnings = [] } = Object.groupBy(findings, ({ severity }) => severity)
  const inPage = errors.find(({ stage }) => stage === 'browser')
  if (inPage) inPage.screenshot = attempt.screenshot
  const unreached = stages.find(({ name, status }) => status === 'skipped' && name !== 'browser' && name !== 'code')
  const notChecked = [
    ...(unreached ? [] : notUsed(attempt, unconfined)),
    ...attempt.notChecked,
    ...(unreached ? [`The stages from ${unreached.name} on.`] : []),
  ]
  const path = pathOf(subject)
  const verdict = kinds.includes('error') ? 'broken' : kinds.includes('obstacle') ? 'inconclusive' : works
  const declared = host ? declarationWarnings(published, host, comparison?.baseline?.host) : []
  return {
    plugin: name,
    version,
    dsh,
    path,
    verdict,
    gate,
    stages: [{ name: 'declarations', status: gate.covered ? 'passed' : 'failed', ms: 0 }, ...stages],
    findings: [
      ...(gate.invalid ? gateFindings(gate, dsh) : []),
      ...errors.slice(0, MAX_FINDINGS),
      ...(gate.invalid ? [] : gateFindings(gate, dsh)),
      ...warnings.filter(({ symbol }) => symbol).slice(0, MAX_FINDINGS),
      ...declared,
      ...warnings.filter(({ symbol }) => !symbol).slice(0, MAX_FINDINGS),
    ],
    used: usedIn(attempt),
    accepted: accepted.length > 0 ? accepted : undefined,
    baseline: verdict === 'broken' ? baselineOutcome(comparison) : undefined,
    integrity,
    requires: host && requirementsOn(published, host),
    notChecked: [...new Set(notChecked)].slice(0, MAX_NOT_CHECKED),
    reproduce: `dsh-lockstep check ${shellWord(path ?? (source.kind === 'tarball' ? source.file : `${name}@${version}`))} --dsh ${dsh}`,
    node,
    os: `${process.platform}-${process.arch}`,
  }
}

function baselineOutcome(comparison: Comparison | undefined): Result['baseline'] {
  const { dsh, outcome } = comparison?.baseline ?? {}
  return dsh
    ? { dsh, outcome: !outcome ? 'unavailable' : outcome.isBroken ? 'already-broken' : 'regression' }
    : undefined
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

function shellWord(word: string): string {
  return /^[\w@./:-]+$/.test(word) ? word.replace(/^-/, './-') : `'${word.replaceAll("'", "'\\''")}'`
}

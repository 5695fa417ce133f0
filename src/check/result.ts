// From what was seen to the result that is reported. Nothing here runs anything.
import { type Host, versionOnHost } from '../host/host.ts'
import { admits, ENGINES_KEY, gateFindings, meets, requirementsOf } from '../plugin/gate.ts'
import { pathOf, type Subject } from '../plugin/subjects.ts'
import { type Manifest, specsOf } from '../registry/manifest.ts'
import { HOST_SCOPE, isLockstepName } from '../registry/versions.ts'
import { finding, quoted } from '../report/findings.ts'
import type { Finding, Gate, Requirement, Result, Stage, StageName, Verdict } from '../report/schema.ts'
import { kindOf, type Notes } from './notes.ts'

const RUN_STAGES = ['install', 'boot', 'tools', 'turn', 'browser'] as const
const MAX_FINDINGS = 20

export function verdictOf({ observations }: Notes, gate: Gate): Verdict {
  const kinds = new Set(observations.map(kindOf))
  if (kinds.has('error')) return 'broken'
  if (kinds.has('obstacle')) return 'inconclusive'
  return gate.covered ? 'compatible' : 'needs-bump'
}

function stageOf({ observations, times }: Notes, name: StageName): Stage {
  const kinds = observations.filter(({ stage }) => stage === name).map(kindOf)
  const fine = times.has(name) ? 'passed' : 'skipped'
  const status = kinds.includes('error') ? 'failed' : kinds.includes('obstacle') ? 'inconclusive' : fine
  return { name, status, ms: times.get(name) ?? 0 }
}

function requirements(manifest: Manifest, host: Host): Requirement[] {
  const vendored = specsOf(manifest.peerDependencies).filter(
    ([name]) => name.startsWith(HOST_SCOPE) && !isLockstepName(name),
  )
  return [...Object.entries(requirementsOf(manifest)), ...vendored].map(([name, range]) => {
    const has = name === ENGINES_KEY || isPageModule(name) ? host.version : (versionOnHost(host, name) ?? null)
    const isGated = name === ENGINES_KEY || isLockstepName(name)
    const met = isGated ? meets(name, range, host.version) : has !== null && admits(range, has)
    return { name: quoted(name, 214), range: quoted(range, 1000), host: has, met }
  })
}

function declarationWarnings(manifest: Manifest, host: Host): Finding[] {
  const names = (field: unknown, isWanted: (name: string) => boolean): string =>
    specsOf(field)
      .map(([name]) => name)
      .filter((name) => isLockstepName(name) && isWanted(name))
      .join(', ')
  const shadowing = names(manifest.dependencies, (name) => versionOnHost(host, name) !== undefined)
  const gone = names(
    manifest.peerDependencies,
    (name) => versionOnHost(host, name) === undefined && !isPageModule(name),
  )
  return [
    ...(shadowing ? [finding('declarations', 'host-dependency', `"dependencies" lists ${shadowing}.`)] : []),
    ...(gone ? [finding('declarations', 'peer-gone', `dsh ${host.version} does not install ${gone}.`)] : []),
  ]
}

/** The page's build has some of these compiled in, so their absence from node_modules says nothing. */
function isPageModule(name: string): boolean {
  return /\/dsh-client-(ui-primitives|ui-slots|web|store)$/.test(name)
}

function shellWord(word: string): string {
  return /^[\w@./:-]+$/.test(word) ? word.replace(/^-/, './-') : `'${word.replaceAll("'", "'\\''")}'`
}

export interface Evidence {
  notes: Notes
  gate: Gate
  /** Each of these is absent when the run never got as far as having it. */
  host?: Host
  node?: string
  integrity?: string
}

export function resultOf(subject: Subject, dsh: string, { notes, gate, host, node, integrity }: Evidence): Result {
  const { name, version, published, source } = subject
  const path = pathOf(subject)
  const target = path ?? (source.kind === 'tarball' ? source.file : `${name}@${version}`)
  const verdict = verdictOf(notes, gate)
  const stages = RUN_STAGES.map((stage) => stageOf(notes, stage))
  const ranks = { error: 0, obstacle: 1, warning: 2 }
  const seen = notes.observations
    .toSorted(
      (a, b) =>
        ranks[kindOf(a)] - ranks[kindOf(b)] ||
        stages.findIndex(({ name }) => name === a.stage) - stages.findIndex(({ name }) => name === b.stage),
    )
    .map(({ isForeign: _, ...rest }): Finding => rest)
  const [errors, warnings] = [
    seen.filter(({ severity }) => severity === 'error'),
    seen.filter(({ severity }) => severity === 'warning'),
  ]
  const unreached = stages.slice(0, -1).filter(({ status }) => status === 'skipped')
  const gaps = [...notes.notChecked, ...(unreached.length > 0 ? [`The stages from ${unreached[0]?.name} on.`] : [])]
  return {
    plugin: name,
    version,
    dsh,
    path,
    verdict,
    gate,
    stages: [{ name: 'declarations', status: gate.covered ? 'passed' : 'failed', ms: 0 }, ...stages],
    findings: [
      ...errors.slice(0, MAX_FINDINGS),
      ...gateFindings(gate, dsh),
      ...(host ? declarationWarnings(published, host) : []),
      ...warnings.slice(0, MAX_FINDINGS),
    ],
    integrity,
    requires: host && requirements(published, host),
    notChecked: [...new Set(gaps)].slice(0, MAX_FINDINGS),
    reproduce: `dsh-lockstep check ${shellWord(target)} --dsh ${dsh}`,
    node,
    os: `${process.platform}-${process.arch}`,
  }
}

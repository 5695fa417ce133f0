// A repository's status in brief: for each plugin and host, the standing, its reason, and what users can do.

import { clip, oneLine } from '../system/text.ts'
import type { Finding } from './schema.ts'
import { gateOf, hasPassed, isUsable, STANDING_LABELS, type Standing, standingOf, standingOfCopy } from './standing.ts'
import { type CopyStatus, type HostStatus, isAwaited, type PluginStatus, type RepositoryStatus } from './status.ts'
import { entriesOf, unmetSentence } from './wording.ts'
import { addCommand, allowVersionCommand, installHostCommand } from './workarounds.ts'

const MAX_SYMBOLS = 200
const UNBUILT = 'It is not on npm, and the repository has neither its build nor a `prepare` script.'

export type SymbolUse = Pick<Finding, 'severity' | 'code' | 'successor' | 'guide'> & { symbol: string }

/** The version to install on a host. */
export interface Install {
  version: string
  /** Its dist-tag, other than `latest`. */
  tag?: string
  /** For a plugin that is not on npm. */
  commit?: string
  /** It covers the host, but no run has confirmed it. */
  untested?: true
}

/** One plugin on one host, small enough to hold for every repository at once. Its texts are untrusted. */
export interface Outcome {
  plugin: string
  dsh: string
  standing: Standing
  /** The version that `standing` is about, and where users get it. An outcome that 0.1.0 stored has neither. */
  version?: string
  source?: 'npm' | 'repository'
  /** npm has someone else's package under this name. */
  namesake?: true
  install?: Install
  /** With `review`: how many symbols. */
  toReview?: number
  /** The host's symbols that the findings name, errors first. */
  symbols?: SymbolUse[]
  /** A result that could change this is still to come. */
  pending?: boolean
  /** The code of the finding behind `reason`, when it has one. */
  code?: string
  reason?: string
  /** What a user can run until the fix is published. */
  command?: string
  runUrl?: string
  issueUrl?: string
  pullRequest?: { number: number; url: string; draft: boolean; failure?: string }
}

export interface Summary {
  repository: string
  private: boolean
  channels: string[]
  plugins: string[]
  outcomes: Outcome[]
}

export function standingLabel(outcome: Pick<Outcome, 'standing' | 'toReview' | 'install' | 'source'>): string {
  const { standing, toReview, install, source } = outcome
  if (toReview) return `works, ${toReview} to review`
  if (standing === 'other-version' && install) return `works in ${install.version}`
  return standing === 'unpublished' && source === 'repository' ? 'works, not yet published' : STANDING_LABELS[standing]
}

/** The name on one line, and no longer than npm allows. */
export function pluginLabel({ name }: PluginStatus): string {
  return clip(oneLine(name), 214)
}

function brief(text: string): string {
  return clip(oneLine(text), 300)
}

/** Each symbol once. An inconclusive result proves nothing about the host. */
export function symbolsOf({ result }: CopyStatus): SymbolUse[] {
  if (!result || result.verdict === 'inconclusive') return []
  return entriesOf(result).flatMap(({ symbol, severity, code, successor, guide }) => {
    if (!symbol) return []
    return {
      symbol: brief(symbol),
      severity,
      code: brief(code),
      successor: successor && brief(successor),
      guide: guide && brief(guide),
    }
  })
}

/** Why a copy is not compatible. */
function faultOf(copy: CopyStatus, obstacle?: string): Pick<Outcome, 'code' | 'reason'> {
  const { result, silent } = copy
  const gate = gateOf(copy)
  const standing = standingOfCopy(copy)
  if (standing === 'review')
    return {
      reason: brief(
        symbolsOf(copy)
          .map(({ symbol }) => symbol)
          .join(', '),
      ),
    }
  if (standing === 'untested' && !result && obstacle) return { reason: brief(obstacle) }
  if (!gate.covered && standing !== 'broken') return { code: 'not-covered', reason: brief(unmetSentence(gate)) }
  const error = result?.findings.find(({ severity, stage }) => severity === 'error' && stage !== 'declarations')
  if (error) return { code: brief(error.code), reason: brief(error.message) }
  return silent && !result ? { reason: 'The run never reported.' } : {}
}

function installOf(
  { published, unbuilt }: PluginStatus,
  { installable, alternative }: HostStatus,
): Install | undefined {
  if (unbuilt) return undefined
  const usable = [installable, alternative].find((copy) => copy && isUsable(copy))
  // Declarations are enough to pass the gate, but say nothing of a crash.
  const isWorthTrying = alternative && standingOfCopy(alternative) === 'untested' && !gateOf(installable).covered
  const copy = usable ?? (isWorthTrying ? alternative : undefined)
  const version = copy?.version ?? copy?.result?.version
  if (!copy || version === undefined) return undefined
  return {
    version: brief(version),
    tag: copy.tag && brief(copy.tag),
    commit: published ? undefined : copy.commit,
    untested: usable ? undefined : true,
  }
}

/** What gets a user going again while the copy that they have is disabled or broken. */
function workaroundOf(plugin: PluginStatus, dsh: string, host: HostStatus, install?: Install): string | undefined {
  const { installable, pullRequest } = host
  if (isUsable(installable)) return undefined
  if (install) return addCommand('web', `${plugin.name}@${install.version}`)
  const baseline = installable.result?.baseline
  if (baseline?.outcome === 'regression') return installHostCommand(baseline.dsh)
  // Only code that was seen to work is worth the risk. The bump has the default branch's code, but not npm's.
  const tested = [installable, ...(pullRequest && !plugin.published ? [pullRequest] : [])].find(hasPassed)
  if (!tested || standingOfCopy(installable) !== 'disabled') return undefined
  return allowVersionCommand('web', `${plugin.name}@${plugin.published ?? tested.result?.version}`, dsh)
}

function outcomeOf(status: RepositoryStatus, plugin: PluginStatus, dsh: string, host: HostStatus): Outcome {
  const { installable, alternative, pullRequest: proposed } = host
  const standing = standingOf(plugin, host)
  const version = plugin.published ?? installable.version ?? installable.result?.version
  const symbols = symbolsOf(installable)
  const install = installOf(plugin, host)
  const open = status.pullRequest
  const failure = proposed?.result?.verdict === 'broken' ? faultOf(proposed).reason : undefined
  return {
    plugin: pluginLabel(plugin),
    dsh,
    standing,
    version: version && brief(version),
    source: plugin.published ? 'npm' : 'repository',
    namesake: plugin.namesake && true,
    install,
    toReview: standing === 'review' ? symbols.length : undefined,
    symbols: symbols.length > 0 ? symbols.slice(0, MAX_SYMBOLS) : undefined,
    pending: [installable, alternative, proposed].some((copy) => copy && isAwaited(copy)) || undefined,
    ...(plugin.unbuilt && standing === 'unpublished' ? { reason: UNBUILT } : faultOf(installable, status.obstacle)),
    command: workaroundOf(plugin, dsh, host, install),
    runUrl: installable.runUrl,
    issueUrl: standing === 'broken' ? status.issue?.url : undefined,
    pullRequest: proposed && open && { number: open.number, url: open.url, draft: open.draft, failure },
  }
}

export function summarize(status: RepositoryStatus): Summary {
  return {
    repository: status.repository,
    private: status.private,
    channels: status.channels,
    plugins: status.plugins.map(pluginLabel),
    outcomes: status.plugins.flatMap((plugin) =>
      Object.entries(plugin.hosts).map(([dsh, host]) => outcomeOf(status, plugin, dsh, host)),
    ),
  }
}

/** Each plugin's outcome on one host. A plugin that has not been looked at there yet is untested. */
export function outcomesOn({ plugins, outcomes }: Summary, dsh: string): Outcome[] {
  const known = outcomes.filter((outcome) => outcome.dsh === dsh)
  if (known.length === plugins.length) return known
  const seen = new Set(known.map(({ plugin }) => plugin))
  const unseen = plugins.filter((plugin) => !seen.has(plugin))
  return [...known, ...unseen.map((plugin): Outcome => ({ plugin, dsh, standing: 'untested', pending: true }))]
}

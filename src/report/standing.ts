// How the copy of a plugin that users can install stands on a host. Badges, pages, feeds and digests all say this.
import { clip, oneLine } from '../system/text.ts'
import { remembered } from '../system/values.ts'
import type { Finding, Gate } from './schema.ts'
import type { CopyStatus, HostStatus, PluginStatus, RepositoryStatus } from './status.ts'
import { isAwaited } from './status.ts'
import { unmetSentence } from './wording.ts'
import { workaroundCommand } from './workarounds.ts'

const MAX_SYMBOLS = 200

/** Worst first. `review` works, but uses something that the host lacks. `needs-bump` works, on a host with no gate. */
export const STANDINGS = [
  'broken',
  'disabled',
  'unpublished',
  'review',
  'needs-bump',
  'untested',
  'compatible',
] as const
export type Standing = (typeof STANDINGS)[number]

export const STANDING_LABELS: Record<Standing, string> = {
  broken: 'broken',
  disabled: 'disabled by the gate',
  unpublished: 'fixed, not yet published',
  review: 'works, to review',
  'needs-bump': 'works, needs a bump',
  untested: 'not tested yet',
  compatible: 'compatible',
}

export type SymbolUse = Pick<Finding, 'severity' | 'code' | 'successor' | 'guide'> & { symbol: string }

/** One plugin on one host, small enough to hold for every repository at once. */
export interface Outcome {
  plugin: string
  dsh: string
  standing: Standing
  /** With `review`: how many symbols. */
  toReview?: number
  /** The host's symbols that the findings name, errors first. */
  symbols?: SymbolUse[]
  /** A result that could change this is still to come. */
  pending?: boolean
  /** The code of the finding behind `reason`, when it has one. */
  code?: string
  /** Untrusted text. */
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

export function standingLabel({ standing, toReview }: Pick<Outcome, 'standing' | 'toReview'>): string {
  return toReview ? `works, ${toReview} to review` : STANDING_LABELS[standing]
}

function brief(text: string): string {
  return clip(oneLine(text), 300)
}

/** Each symbol once. An inconclusive result proves nothing about the host. */
function symbolsOf({ result }: CopyStatus): SymbolUse[] {
  const findings = result?.verdict === 'inconclusive' ? [] : (result?.findings ?? [])
  const uses = new Map<string, SymbolUse>()
  for (const { symbol, severity, code, successor, guide } of errorsFirst(findings)) {
    if (!symbol) continue
    const use = remembered(
      uses,
      brief(symbol),
      (): SymbolUse => ({ symbol: brief(symbol), severity, code: brief(code) }),
    )
    use.successor ??= successor && brief(successor)
    use.guide ??= guide && brief(guide)
  }
  return [...uses.values()]
}

export function errorsFirst(findings: Finding[]): Finding[] {
  return findings.toSorted((a, b) => a.severity.localeCompare(b.severity))
}

/** The name on one line, and no longer than npm allows. */
export function pluginLabel({ name }: PluginStatus): string {
  return clip(oneLine(name), 214)
}

/** The answer of the host's own gate wins over our model of it. */
export function gateOf({ gate, result }: CopyStatus): Gate {
  return result?.gate ?? gate
}

/** One copy, judged by itself. */
export function standingOfCopy(copy: CopyStatus): Standing {
  const { covered, enforced } = gateOf(copy)
  const verdict = copy.result?.verdict
  if (verdict === 'broken') return 'broken'
  if (!covered && enforced) return 'disabled'
  if (verdict !== 'compatible' && verdict !== 'needs-bump') return 'untested'
  return copy.result?.findings.some(({ symbol }) => symbol) ? 'review' : verdict
}

export function toReviewIn(copy: CopyStatus): number | undefined {
  return standingOfCopy(copy) === 'review' ? symbolsOf(copy).length : undefined
}

function standingOf({ published }: PluginStatus, { installable, defaultBranch }: HostStatus): Standing {
  const standing = standingOfCopy(installable)
  if (!published) return standing
  const source = standingOfCopy(defaultBranch)
  // A crash is fixed once a run says so. Declarations can be read.
  const isFixed =
    standing === 'broken'
      ? defaultBranch.result?.verdict === 'compatible'
      : !gateOf(installable).covered && gateOf(defaultBranch).covered && source !== 'broken'
  return isFixed ? 'unpublished' : standing
}

export function worstOf(standings: Standing[]): Standing {
  return STANDINGS.find((standing) => standings.includes(standing)) ?? 'untested'
}

export function countStandings(outcomes: Iterable<Pick<Outcome, 'standing'>>): Record<Standing, number> {
  const counts = Object.fromEntries(STANDINGS.map((standing) => [standing, 0])) as Record<Standing, number>
  for (const { standing } of outcomes) counts[standing]++
  return counts
}

/** Why a copy is not compatible. */
function faultOf(copy: CopyStatus): Pick<Outcome, 'code' | 'reason'> {
  const { result, silent } = copy
  const gate = gateOf(copy)
  const error = result?.findings.find(({ severity, stage }) => severity === 'error' && stage !== 'declarations')
  if (!gate.covered && result?.verdict !== 'broken') return { code: 'not-covered', reason: brief(unmetSentence(gate)) }
  if (error) return { code: brief(error.code), reason: brief(error.message) }
  if (toReviewIn(copy))
    return {
      reason: brief(
        symbolsOf(copy)
          .map(({ symbol }) => symbol)
          .join(', '),
      ),
    }
  return silent && !result ? { reason: 'The run never reported.' } : {}
}

function outcomeOf(status: RepositoryStatus, plugin: PluginStatus, dsh: string, host: HostStatus): Outcome {
  const { installable, pullRequest: proposed } = host
  const standing = standingOf(plugin, host)
  const symbols = symbolsOf(installable)
  const open = status.pullRequest
  const failure = proposed?.result?.verdict === 'broken' ? faultOf(proposed).reason : undefined
  return {
    plugin: pluginLabel(plugin),
    dsh,
    standing,
    toReview: standing === 'review' ? symbols.length : undefined,
    symbols: symbols.length > 0 ? symbols.slice(0, MAX_SYMBOLS) : undefined,
    pending: isAwaited(installable) || (proposed && isAwaited(proposed)) || undefined,
    ...faultOf(installable),
    command: workaroundCommand(plugin, dsh, standingOfCopy(installable)),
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

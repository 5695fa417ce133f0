// Joins what a run showed with what the plugin's code uses, and with how it fared on the baseline. Nothing here runs anything.
import { isAccepted, isWorthTelling, lossFinding } from '../changes/findings.ts'
import type { Loss } from '../changes/losses.ts'
import type { Host } from '../host/host.ts'
import type { FindingCode } from '../report/catalog.ts'
import type { Place } from '../report/schema.ts'
import { clip } from '../system/text.ts'
import { firstLines } from './attempt/diagnose.ts'
import { type Attempt, errorsOf, kindOf, type Observation, observation } from './attempt/record.ts'
import {
  describeFeature,
  type FailureNote,
  failureMessage,
  failureStage,
  failuresOf,
  isEngineError,
  looksLikeAFault,
  needsTheWorld,
  unexplainedFailures,
} from './failures.ts'
import type { Feature } from './probe/protocol.ts'

/** How a plugin fared on one host, small enough to remember. */
export interface RunSummary {
  isBroken: boolean
  offered: Feature[]
  worked: Feature[]
  failed: Feature[]
  /** The codes of its warnings. */
  warnings: FindingCode[]
}

export interface Comparison {
  dsh: string
  losses: Loss[]
  /** The older host that the code was read against. */
  from?: string
  /** The plugin's line for each stack or message that names one. */
  places: Map<string, Place>
  /** `outcome` is absent when it could not be run there. */
  baseline?: { dsh: string; host?: Host; outcome?: RunSummary }
  /** The features that failed again in a second try. */
  failedTwice?: Feature[]
}

function featuresOf({ notes }: Attempt, ...types: string[]): Feature[] {
  return [...new Set(notes.flatMap((note) => (types.includes(note.type) && 'feature' in note ? note.feature : [])))]
}

export function summaryOf(attempt: Attempt): RunSummary {
  return {
    isBroken: errorsOf(attempt).length > 0,
    offered: featuresOf(attempt, 'offered', 'started', 'worked'),
    worked: featuresOf(attempt, 'worked'),
    failed: failuresOf(attempt).map(({ feature }) => feature),
    warnings: attempt.observations.filter((seen) => kindOf(seen) === 'warning').map(({ code }) => code),
  }
}

/** Whether the target shows something missing, which only the baseline can explain. */
export function needsBaseline(attempt: Attempt, losses: Loss[]): boolean {
  return (
    losses.length > 0 ||
    attempt.observations.some((seen) => kindOf(seen) !== 'obstacle' && !seen.alsoOnBaseline) ||
    unexplainedFailures(attempt).some(looksLikeAFault) ||
    attempt.notes.some(
      (note) =>
        note.type === 'offered' &&
        note.feature === 'host:preset files' &&
        !featuresOf(attempt, 'offered').some((one) => one.startsWith('preset:')),
    )
  )
}

/** The failures of calls that worked on the baseline. */
export function newFailures(attempt: Attempt, baseline: RunSummary | undefined): FailureNote[] {
  return unexplainedFailures(attempt).filter((note) => {
    const { feature, isInvented } = note
    const ranThere = baseline?.worked.includes(feature) || (!isInvented && !note.isHandled)
    // A request of the page's fails because the route behind it does.
    const isEcho = attempt.observations.some(
      (seen) => feature.startsWith('request:') && seen.feature?.endsWith(feature.slice('request:'.length)),
    )
    return baseline && ranThere && !isEcho && !baseline.failed.includes(feature) && !needsTheWorld(note)
  })
}

/** For each kind of wait: the feature that shows it answered, the one that users notice, and how its loss is told. */
const WAITS: Partial<Record<Loss['kind'], { answer: string; noticed: string; proof: string }>> = {
  event: { answer: 'listener', noticed: 'listener', proof: 'its listener no longer fires' },
  service: { answer: 'child', noticed: 'child', proof: 'the child that waits for it no longer starts' },
  slot: { answer: 'slot', noticed: 'component', proof: 'its component no longer comes on screen' },
}

/** A component's feature may end in its key. */
function didWork({ worked }: RunSummary, kind: string | undefined, symbol: string): boolean {
  return worked.some((one) => one === `${kind}:${symbol}` || one.startsWith(`${kind}:${symbol} (`))
}

/** What the baseline run showed to work through a symbol that is now gone. */
function proofOf(
  { kind, symbol, uses, guard, isOnBaseline, isAdapted }: Loss,
  target: RunSummary,
  baseline: RunSummary,
): string | undefined {
  const { noticed, proof } = WAITS[kind] ?? {}
  if (!isOnBaseline || isAdapted) return undefined
  if (kind === 'row id') return "the host's row is now lost"
  if (didWork(baseline, noticed, symbol) && !didWork(target, noticed, symbol)) return proof
  return guard !== 'else' && uses.some(({ wasReached }) => wasReached) ? 'it now gets `undefined`' : undefined
}

/** The host lacks it, and the run shows that a companion or a dependency brought it. */
function wasAnswered({ kind, symbol }: Loss, target: RunSummary): boolean {
  return didWork(target, WAITS[kind]?.answer, symbol)
}

/** The loss that an error is about: by its symbol, by a name in its message, or by its line. */
function lossBehind(error: Observation, losses: Loss[], place: Place | undefined): Loss | undefined {
  const isNamed = ({ symbol, kind }: Loss): boolean => {
    const name = kind === 'member' || kind === 'method' || kind === 'export' ? symbol.split(/[.#]/).at(-1) : symbol
    return (
      new RegExp(`(?<![\\w/-])${RegExp.escape(name ?? '')}(?![\\w/-])`).test(error.message) &&
      (kind !== 'member' || error.message.includes(`.${name}`))
    )
  }
  const isAbsentIcon = ({ kind, side }: Loss): boolean =>
    kind === 'export' && side === 'page' && error.message.includes('React error #130')
  return (
    losses.find(({ symbol }) => symbol === error.symbol) ??
    losses.find(isNamed) ??
    losses.find(
      (loss) =>
        loss.kind === 'member' && loss.places.some(({ file, line }) => file === place?.file && line === place.line),
    ) ??
    losses.find(isAbsentIcon)
  )
}

/** The run's findings, with one for each symbol that is lost, and the symbols that the author has accepted. */
export function compared(attempt: Attempt, comparison: Comparison, accept: string[]): Attempt & { accepted: string[] } {
  const { dsh, from, losses, places, baseline, failedTwice = [] } = comparison
  const [target, outcome] = [summaryOf(attempt), baseline?.outcome]
  const regressions = newFailures(attempt, outcome).filter(({ feature }) => failedTwice.includes(feature))
  const [failures, notChecked] = unexplained(attempt, regressions, comparison)

  const told = new Set<Loss>()
  const observations = [...attempt.observations, ...failures].flatMap((seen): Observation[] => {
    const place = places.get(seen.log ?? '') ?? places.get(seen.message)
    const loss = kindOf(seen) === 'error' ? lossBehind(seen, losses, place) : undefined
    const isOld = seen.severity === 'warning' && outcome?.warnings.includes(seen.code) && { alsoOnBaseline: true }
    const message =
      seen.isInHost && seen.severity === 'error'
        ? clip(`With this plugin, a part of the host fails. ${seen.message}`, 1000)
        : seen.message
    if (!loss) return [{ ...seen, message, ...place, ...isOld }]
    if (told.has(loss) || (seen.code === 'regression' && isAccepted(loss.symbol, accept))) return []
    told.add(loss)
    const { symbol, file, line, otherPlaces, successor, oldSignature, newSignature, guide, fix } = lossFinding(
      loss,
      dsh,
      from,
    )
    const named =
      !symbol || message.includes(symbol.replace(/.*[#.]/, ''))
        ? message
        : clip(`${message}. The host has no \`${symbol}\`.`, 1000)
    return [
      {
        ...seen,
        message: named,
        symbol,
        file,
        line,
        otherPlaces,
        successor,
        oldSignature,
        newSignature,
        guide,
        ...(successor && { fix }),
      },
    ]
  })

  const open = losses.filter((loss) => !told.has(loss) && isWorthTelling(loss) && !wasAnswered(loss, target))
  for (const loss of open.filter(({ symbol }) => !isAccepted(symbol, accept))) {
    const found = lossFinding(loss, dsh, from) as Observation
    const proof = outcome && proofOf(loss, target, outcome)
    const { code, severity, cause } = observation('code', 'regression', '')
    observations.push(
      proof ? { ...found, code, severity, cause, message: `${found.message.slice(0, -1)}, so ${proof}.` } : found,
    )
  }
  if (baseline && outcome && !target.isBroken)
    observations.push(...lostFeatures(target, outcome, baseline.dsh, open.length > 0))
  return {
    ...attempt,
    observations,
    notChecked: [...attempt.notChecked, ...notChecked],
    accepted: open.map(({ symbol }) => symbol).filter((symbol) => isAccepted(symbol, accept)),
  }
}

/** What the failures that were no error by themselves amount to: findings, or lines under `notChecked`. */
function unexplained(
  attempt: Attempt,
  regressions: FailureNote[],
  { baseline }: Comparison,
): [Observation[], string[]] {
  const [findings, notChecked]: [Observation[], string[]] = [[], []]
  const wasOffline = attempt.notes.some(({ type }) => type === 'offline')
  for (const note of unexplainedFailures(attempt)) {
    const { feature, error, isInvented, isHandled, side } = note
    const add = (code: FindingCode, more = ''): number =>
      findings.push({ ...observation(failureStage(note), code, failureMessage(note) + more, error.stack), feature })
    const isOwnFault = !isInvented && !isHandled && !needsTheWorld(note)
    if (regressions.some((one) => one.feature === feature)) add('regression', ` (it worked on dsh ${baseline?.dsh})`)
    else if (isOwnFault && isEngineError(note) && !wasOffline && !baseline?.outcome) add('use-failed')
    else if (isOwnFault && !(side === 'page' && wasOffline)) {
      add(side === 'page' ? 'page-error' : 'listener-failed')
      Object.assign(findings.at(-1) ?? {}, { alsoOnBaseline: baseline?.outcome?.failed.includes(feature) })
    } else if (!feature.startsWith('request:')) {
      const why =
        needsTheWorld(note) || !isInvented ? 'without the network, your files or credentials' : 'on invented input'
      notChecked.push(clip(`${describeFeature(feature)}, which fails ${why}: ${firstLines(error.message)}`, 300))
    }
  }
  return [findings, notChecked]
}

/** What the plugin gave users on the baseline and no longer does, with nothing of its kind in its place. */
function lostFeatures(target: RunSummary, baseline: RunSummary, dsh: string, hasLosses: boolean): Observation[] {
  // A lost symbol explains what was registered behind it.
  return ['preset:', ...(hasLosses ? [] : ['tool:', 'command:', 'model adapter:'])].flatMap((kind) => {
    const [before, now] = [baseline, target].map(
      ({ offered }) => new Set(offered.filter((feature) => feature.startsWith(kind))),
    ) as [Set<Feature>, Set<Feature>]
    const lost = now.isSubsetOf(before) ? [...before.difference(now)] : []
    return lost.map((feature) =>
      observation(
        'use',
        'regression',
        `${describeFeature(feature)} was there on dsh ${dsh}, and this host does not list it.`,
      ),
    )
  })
}

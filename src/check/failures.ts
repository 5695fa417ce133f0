// Which of the errors that a plugin's code threw are its fault on this host. Nothing here runs anything.
import type { FindingCode } from '../report/catalog.ts'
import type { StageName } from '../report/schema.ts'
import { diagnose, firstLines } from './attempt/diagnose.ts'
import { type Attempt, logOf, type Observation, observation, type SideNote } from './attempt/record.ts'
import type { Absence, Feature } from './probe/protocol.ts'

export type FailureNote = Extract<SideNote, { type: 'failure' }>

/** What the JavaScript engine throws when code meets a value that it did not expect. */
const ENGINE =
  /is not a function|is not a constructor|Cannot (read|set) propert|Cannot destructure|is not (async )?iterable|is not defined|Cannot convert undefined/
/** The host's own complaints about how it is used. */
const MISUSE = /without inject|React error #130|undefined \(React error/
const OUTSIDE_WORLD =
  /\bE(NOENT|ROFS|ACCES|PERM|NETUNREACH|HOSTUNREACH|CONN\w+|AI_AGAIN|NOTFOUND|TIMEDOUT)\b|fetch failed|Failed to fetch|Command failed|\b(api.?key|credentials?|unauthori[sz]ed|log ?in|sign ?in|not configured|aborted|timed out|network)\b|process\.exit/i

/** The symbol that an absent read stands for, when the plugin has no guard for it. */
export type SymbolOf = (absence: Absence, side: SideNote['side']) => string | undefined

export function describeFeature(feature: Feature): string {
  const [kind, ...rest] = feature.split(':')
  const name = rest.join(':')
  const phrases: Record<string, string> = {
    component: name ? `A component in "${name}"` : 'A component',
    listener: `The listener of "${name}"`,
    timer: `The timer at ${name}`,
    control: `A click on ${name}`,
    request: `Its request to ${name}`,
    route: `The route ${name}`,
    menu: 'The "/" menu',
    page: 'Its code in the page',
    host: 'Its code in the host',
  }
  return phrases[kind ?? ''] ?? `The ${kind} "${name}"`
}

export function failureStage({ side, feature, isInvented }: FailureNote): StageName {
  if (side === 'page') return 'browser'
  return isInvented ? 'use' : feature.startsWith('listener:') ? 'turn' : 'boot'
}

export function failureMessage({ feature, error, isFatal, side, isInvented }: FailureNote): string {
  const verb = side === 'page' && isFatal ? 'crashed' : isFatal && !isInvented ? 'ends the host' : 'fails'
  return `${describeFeature(feature)} ${verb}: ${firstLines(error.message)}`
}

/** The network, the user's files or their credentials may be all that it lacks. */
export function needsTheWorld({ error }: FailureNote): boolean {
  return OUTSIDE_WORLD.test(error.message)
}

/** Whether the error's first frame is the host's, so that the host threw it. */
function isThrownByHost({ error: { stack = '' } }: FailureNote): boolean {
  return /@deepseek-ai\/|\/plugins\/|\/assets\//.test(/^ +at (?!.*(\(node:|<anonymous>\)$)).*/m.exec(stack)?.[0] ?? '')
}

/** Why the failure is where the plugin meets the host, whatever the input was. */
function codeOfMisuse(note: FailureNote): FindingCode | undefined {
  const { feature, error, isHandled } = note
  const code = diagnose(error.message, 'use-failed')
  if (isHandled) return undefined
  if (feature.startsWith('request:')) return 'request-refused'
  if (
    /^(missing-(export|browser-module)|slot-refused)$/.test(code) ||
    (code === 'missing-package' && error.message.includes('@deepseek-ai/'))
  )
    return code
  // A command gets no input from us, so the host tripped over the plugin's own arguments.
  const hadNoInput = /^(command|timer|model adapter|control):/.test(feature)
  const isRefused = isThrownByHost(note) && (hadNoInput ? ENGINE : /is not a function/).test(error.message)
  return MISUSE.test(error.message) || isRefused ? 'use-failed' : undefined
}

/** The error that a failure is, with no baseline to go by. Undefined when our input or the missing world may explain it. */
function errorOf(note: FailureNote, attempt: Attempt, symbolOf: SymbolOf): Observation | undefined {
  const { feature, error, isInvented, isFatal, isHandled, side, absences } = note
  const isSuspect = ENGINE.test(error.message) || MISUSE.test(error.message)
  const symbol =
    isSuspect && !isHandled ? absences.map((absence) => symbolOf(absence, side)).findLast(Boolean) : undefined
  const misuse = codeOfMisuse(note)
  const wasOffline = attempt.notes.some(({ type }) => type === 'offline')
  // Nothing of ours led to it, and it took down the host, a component or the menu.
  const isPlain = !isInvented && isFatal && (side === 'page' || !needsTheWorld(note))
  const isAfterClick =
    side === 'page' &&
    isFatal &&
    isInvented &&
    !wasOffline &&
    !attempt.notes.some((one) => one.type === 'started' && one.feature.startsWith('component:'))
  if (!symbol && !misuse && !isPlain && !isAfterClick) return undefined
  const code =
    !isFatal || feature === 'menu:/'
      ? (misuse ?? 'use-failed')
      : side === 'page'
        ? 'slot-crashed'
        : isInvented
          ? 'use-failed'
          : 'host-crashed'
  const isOwnSlot = attempt.notes.some(
    (one) => one.type !== 'failure' && 'feature' in one && one.feature.startsWith(feature),
  )
  const isInHost = !symbol && isFatal && !error.stack?.includes(`${attempt.plugin}/`) && !isOwnSlot
  return {
    ...observation(failureStage(note), code, failureMessage(note), error.stack),
    symbol,
    isInHost,
    isAfterLoad: side === 'server' || isInvented,
    feature,
  }
}

export function failuresOf({ notes }: Attempt): FailureNote[] {
  const failures = notes.filter((note) => note.type === 'failure')
  // React logs an error before the host says which slot it was in, and an error is told again when nothing catches it.
  const rank = ({ feature, isFatal }: FailureNote): number => Number(!!isFatal) + Number(feature !== 'component:')
  const byError = Map.groupBy(failures, ({ error, side }) => `${side} ${error.message} ${error.stack?.split('\n', 3)}`)
  return [...byError.values()].flatMap((alike) => {
    const best = Math.max(...alike.map(rank))
    const byFeature = Map.groupBy(
      alike.filter((note) => rank(note) === best),
      ({ feature }) => feature,
    )
    // What failed by itself fails again under our input, which then explains nothing.
    return [...byFeature.values()].flatMap((same) => same.findLast(({ isInvented }) => !isInvented) ?? same.slice(-1))
  })
}

/** The attempt, with an error for each failure that needs no baseline to be one. */
export function withFailures(attempt: Attempt, symbolOf: SymbolOf): Attempt {
  const observations = attempt.observations.map((seen) => ({ ...seen }))
  // A row that fails on an absent member says only "is not a function".
  for (const seen of observations.filter(
    ({ message, severity }) => severity === 'error' && (ENGINE.test(message) || MISUSE.test(message)),
  )) {
    const absences = attempt.notes.filter((note) => note.type === 'absence')
    const named = absences.filter(
      ({ member, frame }) =>
        seen.message.includes(`.${member}`) || seen.log?.includes(/[^\s(]+:\d+:/.exec(frame)?.[0] ?? frame),
    )
    seen.symbol = named.map((note) => symbolOf(note, note.side)).findLast(Boolean)
  }
  for (const note of failuresOf(attempt)) {
    const error = errorOf(note, attempt, symbolOf)
    // The host repeats an error's message without its class or its stack.
    const text = firstLines(note.error.message).replace(/^\w+Error: /, '')
    const told = observations.find((seen) => seen.message.includes(text.slice(0, 200)) && !seen.feature)
    if (told) {
      told.symbol ??= error?.symbol
      told.log ??= logOf(note.error.stack)
      told.feature = note.feature
    } else if (error) observations.push(error)
  }
  return { ...attempt, observations }
}

/** The failures that are no error yet. Only the baseline can tell whether this host is why. */
export function unexplainedFailures(attempt: Attempt): FailureNote[] {
  return failuresOf(attempt).filter((note) => !attempt.observations.some(({ feature }) => feature === note.feature))
}

/** An engine's error, or one of the host's. A plugin that refuses our input in its own words is only doing its job. */
export function looksLikeAFault(note: FailureNote): boolean {
  return (
    !needsTheWorld(note) &&
    (ENGINE.test(note.error.message) ||
      isThrownByHost(note) ||
      !note.isInvented ||
      /^It answered 5|INVALID_TOOL_OUTPUT|invalid output/i.test(note.error.message))
  )
}

export function isEngineError({ error }: FailureNote): boolean {
  return ENGINE.test(error.message)
}

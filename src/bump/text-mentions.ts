import gt from 'semver/functions/gt.js'
import { namesHostRelease } from '../plugin/gate.ts'
import { exactVersion, sortVersions } from '../registry/versions.ts'
import type { FilePatch } from './edit/patches.ts'
import { applySplices, type Splice } from './edit/splice.ts'
import type { Skip, SkipReason, Strategy } from './model.ts'
import { skip } from './model.ts'

export const WHY = 'It mentions the hosts that the plugin supports.'

/** What a file's mentions are compared with. */
export interface SupportedHosts {
  /** The hosts that are covered now, oldest first. */
  hosts: string[]
  broken: string[]
  /** The hosts that were named before, oldest first. */
  named: string[]
  /** Each edited range, from its old text to its new. */
  ranges: Map<string, string>
  /** The plugins' own versions, which may equal a host's. */
  ownVersions: Set<string>
  strategy: Strategy
}

/** How far a word may be from a version and still be about it. */
const MAX_DISTANCE = 60
/** A shields.io address doubles the hyphen, and goes on after the version with `-colour`. */
const VERSION = /(?<![\d.])\d+\.\d+\.\d+(?:--?[a-z]+\.?\d+(?:\.\d+)*)?(?!\.?\w|--?(?:alpha|beta|rc))/g
/** `rc.8` for 0.1.0-rc.8. It does not say of which version, so it is never edited. */
const SHORT_VERSION = /(?<![\w.-])(alpha|beta|rc)\.\d+(?![\w.]*\w)/g
const HOST_WORD = /\b(dsh|harness)\b(?!-[a-z]{2})|@deepseek-ai\/dsh/i
const HOST_JUST_BEFORE = /(\b(dsh|harness)|@deepseek-ai\/dsh[\w-]*)([\s_-]?versions?)?[\s\-_@:=`'"*|[v]*$/i
const OTHER_PACKAGE = /[\w-]@[\^~v]?$/
const SPEC_BEFORE = /(@deepseek-ai\/dsh-[\w-]+|"(@deepseek-ai\/)?dsh")["']?:\s*["']?$/
const BOUND_BEFORE =
  /([<>^~≥≤]=?|%3[CE](%3D)?|\b(since|from|before|after|until|least|minimum|(add|fix|remov)ed in)\b|自|从|最低|至少)[\s:`'"*]*((dsh|harness)[\s`'"*]*)?v?$/i
const BOUND_AFTER =
  /^[\s`'"*]*(\+(?! +\w)|(?<!\s)\+|%2B|(or|and) (later|newer|above|higher|up)|onward|及?以[上后]|[或及]更[高新]|起)/i
const LIST_GAP = /^[`'"]?\s*(,|，|、|\/|\|\|)\s*[`'"]?$/
const HISTORY = /change ?log|history|release notes|更新日志|更新记录|版本历史/i

interface Line {
  text: string
  offset: number
  number: number
}

/** A match in a line, with the text on each side of it. */
interface Span extends Splice {
  line: number
  before: string
  after: string
}

/** Rewrites each quotation of an edited range, and moves the newest host that the text speaks of. */
export function textMentions(source: string, file: string, supported: SupportedHosts): (FilePatch | Skip)[] {
  const lines = [...currentLines(source, file)]
  const quotations = lines.map((line) => quotedRanges(line, supported))
  const mentions = lines.flatMap((line, index) => hostMentions(blanked(line, quotations[index] ?? []), supported))
  const newest = sortVersions(mentions.map(versionOf)).at(-1) ?? ''
  const outdated = outdatedMentions(mentions, supported).filter((span) => versionOf(span) === newest)
  // The text was behind the manifest already, so it may be about an older host on purpose.
  const isBehind = outdated.length > 0 && gt(supported.named.at(-1) ?? newest, newest)
  const previous = new Map(mentions.map((span, index) => [span, mentions[index - 1]]))
  const moved = isBehind ? [] : outdated.map((span) => movedMention(source, span, previous.get(span), supported))
  const patches = [...quotations.flat(), ...moved]
    .sort((a, b) => a.start - b.start)
    .map((patch) => ({
      edit: { file, key: `line ${patch.line}`, from: source.slice(patch.start, patch.end), to: patch.text, why: WHY },
      patch,
    }))
  const message = `It says ${newest}, which was behind before this bump. If it means the newest host, write ${supported.hosts.at(-1)}.`
  const behind = isBehind ? skipsAt(outdated, file, 'outdated-mention', () => message) : []
  return [...patches, ...behind, ...shortMentions(lines, file, newest, supported)]
}

/** The lines that have only the end of the newest host that the text, or else the manifest, names. */
function shortMentions(lines: Line[], file: string, newestInText: string, { hosts, named }: SupportedHosts): Skip[] {
  const [host, version] = [hosts.at(-1), newestInText || named.at(-1)]
  if (!host || !version || !gt(host, version)) return []
  const spans = lines
    .flatMap((line) => spansIn(line, SHORT_VERSION))
    .filter((span) => version.endsWith(`-${span.text}`) && isNoBound(span))
  return skipsAt(
    spans,
    file,
    'outdated-mention',
    () => `It seems to mean dsh ${version}. Check that it still holds for ${host}.`,
  )
}

/** The lines of a workflow that pin an older host. Editing a workflow needs a permission that we do not ask for. */
export function workflowPins(source: string, file: string, supported: SupportedHosts): Skip[] {
  // A comment pins nothing, and the one after `uses:` gives an action's version.
  const lines = [...currentLines(source, file)].map((line) => ({ ...line, text: line.text.replace(/(^|\s)#.*/s, '') }))
  const pins = outdatedMentions(
    lines.flatMap((line) => hostMentions(line, supported)),
    supported,
  )
  return skipsAt(
    pins,
    file,
    'workflow-pin',
    (version) =>
      `It pins dsh ${version}. A bump never edits a workflow: write ${supported.hosts.at(-1)} there yourself.`,
  )
}

function skipsAt(spans: Span[], file: string, reason: SkipReason, messageFor: (version: string) => string): Skip[] {
  const byLine = new Map(spans.map((span) => [span.line, versionOf(span)]))
  return [...byLine].map(([line, version]) => skip({ file, path: [`line ${line}`] }, reason, messageFor(version)))
}

/** The lines that may hold a version, outside any section that records the past. */
function* currentLines(source: string, file: string): Generator<Line> {
  const hasHeadings = !/\.(ya?ml|sh|ps1)$/.test(file)
  let [offset, historyDepth] = [0, 0]
  for (const [index, text] of source.split(/\n|\r(?!\n)/).entries()) {
    const depth = /^\uFEFF?(#{1,6})\s/.exec(text)?.[1]?.length
    if (hasHeadings && depth && (historyDepth === 0 || depth <= historyDepth))
      historyDepth = HISTORY.test(text) ? depth : 0
    if (historyDepth === 0 && /\w\.\d/.test(text)) yield { text, offset, number: index + 1 }
    offset += text.length + 1
  }
}

function spansIn({ text: whole, offset, number }: Line, pattern: RegExp): Span[] {
  return [...whole.matchAll(pattern)].map(({ 0: text, index }) => {
    const end = index + text.length
    const [before, after] = [
      whole.slice(Math.max(0, index - MAX_DISTANCE), index),
      whole.slice(end, end + MAX_DISTANCE),
    ]
    return { start: offset + index, end: offset + end, text, line: number, before, after }
  })
}

/** So that the versions inside a quotation are not moved a second time. */
function blanked(line: Line, spans: Span[]): Line {
  const blanks = spans.map(({ start, end }) => ({
    start: start - line.offset,
    end: end - line.offset,
    text: ' '.repeat(end - start),
  }))
  return { ...line, text: applySplices(line.text, blanks) }
}

function quotedRanges(line: Line, { ranges }: SupportedHosts): Span[] {
  // In a Markdown table, `|` is escaped.
  const spelled = (range: string): string => (line.text.startsWith('|') ? range.replaceAll('|', '\\|') : range)
  const present = new Map(
    [...ranges].map(([from, to]) => [spelled(from), spelled(to)] as const).filter(([from]) => line.text.includes(from)),
  )
  if (present.size === 0) return []
  const longestFirst = [...present.keys()].sort((a, b) => b.length - a.length).map(RegExp.escape)
  const pattern = new RegExp(`(?<![\\w.^~<>=-])(${longestFirst.join('|')})(?![\\w+-]|\\.\\w)`, 'g')
  return spansIn(line, pattern)
    .filter(isWholeRange)
    .map((span) => ({ ...span, text: present.get(span.text) as string }))
}

function isWholeRange({ text, before, after }: Span): boolean {
  if (/\|\\?\|\s*$/.test(before) || /^\s*(\\?\|\\?\||<=?\s*\d)/.test(after)) return false
  // A bare version is a quotation of the range only where it is written as a spec.
  return exactVersion(text) ? SPEC_BEFORE.test(before) : isAboutHost(text, before)
}

function isAboutHost(text: string, before: string): boolean {
  return !OTHER_PACKAGE.test(before) && (namesHostRelease(text) || HOST_WORD.test(before))
}

function versionOf({ text }: Span): string {
  return exactVersion(text.replace('--', '-')) ?? ''
}

function hostMentions(line: Line, { named, ownVersions }: SupportedHosts): Span[] {
  const found = spansIn(line, VERSION)
  const hosts = found.filter((span) => {
    const version = versionOf(span)
    if (HOST_JUST_BEFORE.test(span.before)) return named.includes(version) || namesHostRelease(version)
    return named.includes(version) && !ownVersions.has(version) && isAboutHost(version, span.before)
  })
  // A table row that pairs a host with a version of the plugin is a fact about that version.
  return line.text.startsWith('|') && hosts.length < found.length ? [] : hosts
}

/** Those that are no lower limit, unless the text speaks of the newest target already. */
function outdatedMentions(mentions: Span[], { hosts }: SupportedHosts): Span[] {
  const host = hosts.at(-1)
  if (!host || mentions.some((span) => !gt(host, versionOf(span)))) return []
  return mentions.filter(isNoBound)
}

function isNoBound({ before, after }: Span): boolean {
  // In `> dsh 1.0.0` and `<dsh 1.0.0>`, the sign starts a quotation or a blank to fill in.
  return !BOUND_BEFORE.test(before.replace(/[<>]\s*(?=(dsh|harness)\b)/gi, '')) && !BOUND_AFTER.test(after)
}

/** At the end of a list of hosts, the new one is added. */
function movedMention(
  source: string,
  span: Span,
  previous: Span | undefined,
  { hosts, strategy }: SupportedHosts,
): Span {
  const host = hosts.at(-1) as string
  const gap = source.slice(previous?.end ?? span.start, span.start)
  const spelled = span.text.includes('--') ? host.replace('-', '--') : host
  return { ...span, text: strategy === 'widen' && LIST_GAP.test(gap) ? span.text + gap + spelled : spelled }
}

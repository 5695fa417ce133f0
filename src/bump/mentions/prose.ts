import gt from 'semver/functions/gt.js'
import { exactVersion, sortVersions } from '../../releases/versions.ts'
import { namesHostRelease } from '../floor.ts'
import { applySplices, type Splice } from '../splice.ts'
import type { News, Updated } from './plan.ts'

/** How far a word may be from a version and still be about it. */
const REACH = 60
/** A shields.io address doubles the hyphen, and goes on after the version with `-colour`. */
const VERSION = /(?<![\d.])\d+\.\d+\.\d+(?:--?[a-z]+(?:\.?\d+)+)?(?!\.?\w|--?(?:alpha|beta|rc))/g
const HOST_WORD = /\b(dsh|harness)\b(?!-[a-z]{2})|@deepseek-ai\/dsh/i
const HOST_JUST_BEFORE = /(\b(dsh|harness)|@deepseek-ai\/dsh[\w-]*)[\s\-_@:`'"*|v]*$/i
const OTHER_PACKAGE = /[\w-]@[\^~v]?$/
const SPEC_BEFORE = /(@deepseek-ai\/dsh-[\w-]+|"(@deepseek-ai\/)?dsh")["']?:\s*["']?$/
const BOUND_BEFORE =
  /([<>^~≥≤]=?|%3[CE](%3D)?|\b(since|from|before|after|until|least|minimum|(add|fix|remov)ed in)\b|自|从|最低|至少)[\s:`'"*]*((dsh|harness)[\s`'"*]*)?v?$/i
const BOUND_AFTER = /^[\s`'"*]*(\+|%2B|(or|and) (later|newer|above|higher|up)|onward|及?以[上后]|[或及]更[高新]|起)/i
const LIST_GAP = /^[`'"]?\s*(,|，|、|\/|\|\|)\s*[`'"]?$/
const HISTORY = /change ?log|history|release notes|更新日志|更新记录|版本历史/i

interface Mention {
  start: number
  end: number
  version: string
  line: number
  /** The text of the line on each side. */
  before: string
  after: string
}

type LineSplice = Splice & { line: number }

/** Rewrites each quotation of an edited range, and moves the newest host that the text speaks of. */
export function updateProse(source: string, file: string, news: News): Updated {
  const quotations: LineSplice[] = []
  const mentions: Mention[] = []
  for (const { text, start, line } of currentLines(source)) {
    const quoted = quotedRanges(text, news).map((span) => ({
      ...span,
      line,
      start: start + span.start,
      end: start + span.end,
    }))
    quotations.push(...quoted)
    // Blanked, so that the versions inside a quotation are not moved a second time.
    const blanks = quoted.map((span) => ({
      start: span.start - start,
      end: span.end - start,
      text: ' '.repeat(span.end - span.start),
    }))
    mentions.push(
      ...hostMentions(applySplices(text, blanks), news).map((one) => ({
        ...one,
        line,
        start: start + one.start,
        end: start + one.end,
      })),
    )
  }
  const splices = [...quotations, ...movedMentions(source, mentions, news)].sort((a, b) => a.start - b.start)
  const why = 'It mentions the hosts that the plugin supports.'
  return {
    text: applySplices(source, splices),
    edits: splices.map(({ start, end, text, line }) => ({
      file,
      key: `line ${line}`,
      from: source.slice(start, end),
      to: text,
      why,
    })),
  }
}

/** The lines outside any section that records the past. */
function* currentLines(source: string): Generator<{ text: string; start: number; line: number }> {
  let [start, historyDepth] = [0, 0]
  for (const [index, text] of source.split('\n').entries()) {
    const depth = /^\uFEFF?(#{1,6})\s/.exec(text)?.[1]?.length
    if (depth && (historyDepth === 0 || depth <= historyDepth)) historyDepth = HISTORY.test(text) ? depth : 0
    if (historyDepth === 0) yield { text, start, line: index + 1 }
    start += text.length + 1
  }
}

function quotedRanges(line: string, { ranges }: News): Splice[] {
  // In a Markdown table, `|` is escaped.
  const spellings = new Map(
    [...ranges].flatMap((pair) => [
      pair,
      pair.map((range) => (line.startsWith('|') ? range.replaceAll('|', '\\|') : range)) as typeof pair,
    ]),
  )
  const texts = [...spellings.keys()].filter((text) => line.includes(text)).sort((a, b) => b.length - a.length)
  if (texts.length === 0) return []
  const pattern = new RegExp(`(?<![\\w.^~<>=-])(${texts.map(RegExp.escape).join('|')})(?![\\w+-]|\\.\\w)`, 'g')
  return [...line.matchAll(pattern)].flatMap(({ 0: text, index: start }) => {
    const end = start + text.length
    const [before, after] = [line.slice(Math.max(0, start - REACH), start), line.slice(end, end + REACH)]
    const isPart = /\|\|\s*$|\\\|\\\|\s*$/.test(before) || /^\s*(\\?\|\\?\||<=?\s*\d)/.test(after)
    // A bare version is a quotation of the claim only where it is written as a spec.
    const isHosts = exactVersion(text)
      ? SPEC_BEFORE.test(before)
      : !OTHER_PACKAGE.test(before) && (namesHostRelease(text) || HOST_WORD.test(before))
    return isHosts && !isPart ? [{ start, end, text: spellings.get(text) as string }] : []
  })
}

function hostMentions(line: string, { named, ownVersions }: News): Omit<Mention, 'line'>[] {
  const found = [...line.matchAll(VERSION)].map(({ 0: text, index: start }) => ({
    start,
    end: start + text.length,
    version: exactVersion(text.replace('--', '-')) ?? '',
    before: line.slice(Math.max(0, start - REACH), start),
    after: line.slice(start + text.length, start + text.length + REACH),
  }))
  const hosts = found.filter(({ version, before }) => {
    if (HOST_JUST_BEFORE.test(before) && (named.includes(version) || namesHostRelease(version))) return true
    return (
      named.includes(version) &&
      !ownVersions.has(version) &&
      !OTHER_PACKAGE.test(before) &&
      (namesHostRelease(version) || HOST_WORD.test(before))
    )
  })
  // A table row that pairs a host with a version of the plugin is a fact about that version.
  return line.startsWith('|') && hosts.length < found.length ? [] : hosts
}

function movedMentions(source: string, mentions: Mention[], { hosts, named, strategy }: News): LineSplice[] {
  const host = hosts.at(-1) as string
  const current = sortVersions([...mentions.map(({ version }) => version), ...named.slice(-1)]).at(-1)
  if (!current || !gt(host, current)) return []
  return mentions.flatMap(({ start, end, version, line, before, after }, index) => {
    if (version !== current || BOUND_BEFORE.test(before) || BOUND_AFTER.test(after)) return []
    const written = source.slice(start, end)
    const gap = source.slice(mentions[index - 1]?.end ?? start, start)
    const spelled = written.includes('--') ? host.replace('-', '--') : host
    return [{ start, end, line, text: strategy === 'widen' && LIST_GAP.test(gap) ? written + gap + spelled : spelled }]
  })
}

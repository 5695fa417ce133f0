// Results as a work list in Markdown: a table of stages, then one entry for each symbol or error.

import { fileUrl, guideUrl } from '../report/links.ts'
import { type Finding, type Result, STAGE_NAMES, type Verdict, WORST_FIRST } from '../report/schema.ts'
import { baselineSentence, entriesOf, placesOf, STAGE_MARKS, usedSentence } from '../report/wording.ts'
import { clip, oneLine, plural } from '../system/text.ts'
import { code, codeLink, fence, folded, paragraphs, prose, table } from './markdown.ts'

const VERDICT_ICONS: Record<Verdict, string> = {
  compatible: '✅',
  'needs-bump': '🟡',
  broken: '❌',
  inconclusive: '❔',
}
/** Someone will run it, and the report comes from a job that ran plugin code. So it must be one command of ours. */
const OWN_COMMAND = /^dsh-lockstep( ([\w@./:=+,-]|'[^'\n]*'|\\')+)+$/
const CUT_NOTE_CHARACTERS = 100

export interface LinkedResult extends Result {
  /** Where the tested files can be read: the repository's address, and the commit. */
  source?: { url: string; commit: string }
}

interface Detail {
  /** `section`: a heading and all that is known. `item`: one list item, with or without the signatures. */
  entry: 'section' | 'item' | 'bare item'
  hasLogs?: boolean
  maxPlaces?: number
}

/** The first with which everything fits is used, so words are given up before any entry is. */
const DETAILS: Detail[] = [
  { entry: 'section', hasLogs: true },
  { entry: 'section' },
  { entry: 'item' },
  { entry: 'item', maxPlaces: 20 },
  { entry: 'bare item', maxPlaces: 3 },
]

function placeLinks(finding: Finding, { path, source }: LinkedResult, max = Infinity): string {
  const places = placesOf(finding, path)
  const links = places
    .slice(0, max)
    .map(({ file, line }) => codeLink(`${file}:${line}`, source && fileUrl(source.url, source.commit, file, line)))
  return links.join(', ') + (places.length > max ? ` and ${places.length - max} more` : '')
}

function guideLink(guide: string, { dsh }: Result): string {
  return codeLink(guide, guideUrl(dsh, guide))
}

function entryName({ severity, symbol, code: name }: Finding): string {
  return `${severity === 'error' ? '❌' : '⚠️'} ${code(symbol ?? name)}`
}

function entrySection(finding: Finding, result: LinkedResult, { hasLogs }: Detail): string {
  const { severity, stage, symbol, message, successor, oldSignature, newSignature, guide, cause, fix, log } = finding
  const kind = `${severity === 'error' ? 'Error' : 'Warning'} in ${stage}${symbol ? `, ${code(finding.code)}` : ''}`
  const facts = Object.entries({
    Lines: placeLinks(finding, result),
    Successor: successor && code(successor),
    'Upgrade guide': guide && guideLink(guide, result),
    Cause: cause && prose(cause),
    Fix: fix && prose(fix),
  })
  const marked = (sign: string, text?: string): string[] => text?.split(/\r?\n/).map((line) => `${sign} ${line}`) ?? []
  const times = [oldSignature && 'before', newSignature && 'now'].filter(Boolean)
  const signatures = [...marked('-', oldSignature), ...marked('+', newSignature)].join('\n')
  return paragraphs(
    `#### ${entryName(finding)}`,
    `${kind}${finding.alsoOnBaseline ? ', not new with this host' : ''}:`,
    fence(message),
    facts.flatMap(([name, text]) => (text ? `- **${name}:** ${text}` : [])).join('\n'),
    signatures && `The signature ${times.join(' and ')}:\n\n${fence(signatures, 'diff')}`,
    hasLogs && log && folded('Output', fence(log)),
  )
}

function entryItem(finding: Finding, result: LinkedResult, { entry, maxPlaces }: Detail): string {
  const { symbol, message, successor, oldSignature, newSignature, guide } = finding
  const short = (text: string): string => code(clip(oneLine(text), 200))
  const places = placeLinks(finding, result, maxPlaces)
  const parts = [
    `${entryName(finding)}${places && ` at ${places}`}`,
    !symbol && short(message),
    successor && `Successor: ${code(successor)}`,
    entry === 'item' && oldSignature && `Before: ${short(oldSignature)}`,
    entry === 'item' && newSignature && `Now: ${short(newSignature)}`,
    entry === 'item' && guide && `Guide: ${guideLink(guide, result)}`,
  ]
  return `- ${parts.filter(Boolean).join('. ')}`
}

/** One line for each entry, within `max` characters. */
export function renderEntries(results: LinkedResult[], max: number): string {
  const items = results.flatMap((result) =>
    entriesOf(result).map((entry) => entryItem(entry, result, { entry: 'bare item', maxPlaces: 3 })),
  )
  const unique = [...new Set(items)]
  const kept = takeWithin(unique, max)
  return [...kept, ...(kept.length < unique.length ? [`- and ${unique.length - kept.length} more`] : [])].join('\n')
}

function reproduction({ reproduce = '', source }: LinkedResult): string | undefined {
  const at = source ? `, check out ${code(source.commit)} and run` : ''
  return OWN_COMMAND.test(reproduce) ? `To reproduce${at}:\n\n${fence(reproduce, 'sh')}` : undefined
}

/** `shown` holds the entries of earlier results. Several hosts often lack the same things, and one list is enough. */
function resultBlocks(result: LinkedResult, detail: Detail, shown: Set<string>): string[] {
  const { plugin, dsh, verdict, source, requires = [], notChecked = [], accepted = [] } = result
  const entries = entriesOf(result)
  if (entries.length + notChecked.length + accepted.length === 0) return []
  const keyOf = ({ symbol, severity, successor, newSignature, file, line, otherPlaces }: Finding): string =>
    JSON.stringify([plugin, source, symbol, severity, successor, newSignature, file, line, otherPlaces])
  const { fresh = [], repeated = [] } = Object.groupBy(entries, (entry) =>
    entry.symbol && shown.has(keyOf(entry)) ? 'repeated' : 'fresh',
  )
  for (const entry of fresh) shown.add(keyOf(entry))
  const baseline = baselineSentence(result)
  const required = requires.map(({ name, range, host, met }) => [
    code(name),
    code(range),
    host ? code(host) : 'none',
    met ? '✓' : '✗',
  ])
  return [
    paragraphs(
      `### ${code(plugin)} on dsh ${code(dsh)}: ${verdict}`,
      baseline && prose(baseline),
      entries.length > 0 && reproduction(result),
    ),
    ...fresh.map((entry) => (detail.entry === 'section' ? entrySection : entryItem)(entry, result, detail)),
    paragraphs(
      repeated.length > 0 && `**As above:** ${repeated.map(entryName).join(', ')}`,
      accepted.length > 0 && `**Accepted in the settings:** ${accepted.map(code).join(', ')}`,
      detail.hasLogs &&
        required.length > 0 &&
        folded('Requirements', table(['Requires', 'Range', 'The host has', 'Met'], required)),
      notChecked.length > 0 && `**Not checked:**\n\n${notChecked.map((gap) => `- ${prose(gap)}`).join('\n')}`,
    ),
  ].filter(Boolean)
}

function stageTable(results: Result[]): string {
  const hasUsed = results.some((result) => usedSentence(result))
  const rows = results.map((result) => [
    code(result.plugin),
    code(result.dsh),
    `${VERDICT_ICONS[result.verdict]} ${result.verdict}`,
    ...STAGE_NAMES.map((name) => STAGE_MARKS[result.stages.find((stage) => stage.name === name)?.status ?? 'skipped']),
    ...(hasUsed ? [prose(clip(usedSentence(result), 200))] : []),
  ])
  return table(['Plugin', 'dsh', 'Verdict', ...STAGE_NAMES, ...(hasUsed ? ['Used'] : [])], rows)
}

function takeWithin(blocks: string[], max: number): string[] {
  let room = max - CUT_NOTE_CHARACTERS
  const end = blocks.findIndex(({ length }) => {
    room -= length + 2
    return room < 0
  })
  return end < 0 ? blocks : blocks.slice(0, end)
}

/** The table, then the entries, worst result first, within `max` characters. No block is cut in the middle. */
export function renderResults(results: LinkedResult[], max = 50_000): string {
  const sorted = results
    .toSorted((a, b) => WORST_FIRST.indexOf(a.verdict) - WORST_FIRST.indexOf(b.verdict))
    .map((result) => ({ ...result, plugin: clip(result.plugin, 214), dsh: clip(result.dsh, 64) }))
  let listed = sorted
  while (listed.length > 1 && stageTable(listed).length > max / 2)
    listed = listed.slice(0, Math.floor(listed.length * 0.8))
  const rest = "The run's summary and log have the rest."
  const omitted = sorted.length - listed.length
  const head = paragraphs(
    stageTable(listed),
    omitted > 0 && `The table leaves out ${plural(omitted, 'result')}. ${rest}`,
  )
  let kept: string[] = []
  for (const detail of DETAILS) {
    const shown = new Set<string>()
    const blocks = listed.flatMap((result) => resultBlocks(result, detail, shown))
    kept = takeWithin(blocks, max - head.length)
    if (kept.length === blocks.length) return paragraphs(head, ...kept)
  }
  return paragraphs(head, ...kept, `The list is cut here. ${rest}`)
}

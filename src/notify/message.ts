// A digest as one chat message, in a service's own markup and within its size limit.

import type { Cause } from '../report/causes.ts'
import { impactSentence } from '../report/causes.ts'
import type { Digest, DigestEntry } from '../report/digest.ts'
import { standingLabel } from '../report/outcome.ts'
import { STANDING_LABELS, STANDINGS, type Standing } from '../report/standing.ts'
import { clip, oneLine, plural } from '../system/text.ts'

export interface ChatMarkup {
  bold(ours: string): string
  /** Shows one line as it is, with no markup read in it. */
  literal(text: string): string
}

const ICONS: Record<Standing, string> = {
  broken: '❌',
  disabled: '⛔',
  unpublished: '📦',
  'other-version': '🔁',
  review: '🔎',
  'needs-bump': '🟡',
  untested: '❔',
  compatible: '✅',
}

interface Section {
  heading: string
  entries: DigestEntry[]
  describe(entry: DigestEntry, markup: ChatMarkup): string
}

/** A zero-width space breaks up every tag, mention and link that a chat service might find in a stranger's text. */
function quote(untrusted: string, markup: ChatMarkup): string {
  return markup.literal(clip(oneLine(untrusted), 160).replace(/[<@]|\](?=\()|:(?=\/\/)|www(?=\.)/gi, '$&\u200b'))
}

function describePlugin(entry: DigestEntry, markup: ChatMarkup): string {
  const { plugin, version, namesake, repository, toReview, reason, issueUrl, command } = entry
  const name = quote(version ? `${plugin} ${version}` : plugin, markup)
  const notes = `${namesake ? ' (not the package on npm)' : ''}${toReview ? ` ${standingLabel(entry)}` : ''}`
  return [
    `• ${name} in ${quote(repository, markup)}${notes}${reason ? `: ${quote(reason, markup)}` : ''}`,
    issueUrl,
    command && `Workaround: ${markup.literal(command)}`,
  ]
    .filter(Boolean)
    .join('\n   ')
}

function describePullRequest({ pullRequest }: DigestEntry, markup: ChatMarkup): string {
  const state = pullRequest?.draft ? 'is a draft' : 'is ready to merge'
  return `• ${pullRequest?.url} ${pullRequest?.failure ? `fails: ${quote(pullRequest.failure, markup)}` : state}`
}

function sectionsOf({ entries }: Digest): Section[] {
  const byStanding = STANDINGS.map((standing) => ({
    heading: `${ICONS[standing]} ${STANDING_LABELS[standing].replace(/^./, (first) => first.toUpperCase())}`,
    entries: entries.filter((entry) => entry.standing === standing),
    describe: describePlugin,
  }))
  const proposed = entries.filter((entry) => entry.pullRequest)
  const waiting = [...Map.groupBy(proposed, (entry) => entry.repository).values()].flatMap(
    (group) => group.find((entry) => entry.pullRequest?.failure) ?? group.slice(0, 1),
  )
  const pullRequests = { heading: '🔀 Pull requests waiting', entries: waiting, describe: describePullRequest }
  return [...byStanding, pullRequests].filter((section) => section.entries.length > 0)
}

function headline({ dsh, channels, entries, counts, complete }: Digest, markup: ChatMarkup): string {
  const tags = channels.length > 0 ? ` (${quote(channels.join(', '), markup)})` : ''
  const tally = `${counts.compatible} of ${plural(entries.length, 'plugin')} compatible${complete ? '' : ' so far'}`
  return `${markup.bold(`dsh ${dsh} is out`)}${tags}: ${tally}.`
}

function describeCause(cause: Cause, markup: ChatMarkup): string {
  const successor = cause.successor ? `, now ${quote(cause.successor, markup)}` : ''
  return `• ${quote(cause.message, markup)}${successor}: ${impactSentence(cause)}`
}

/** After the symbols, sections take turns to add a line, so a long one crowds out no other. What does not fit is counted. */
export function digestMessage(digest: Digest, markup: ChatMarkup, maxBytes: number): string {
  const symbols: string[] = []
  const sections = sectionsOf(digest).map((section) => ({ ...section, lines: [] as string[], isFull: false }))
  const render = (): string => {
    const blocks = sections.map(({ heading, entries, lines }) => {
      const rest =
        lines.length > 0 && entries.length > lines.length ? [`…and ${entries.length - lines.length} more`] : []
      return [markup.bold(`${heading} (${entries.length})`), ...lines, ...rest].join('\n')
    })
    const top =
      symbols.length > 0 && [markup.bold('🧩 Host symbols that affect the most plugins'), ...symbols].join('\n')
    return [headline(digest, markup), top, ...blocks, digest.url].filter(Boolean).join('\n\n')
  }
  function addIfItFits(lines: string[], line: string): boolean {
    lines.push(line)
    const fits = Buffer.byteLength(render()) <= maxBytes
    if (!fits) lines.pop()
    return fits
  }
  for (const cause of digest.causes ?? []) addIfItFits(symbols, describeCause(cause, markup))
  while (sections.some(({ isFull }) => !isFull)) {
    for (const section of sections.filter(({ isFull }) => !isFull)) {
      const entry = section.entries[section.lines.length]
      section.isFull = !entry || !addIfItFits(section.lines, section.describe(entry, markup))
    }
  }
  return render()
}

import { makeBadge } from 'badge-maker'
import type { Channels } from '../registry/channels.ts'
import { type Outcome, outcomesOn, type Summary, standingLabel, summarize } from '../report/outcome.ts'
import { type Standing, worstOf } from '../report/standing.ts'
import type { RepositoryStatus } from '../report/status.ts'

export interface Badge {
  label: string
  message: string
  color: string
  standing: Standing
}

export interface BadgeChoice {
  channel?: string
  /** A package name. Without one, the badge shows the repository's worst plugin. */
  plugin?: string
}

const COLORS: Record<Standing, string> = {
  broken: 'red',
  disabled: 'orange',
  unpublished: 'yellow',
  'other-version': 'yellow',
  review: 'yellow',
  'needs-bump': 'yellow',
  untested: 'lightgrey',
  compatible: 'brightgreen',
}

/** For what has no standing, such as an unknown repository. */
export function greyBadge(message: string): Badge {
  return { label: 'dsh', message, color: COLORS.untested, standing: 'untested' }
}

/** `latest` where it is followed and has a release, otherwise the first followed channel that has. */
function defaultChannel(followed: string[], channels: Channels): string {
  const live = followed.filter((channel) => Object.hasOwn(channels, channel))
  return live.includes('latest') ? 'latest' : (live[0] ?? followed[0] ?? 'latest')
}

/** A symbol that several plugins use counts once. An outcome lists only so many, but has counted them all. */
function countToReview(outcomes: Outcome[]): number {
  const distinct = new Set(outcomes.flatMap(({ symbols = [] }) => symbols.map(({ symbol }) => symbol)))
  return Math.max(distinct.size, ...outcomes.map(({ toReview = 0 }) => toReview))
}

/** A label that names one plugin's version is not true of several plugins. */
function messageOf(standing: Standing, outcomes: Outcome[]): string {
  if (standing === 'review') return standingLabel({ standing, toReview: countToReview(outcomes) })
  return standingLabel((outcomes.length === 1 && outcomes[0]) || { standing })
}

/** Speaks only of the host that the channel points at now, so an older pass never carries over. */
export function badgeOf(summary: Summary, channels: Channels, choice: BadgeChoice = {}): Badge {
  const { plugin, channel = defaultChannel(summary.channels, channels) } = choice
  if (plugin && !summary.plugins.includes(plugin)) return greyBadge('unknown plugin')
  const dsh = Object.hasOwn(channels, channel) ? channels[channel] : undefined
  if (!dsh && !summary.channels.includes(channel)) return greyBadge('unknown channel')
  const outcomes = dsh ? outcomesOn(summary, dsh).filter((outcome) => !plugin || outcome.plugin === plugin) : []
  const standing = worstOf(outcomes.map((outcome) => outcome.standing))
  return {
    label: dsh ? `dsh ${dsh}` : 'dsh',
    message: messageOf(standing, outcomes),
    color: COLORS[standing],
    standing,
  }
}

export function badgeSvg({ standing, ...badge }: Badge): string {
  return makeBadge(badge)
}

/** For shields.io's endpoint badge, which refuses keys that it does not know. */
export function badgeEndpoint({ standing, ...badge }: Badge): string {
  return JSON.stringify({ schemaVersion: 1, ...badge })
}

export function badgeLine(imageUrl: string, linkUrl: string): string {
  return `[![dsh compatibility](${imageUrl})](${linkUrl})`
}

/** `@scope/name` becomes `scope-name`. */
function fileName(name: string): string {
  return name.replace(/^@/, '').replace(/^\.|[^\w.-]/g, '-')
}

/** Every badge of a repository as static files, by path. */
export function badgeFiles(status: RepositoryStatus, channels: Channels): Record<string, string> {
  const summary = summarize(status)
  const files: Record<string, string> = {}
  for (const plugin of [undefined, ...(summary.plugins.length > 1 ? summary.plugins : [])]) {
    for (const channel of [...summary.channels, undefined]) {
      const badge = badgeOf(summary, channels, { plugin, channel })
      const path = `${plugin ? `${fileName(plugin)}/` : ''}${fileName(channel ?? 'badge')}`
      files[`${path}.svg`] = badgeSvg(badge)
      files[`${path}.json`] = badgeEndpoint(badge)
    }
  }
  return files
}

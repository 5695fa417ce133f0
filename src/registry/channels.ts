// The host's dist-tags. A channel follows its tag only once the release that it points at is wholly published.
import type { Registry } from './registry.ts'
import { missingPackages } from './release.ts'
import { exactVersion } from './versions.ts'

/** Dist-tag to the host that it points at, for hosts that can be installed. */
export type Channels = Record<string, string>

export interface ChannelUpdate {
  channels: Channels
  /** Tagged releases that are not whole yet, with the packages that each one lacks. */
  waiting: Record<string, string[]>
  /** Why a release could not be looked into. It then waits, and holds up no other. */
  error?: unknown
}

/** A tag that points at a half-published release keeps its old head. */
export function nextChannels(before: Channels, tags: Channels, isWhole: (host: string) => boolean): Channels {
  const heads = Object.entries(tags).map(([tag, host]) => [
    tag,
    isWhole(host) ? host : Object.hasOwn(before, tag) && before[tag],
  ])
  return Object.fromEntries(heads.filter(([, host]) => host))
}

/** Looking into a release takes hundreds of requests, so it is done only for a new head of a `followed` tag. */
export async function updateChannels(
  registry: Registry,
  before: Omit<ChannelUpdate, 'error'>,
  tags: Channels,
  followed = Object.keys(tags),
): Promise<ChannelUpdate> {
  const whole = new Set(Object.values(before.channels))
  const heads = Object.entries(tags).flatMap(([tag, host]) =>
    followed.includes(tag) && exactVersion(host) === host ? host : [],
  )
  const waiting: ChannelUpdate['waiting'] = {}
  let error: unknown
  for (const host of new Set(heads).difference(whole)) {
    try {
      const missing = await stillMissing(registry, host, before.waiting[host])
      if (missing.length === 0) whole.add(host)
      else waiting[host] = missing
    } catch (cause) {
      error = cause
      waiting[host] = []
    }
  }
  return { channels: nextChannels(before.channels, tags, (host) => whole.has(host)), waiting, error }
}

/** A release can stay half-published for good, so one package that it lacked is asked for before all the others. */
async function stillMissing(registry: Registry, host: string, lacked: string[] = []): Promise<string[]> {
  const [, name, version = ''] = lacked[0]?.match(/^(.+)@(\d[\w.+-]*)$/) ?? []
  if (name && !(await registry.listing(name))?.versions[version]) return lacked
  return missingPackages(registry, host)
}

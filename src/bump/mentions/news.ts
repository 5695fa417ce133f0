import { isWithin } from '../../plugin/files.ts'
import { evaluateGate } from '../../plugin/gate.ts'
import { isLockstepName, sortVersions } from '../../registry/versions.ts'
import type { Edit } from '../model.ts'
import type { PluginAfter } from '../plan-project.ts'
import { type Context, sharedAim } from '../rules/decisions.ts'

export const WHY = 'It mentions the hosts that the plugin supports.'

/** What a file's mentions are held against. */
export interface News extends Pick<Context, 'strategy'> {
  /** The hosts that are covered now, oldest first. */
  hosts: string[]
  broken: string[]
  /** The hosts that were named before, oldest first. */
  named: string[]
  /** Each edited claim, from its old text to its new. */
  ranges: Map<string, string>
  /** The plugins' own versions, which may equal a host's. */
  ownVersions: Set<string>
}

export interface Updated {
  text: string
  edits: Edit[]
}

/** A file speaks of the plugin whose folder it is in, or else of them all. */
export function newsFor(file: string, plugins: PluginAfter[], options: Pick<Context, 'aimOf' | 'strategy'>): News {
  const around = plugins.filter(({ plugin }) => isWithin(plugin.path, file))
  const owners =
    around.length > 0 ? around.sort((a, b) => a.plugin.path.length - b.plugin.path.length).slice(-1) : plugins
  const { hosts, broken } = sharedAim(
    owners.map(({ plugin }) => plugin),
    options,
  )
  const claims = owners.flatMap((owner) => owner.claims).filter(({ declaration }) => isLockstepName(declaration.name))
  return {
    strategy: options.strategy,
    hosts: hosts.filter((host) => owners.every(({ published }) => evaluateGate(published, host).covered)),
    broken,
    named: sortVersions(owners.flatMap(({ named }) => named)),
    ranges: new Map(claims.map(({ declaration, spec }) => [declaration.spec.trim(), spec.trim()])),
    ownVersions: new Set(owners.map(({ plugin }) => plugin.version)),
  }
}

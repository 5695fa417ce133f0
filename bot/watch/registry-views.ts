import { LRUCache } from 'lru-cache'
import type { Channels } from '../../src/registry/channels.ts'
import type { NpmConfig } from '../../src/registry/npm-config.ts'
import { openRegistry, type Registry } from '../../src/registry/registry.ts'
import { HOST_SCOPE } from '../../src/registry/versions.ts'

/**
 * Gives each job its view of the registry. Jobs share what they learn of the host's packages, for `ttl` milliseconds
 * and never across a release. A plugin's own package is asked for afresh, which is how a publish is noticed.
 */
export function registryViews(config: NpmConfig, ttl: number): (channels: Channels) => Registry {
  const shared = new LRUCache<string, Registry>({
    max: 2,
    ttl,
    ttlAutopurge: true,
    memoMethod: () => openRegistry(config),
  })
  return (channels) => {
    const [host, own] = [shared.memo(JSON.stringify(channels)), openRegistry(config)]
    const viewOf = (name: string): Registry => (name.startsWith(HOST_SCOPE) ? host : own)
    return { ...host, packument: (name) => viewOf(name).packument(name), listing: (name) => viewOf(name).listing(name) }
  }
}

// What npm holds under a plugin's name: whether it comes from this repository, and which version suits each host.

import { ignoring, type RepositoryApi } from '../github/client.ts'
import { currentName } from '../github/repository.ts'
import { updatesCovering } from '../plugin/gate.ts'
import { isMeantForDsh } from '../plugin/repository.ts'
import { authorOf } from '../registry/manifest.ts'
import type { Packument, PublishedManifest, Registry } from '../registry/registry.ts'
import { githubRepositoryOf } from '../registry/repository-field.ts'
import { declarationsOf } from './contents.ts'
import { type Facts, testedHosts } from './facts.ts'
import type { NpmVersion, PluginInfo } from './state.ts'

/** npm's copy is the version that `npm install` gives, unless the package is someone else's. */
export async function withNpmCopy(
  plugin: PluginInfo,
  facts: Facts,
  { api, registry }: { api: RepositoryApi; registry: Registry },
): Promise<PluginInfo> {
  const { npm, namesake, ...own } = plugin
  const packument = plugin.private ? undefined : await registry.packument(plugin.name)
  const latest = packument?.versions[packument['dist-tags'].latest ?? '']
  if (!packument || !latest) return own
  const repository = githubRepositoryOf(latest.repository ?? latest.bugs ?? latest.homepage)
  const isOurs = latest.version === npm?.version || (await comesFrom(facts.info.name, plugin, latest, repository, api))
  if (!isOurs) return { ...own, namesake: { repository } }
  const alternatives = testedHosts(facts).flatMap((host) => {
    const [manifest] = updatesCovering(packument, latest, host)
    return manifest ? [[host, versionOf(manifest, packument)]] : []
  })
  return { ...own, npm: { ...versionOf(latest, packument), alternatives: Object.fromEntries(alternatives) } }
}

/** `named` is the repository that the manifest names. With none, only its author can tell it apart. */
async function comesFrom(
  repository: string,
  plugin: PluginInfo,
  manifest: PublishedManifest,
  named: string | undefined,
  api: RepositoryApi,
): Promise<boolean> {
  const author = authorOf(manifest)
  if (!named) return isMeantForDsh(manifest) && (!author || !plugin.author || author === plugin.author)
  if (named.toLowerCase() === repository.toLowerCase()) return true
  if (named === plugin.namesake?.repository) return false
  // A manifest often keeps the address from before a rename or a transfer.
  return (await currentName(api, named).catch(ignoring(403, 404))) === repository
}

function versionOf(manifest: PublishedManifest, { 'dist-tags': tags }: Packument): NpmVersion {
  const { version, gitHead } = manifest
  return {
    version,
    declarations: declarationsOf(manifest),
    tag: Object.keys(tags).find((tag) => tag !== 'latest' && tags[tag] === version),
    commit: typeof gitHead === 'string' && /^[\da-f]{40}$/.test(gitHead) ? gitHead : undefined,
  }
}

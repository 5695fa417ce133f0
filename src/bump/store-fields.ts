// Plugin stores read their own fields of package.json. The gate ignores them, but users choose by them.
import gt from 'semver/functions/gt.js'
import { evaluateGate } from '../plugin/gate.ts'
import type { Package } from '../plugin/workspace.ts'
import { type Manifest, manifestFile } from '../registry/manifest.ts'
import { exactVersion } from '../registry/versions.ts'
import { isRecord } from '../system/values.ts'
import type { FileKey, FilePatch } from './edit/patches.ts'
import type { KeyPath } from './edit/splice.ts'
import { type Skip, type Strategy, skip } from './model.ts'

const HOST_KEY = /^(dsh|(deepseek-?)?harness)[-_]?(versions?|releases|range)?$/i

/** Such as `dsh.engines.dsh`, `dsh.compatibility.dshReleases` and `dshWorkshop.compatibility.dshVersions`. */
export function storeFields(manifest: Manifest): { path: KeyPath; value: unknown }[] {
  return Object.entries(manifest).flatMap(([store, fields]) => {
    if (!/^dsh/i.test(store) || !isRecord(fields)) return []
    return ['engines', 'compatibility'].flatMap((section) => {
      const content = fields[section]
      if (typeof content === 'string') return [{ path: [store, section], value: content }]
      const entries = isRecord(content) ? Object.entries(content) : []
      return entries
        .filter(([key]) => HOST_KEY.test(key))
        .map(([key, value]) => ({ path: [store, section, key], value }))
    })
  })
}

export interface ListedHost {
  written: string
  version: string
  /** What a map says of it. Being in a list is a `compatible`. */
  mark: unknown
}

/** The hosts in a list of versions, or in a map of version to verdict. */
export function listedHosts(value: unknown): ListedHost[] {
  const listed = Array.isArray(value) ? value.map((entry) => [entry, 'compatible']) : []
  return (isRecord(value) ? Object.entries(value) : listed).flatMap(([written, mark]) => {
    const version = typeof written === 'string' ? exactVersion(written) : undefined
    return version ? [{ written, version, mark }] : []
  })
}

export function isMarkedGood({ mark }: ListedHost): boolean {
  return mark === true || /^(compatible|supported|verified|tested|pass(ed)?|ok)$/i.test(String(mark))
}

export function isMarkedBad({ mark }: ListedHost): boolean {
  return mark === false || /^(incompatible|unsupported|broken|fail(ed)?)$/i.test(String(mark))
}

/** A store may list a plugin for a host only if the gate lets it in. */
export function updateStoreLists(
  plugin: Package,
  published: Manifest,
  wanted: string[],
  strategy: Strategy,
): (FilePatch | Skip)[] {
  const isCovered = (host: string): boolean => evaluateGate(published, host).covered
  return storeFields(plugin.manifest).flatMap(({ path, value }) => {
    const [list, listed, hosts] = [
      { file: manifestFile(plugin.path), path },
      listedHosts(value),
      wanted.filter(isCovered),
    ]
    const refused = listed.filter((entry) => isMarkedBad(entry) && hosts.includes(entry.version))
    return [
      ...addToList(list, listed, hosts, (version) => strategy === 'replace' && !isCovered(version)),
      ...refused.map(({ version }) => skip(list, 'marked-incompatible', `It says that dsh ${version} does not work.`)),
    ]
  })
}

/** Lists each host, unless it is older than all that are listed, or already has a verdict. */
export function addToList(
  { file, path }: FileKey,
  listed: ListedHost[],
  hosts: string[],
  mayDrop: (older: string) => boolean,
): FilePatch[] {
  const isDropped = (version: string): boolean => hosts.every((host) => gt(host, version)) && mayDrop(version)
  const good = listed.filter(isMarkedGood)
  const settled = new Set([...good, ...listed.filter(isMarkedBad)].map(({ version }) => version))
  const add = hosts.filter((host) => !settled.has(host) && listed.some(({ version }) => !gt(version, host)))
  if (add.length === 0) return []
  const dropped = listed.filter(
    (entry) => add.includes(entry.version) || (isMarkedGood(entry) && isDropped(entry.version)),
  )
  const drop = dropped.map(({ written }) => written)
  const why = `It did not list dsh ${add.join(' or ')} as compatible.`
  const edit = { file, key: path.join('.'), from: drop.join(', '), to: add.join(', '), why }
  return [{ edit, patch: { path, add, drop, mark: good.at(-1)?.mark ?? 'compatible' } }]
}

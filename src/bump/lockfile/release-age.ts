// From 11 on, pnpm refuses versions less than a day old, even from a lockfile, unless they are excluded by name.

import { posix } from 'node:path'
import picomatch from 'picomatch'
import { PNPM_WORKSPACE } from '../../plugin/workspace.ts'
import { readRelease } from '../../registry/release.ts'
import { HOST_SCOPE, isLockstepName } from '../../registry/versions.ts'
import { parseYaml } from '../../system/yaml.ts'
import type { Edit } from '../edit/patches.ts'
import { appendToYamlList, editYaml } from '../edit/yaml.ts'
import type { LockedSpec } from '../model.ts'
import type { FileEdits, LockedVersions, LockfileJob } from './job.ts'
import { lockedVersions } from './job.ts'

const KEY = 'minimumReleaseAgeExclude'
const DEFAULT_MINUTES = 24 * 60

interface SettingsFile {
  file: string
  source: string | undefined
  value: Record<string, unknown>
}

/** Versions published after this are refused. A repository that names no pnpm version must install with any. */
export function releaseAgeLimit(
  settings: Record<string, unknown>,
  major: number | undefined,
  now: Date,
): Date | undefined {
  const minutes = Number(settings.minimumReleaseAge ?? (major !== undefined && major <= 10 ? 0 : DEFAULT_MINUTES))
  return minutes > 0 ? new Date(now.getTime() - minutes * 60_000) : undefined
}

/** Without a new lockfile there is no list of what will be installed, so the registry is asked. */
export async function excludeWithoutLockfile(
  job: Omit<LockfileJob, 'file' | 'text' | 'moving'>,
  specs: LockedSpec[],
): Promise<FileEdits> {
  const settings = (await readSettingsFile(job)).value
  const publishedBefore = releaseAgeLimit(settings, undefined, job.now)
  if (!publishedBefore || !(settings.minimumReleaseAge || settings[KEY])) return { edits: [], changes: [] }
  const installed = specs.filter(
    ({ name, kind }) => kind !== 'engines' && kind !== 'pinned-peer' && isLockstepName(name),
  )
  const releases = [...Map.groupBy(installed, ({ host }) => host ?? job.hosts.at(-1) ?? '')].map(([host, own]) =>
    readRelease(job.registry, host, { roots: own.map(({ name }) => name) }),
  )
  const manifests = (await Promise.all(releases)).flatMap(({ packages }) => [...packages.values()])
  const versions = manifests.map(({ name, version }): [string, string] => [name, version])
  return excludeFromReleaseAge(job, settings, new Map(), lockedVersions(versions.sort()), publishedBefore)
}

async function readSettingsFile({ files, folder }: Pick<LockfileJob, 'files' | 'folder'>): Promise<SettingsFile> {
  const file = posix.join(folder, PNPM_WORKSPACE)
  const source = await files.read(file)
  return { file, source, value: Object(parseYaml(source ?? '', file).value) }
}

export async function excludeFromReleaseAge(
  { files, folder, registry }: Pick<LockfileJob, 'files' | 'folder' | 'registry'>,
  settings: Record<string, unknown>,
  before: LockedVersions,
  after: LockedVersions,
  publishedBefore: Date,
): Promise<FileEdits> {
  const ages = [...after].map(async ([name, versions]): Promise<[string, string[]]> => {
    const added = versions.filter((version) => !before.get(name)?.includes(version))
    const time = added.length > 0 ? (await registry.packument(name))?.time : undefined
    return [name, added.filter((version) => new Date(time?.[version] ?? 0) > publishedBefore)]
  })
  const young = new Map((await Promise.all(ages)).filter(([, versions]) => versions.length > 0))
  const { file, source, value } = await readSettingsFile({ files, folder })
  const written = value[KEY]
  // A list in pnpm-workspace.yaml hides the one in .npmrc, so a new list takes that one in.
  const entries = [written ?? settings[KEY] ?? []].flat().map(String)
  const updated = withExclusions(entries, young, after)
  const why = 'pnpm would refuse to install a version that is this new.'
  const edits = updated.flatMap((to, index): Edit[] =>
    to === entries[index] ? [] : [{ file, key: KEY, from: entries[index] ?? '', to, why }],
  )
  if (edits.length === 0) return { edits, changes: [] }

  const inPlace = Array.isArray(written) ? updated.slice(0, entries.length) : []
  const patches = inPlace.flatMap((value, index) => (value === entries[index] ? [] : [{ path: [KEY, index], value }]))
  const text = appendToYamlList(editYaml(source ?? '', file, patches), file, KEY, updated.slice(inPlace.length))
  return { edits, changes: [{ path: file, before: source, after: text }] }
}

/** The entries, each in its place, and then new ones in their style. */
export function withExclusions(entries: string[], young: LockedVersions, locked: LockedVersions): string[] {
  const updated = [...entries]
  const parsed = entries.map((entry) => {
    const [, name = entry, versions] = /^(@?[^@]+)@(.+)$/.exec(entry) ?? []
    return { name, versions: versions?.split('||').map((version) => version.trim()) }
  })
  // In these patterns `*` matches a slash too.
  const isExcluded = picomatch(
    parsed.filter(({ name, versions }) => !versions && /^[^!]/.test(name)).map(({ name }) => name),
    { bash: true },
  )
  const ofHost = parsed.filter(({ name }) => name.startsWith(HOST_SCOPE))
  const listsNames = ofHost.length > 0 && ofHost.every(({ versions }) => !versions)
  for (const [name, versions] of young) {
    if (isExcluded(name)) continue
    // pnpm may heed only the first entry for a package, so its versions share one.
    const index = parsed.findIndex((entry) => entry.name === name)
    const listed = parsed[index]?.versions ?? []
    const kept = listed.length > 1 ? listed : listed.filter((version) => locked.get(name)?.includes(version))
    const gap = /\s?\|\|\s?/.exec(entries[index] ?? '')?.[0] ?? ' || '
    const entry = `${name}@${[...new Set([...kept, ...versions])].join(gap)}`
    if (index >= 0) updated[index] = entry
    else updated.push(listsNames && name.startsWith(HOST_SCOPE) ? name : entry)
  }
  return updated
}

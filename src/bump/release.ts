// How a bump reaches users: through a changeset where the repository uses Changesets, or else a command to publish.
import { hash } from 'node:crypto'
import { posix } from 'node:path'
import picomatch from 'picomatch'
import major from 'semver/functions/major.js'
import prerelease from 'semver/functions/prerelease.js'
import type { Package } from '../plugin/workspace.ts'
import { exactVersion } from '../registry/versions.ts'
import { valueAt } from '../system/values.ts'
import { parseJson } from './edit/json.ts'
import type { FilePatch } from './edit/patches.ts'
import type { ProjectContext } from './targets.ts'

export interface ReleaseSteps {
  changesets: FilePatch[]
  commands: string[]
}

/** `changed` are the packages whose published manifest changes. With none, only pins moved. */
export async function planRelease(changed: Package[], hosts: string[], context: ProjectContext): Promise<ReleaseSteps> {
  const folder = posix.join(context.root, '.changeset')
  const config = await context.files.read(posix.join(folder, 'config.json'))
  if (config !== undefined)
    return { changesets: await changeset(folder, parseJson(config), changed, hosts, context), commands: [] }
  const published = changed.filter(({ manifest }) => manifest.private !== true && manifest.name)
  return { changesets: [], commands: published.map((one) => publishCommand(one, context)) }
}

async function changeset(
  folder: string,
  config: unknown,
  changed: Package[],
  hosts: string[],
  context: ProjectContext,
): Promise<FilePatch[]> {
  const ignored = [valueAt(config, 'ignore') ?? []].flat().map(String).filter(Boolean)
  // As in Changesets, the last pattern that matches a name decides.
  const isIgnored = (name: string): boolean =>
    ignored.findLast((glob) => picomatch.isMatch(name, glob.replace(/^!(?=.)/, '')))?.startsWith('!') === false
  const named = changed
    .map(({ manifest }) => manifest)
    .filter(({ name, version }) => name && version && !isIgnored(name))
  // Changesets refuses a file that mixes packages which it skips, as it may the private ones, with others.
  const released = named.some((manifest) => !manifest.private) ? named.filter((manifest) => !manifest.private) : named
  const lines = released.map(({ name, version = '' }) => {
    const breaking = exactVersion(version) && major(version) > 0 ? 'major' : 'minor'
    return `${JSON.stringify(name)}: ${context.strategy === 'replace' ? breaking : 'patch'}\n`
  })
  // An empty changeset releases nothing, and satisfies a CI job that asks for one.
  const summary = `${released.length > 0 ? 'Support' : 'Build against'} dsh ${hosts.join(', ')}.`
  const text = `---\n${lines.join('')}---\n\n${summary}\n`
  const stem = posix.join(folder, `dsh-${hosts.at(-1)?.replace(/\W/g, '-')}-`)
  const file = `${stem}${hash('sha1', text).slice(0, 6)}.md`
  const isThere = (await context.files.list(folder)).some(
    (path) => path === file || (lines.length === 0 && path.startsWith(stem)),
  )
  const edit = { file, key: 'changeset', from: '', to: summary, why: 'The repository uses Changesets.' }
  return isThere ? [] : [{ edit, patch: { start: 0, end: 0, text } }]
}

/** With the project's own package manager, since only that one resolves `workspace:` and `catalog:` specs. */
function publishCommand(
  { path, manifest }: Package,
  { rootManifest, pnpmSettings, rootFiles }: ProjectContext,
): string {
  const declared = String(rootManifest.packageManager)
  const isPrerelease = prerelease(manifest.version ?? '') !== null
  const step = isPrerelease ? 'prerelease' : 'patch'
  let command = `npm version ${step} && npm publish`
  if (/^yarn@[2-9]/.test(declared) || rootFiles.has('.yarnrc.yml')) command = `yarn version ${step} && yarn npm publish`
  else if (/^pnpm@/.test(declared) || pnpmSettings || rootFiles.has('pnpm-lock.yaml'))
    command = `pnpm version ${step} && pnpm publish`
  else if (/^bun@/.test(declared) || rootFiles.has('bun.lock') || rootFiles.has('bun.lockb'))
    command = `bun pm version ${step} && bun publish`
  // npm refuses to publish a prerelease without a tag.
  if (isPrerelease && !valueAt(manifest.publishConfig, 'tag')) command += ' --tag next'
  const folder = /^\w[\w./@-]*$/.test(path) ? path : `'./${path.replaceAll("'", "'\\''")}'`
  return path === '.' ? command : `(cd ${folder} && ${command})`
}

// yarn.lock, of Yarn 1 and of Berry. Both are lists of entries, each for the `name@range` descriptors in its first line.

import { randomUUID } from 'node:crypto'
import { join, posix } from 'node:path'
import { catalogEntry, YARN_SETTINGS } from '../../plugin/workspace.ts'
import { type Manifest, specsOf } from '../../registry/manifest.ts'
import { HOST_SCOPE } from '../../registry/versions.ts'
import { valueAt } from '../../system/values.ts'
import { parseYaml } from '../../system/yaml.ts'
import {
  type DirectVersions,
  LockfileError,
  type LockfileJob,
  lockedVersions,
  registryAddress,
  type UpdatedLockfile,
  upgraded,
} from './job.ts'
import { parseLockfileYaml } from './lockfile-yaml.ts'
import {
  checkSpecs,
  manifestCopies,
  type ProjectCopy,
  pick,
  readPatches,
  readProject,
  workspaceGlobs,
} from './project-copy.ts'
import { allowedVersions } from './registry-proxy.ts'
import type { SandboxSetup } from './sandbox.ts'
import { runCommand, runInSandbox, type SandboxRun } from './sandbox.ts'

const LOCKFILE = 'yarn.lock'
/** Settings that shape Berry's lockfile, and can neither run a program nor name an address. */
const SPEC_SETTINGS = ['catalog', 'catalogs', 'packageExtensions']
const PLAIN_SETTINGS = ['compressionLevel', 'enableTransparentWorkspaces']
const MINUTES: Record<string, number> = { ms: 1 / 60_000, s: 1 / 60, m: 1, h: 60, d: 1440, w: 10_080 }

/** A change to the source of a pinned Yarn, for which it has no option. `file` is from its entry point's folder. */
type SourceEdit = { file: string; from: string; to: string }
/** Yarn 1 cannot stop before it downloads every package, so its list of steps is cut after the first: resolving. */
const RESOLVE_ONLY = { file: '../lib/cli.js', from: '_iterator11 = steps,', to: '_iterator11 = steps.slice(0, 1),' }
/** An `exec:` dependency runs a script, and a manifest can allow that even where scripts are off. */
const WITHOUT_EXEC = {
  file: 'yarn.js',
  from: '.get("enableScripts")&&!s.built)throw',
  to: '.get("enableScripts"))throw',
}

interface Entry {
  text: string
  descriptors: string[]
  /** Of the package itself, which an alias makes differ from its descriptor's. */
  name: string
  version: string
}

export async function updateYarnLock(job: LockfileJob): Promise<UpdatedLockfile> {
  const before = parseEntries(job.text)
  const isBerry = /^__metadata:/m.test(job.text)
  if (!isBerry && !job.text.includes('# yarn lockfile v1')) throw new LockfileError('it is in no format of Yarn')
  const project = await readProject(job.files, job.folder, { allowsPatches: isBerry })
  checkEntries(job.text, isBerry, project)
  const locked = before.filter(({ name, version }) => name && version)
  const allowed = await allowedVersions(job, lockedVersions(locked.map(({ name, version }) => [name, version])))
  // Yarn keeps whatever still fits, so the host's packages are taken out, except for the members that stay behind.
  const staying = directDescriptors(project).filter(({ folder }) => !job.moving.has(folder))
  const needed = new Set(staying.map(({ descriptor }) => descriptor))
  const kept = before.filter(
    ({ name, descriptors }) => !allowed.upgrades.has(name) || descriptors.some((one) => needed.has(one)),
  )
  const contents = manifestCopies(project, (manifest, path) => {
    const fields = pick(
      manifest,
      isBerry ? ['private', 'resolutions', 'bin', 'os', 'cpu', 'libc'] : ['private', 'resolutions'],
    )
    return { ...fields, workspaces: path === '.' && project.members.length > 1 ? workspaceGlobs(manifest) : undefined }
  })
  contents.set(LOCKFILE, joinEntries(kept))
  const address = registryAddress(job, job.text.match(/(?<=^ {2}resolved ")[^"]+/gm) ?? [])
  const run = { contents, lockfile: LOCKFILE, allowed, address }
  const made = parseEntries(
    await runInSandbox(isBerry ? await berryRun(job, project, run) : classicRun(run), job.registry),
  )
  const after = isBerry ? withOriginalEntries(made, before) : made
  return {
    text: joinEntries(after),
    upgraded: upgraded(directVersions(before, project), directVersions(after, project)),
  }
}

type RunInput = Omit<SandboxRun, 'manager' | 'start'>

function classicRun(run: RunInput): SandboxRun {
  const options = ['--ignore-scripts', '--non-interactive', '--no-default-rc', '--no-progress']
  const env = { YARN_DISABLE_SELF_UPDATE_CHECK: 'true', YARN_IGNORE_PATH: '1', SKIP_YARN_COREPACK_CHECK: '1' }
  return {
    ...run,
    manager: 'yarn@1',
    start: (setup) =>
      runCommand(edited(setup, RESOLVE_ONLY), ['install', ...options], { ...env, YARN_REGISTRY: setup.url }),
  }
}

async function berryRun(
  { files, folder, text, now }: LockfileJob,
  project: ProjectCopy,
  run: RunInput,
): Promise<SandboxRun> {
  const file = posix.join(folder, YARN_SETTINGS)
  const written = Object(parseYaml((await files.read(file)) ?? '', file).value)
  const withSpecs = pick(written, SPEC_SETTINGS)
  const patches = [...project.patches, ...checkSpecs(withSpecs, '.', true).patches]
  // Yarn 4 changed how descriptors are written and packages are hashed.
  const isYarn4 = Number(/^__metadata:\n {2}version: (\d+)/m.exec(text)?.[1]) > 6
  // Yarn also reads the folders above, where nobody can have put a file of this name.
  const settingsFile = `${randomUUID()}.yml`
  const settings = {
    ...(isYarn4 ? withSpecs : pick(withSpecs, ['packageExtensions'])),
    ...pick(written, PLAIN_SETTINGS),
  }
  const [, count = 1, unit = 'd'] = /^([\d.]+)(ms|[smhdw])?$/.exec(String(written.npmMinimalAgeGate)) ?? []
  const minutes = Number(count) * (MINUTES[/^[\d.]+$/.test(String(written.npmMinimalAgeGate)) ? 'm' : unit] ?? 0)
  return {
    ...run,
    manager: isYarn4 ? 'yarn@4' : 'yarn@3',
    contents: new Map([
      ...run.contents,
      ...(await readPatches(files, folder, patches)),
      [settingsFile, JSON.stringify(settings)],
    ]),
    allowed: { ...run.allowed, publishedBefore: new Date(now.getTime() - minutes * 60_000) },
    start: (setup) =>
      runCommand(isYarn4 ? edited(setup, WITHOUT_EXEC) : setup, ['install', '--mode=update-lockfile'], {
        YARN_RC_FILENAME: settingsFile,
        YARN_IGNORE_PATH: '1',
        YARN_ENABLE_SCRIPTS: '0',
        YARN_ENABLE_TELEMETRY: '0',
        YARN_ENABLE_IMMUTABLE_INSTALLS: '0',
        YARN_NPM_REGISTRY_SERVER: setup.url,
        YARN_UNSAFE_HTTP_WHITELIST: '127.0.0.1',
        YARN_HTTP_PROXY: setup.url,
        YARN_HTTPS_PROXY: setup.url,
        YARN_HTTP_RETRY: '0',
        // The proxy holds back young versions, and lets the host's through. Threads cost more than they save.
        ...(isYarn4 && { YARN_NPM_MINIMAL_AGE_GATE: '0', YARN_TASK_POOL_MODE: 'async' }),
      }),
  }
}

function edited(setup: SandboxSetup, { file, from, to }: SourceEdit): SandboxSetup {
  const script = `
    const [file, from, to] = ${JSON.stringify([join(setup.tool.args[0] ?? '', '..', file), from, to])}
    const source = require('fs').readFileSync(file, 'utf8')
    if (!source.includes(from)) throw new Error('This is not the pinned Yarn')
    const yarn = Object.assign(new (require('module'))(file), { filename: file })
    yarn._compile(source.replace(from, to), file)
    if (yarn.exports.autoRun === false) yarn.exports.default()`
  return { ...setup, tool: { ...setup.tool, args: ['-e', script, '--', ...setup.tool.args] } }
}

/** Yarn follows what the lockfile says of each package, so that must not lead outside the project either. */
function checkEntries(text: string, isBerry: boolean, project: ProjectCopy): void {
  if (!isBerry) {
    for (const [, spec = ''] of text.matchAll(/^ {4}\S+ (.*)/gm)) checkSpecs(spec.replaceAll('"', ''), '.')
    return
  }
  const direct = new Set(directDescriptors(project).map(({ descriptor }) => descriptor))
  const { __metadata: _, ...entries } = Object(parseLockfileYaml(text))
  for (const entry of Object.values(entries)) {
    const resolution = String(valueAt(entry, 'resolution'))
    if (/^@?[^@]+@(npm:|patch:@?[^@]+@npm%3A)/.test(resolution)) checkSpecs(valueAt(entry, 'dependencies'), '.', true)
    else if (!/^@?[^@]+@workspace:/.test(resolution) && !direct.has(resolution.replace(/(::|#).*/s, ''))) {
      throw new LockfileError(`"${resolution}" does not come from the registry`)
    }
  }
}

/** The format's number and the hashes of built-in patches differ between versions of Yarn, so the repository's stay. */
function withOriginalEntries(made: Entry[], original: Entry[]): Entry[] {
  const byDescriptors = new Map(original.map((entry) => [entry.descriptors.join(), entry]))
  // Yarn 4.0 writes a checksum without the cache's key before it.
  const isBare = original.some(({ text }) => /^ {2}checksum: \w+$/m.test(text))
  const cacheKey = /cacheKey: (\w+)/.exec(
    original.find(({ descriptors }) => descriptors[0] === '__metadata')?.text ?? '',
  )?.[1]
  return made.map((entry) => {
    const old = byDescriptors.get(entry.descriptors.join())
    const isOwn = entry.name.startsWith(HOST_SCOPE) || entry.text.includes('linkType: soft')
    if (old && !isOwn && old.version === entry.version) return old
    return isBare ? { ...entry, text: entry.text.replace(`checksum: ${cacheKey}/`, 'checksum: ') } : entry
  })
}

function parseEntries(text: string): Entry[] {
  if (/^(<{7}|>{7})/m.test(text)) throw new LockfileError('it has merge conflicts')
  return text
    .trimEnd()
    .split('\n\n')
    .map((block) => {
      const written = /^([^\s#].*):$/m.exec(block)?.[1]?.replaceAll('"', '').split(', ') ?? []
      const name = /^(?:@?[^@]+@npm:(?=@?[^@]+@))?(@?[^@]+)@/.exec(written[0] ?? '')?.[1] ?? ''
      const version = /^ {2}version:? "?([^"\n]+)/m.exec(block)?.[1] ?? ''
      // Berry writes `name@npm:^1.0.0` for `name@^1.0.0`.
      const descriptors = written.map((one) => one.replace(/@npm:(?!@?[^@]+@)/, '@'))
      return { text: block, descriptors, name, version: name && version }
    })
}

function joinEntries(entries: Entry[]): string {
  return `${entries.map(({ text }) => text).join('\n\n')}\n`
}

function directDescriptors({
  manifests,
  workspace,
}: ProjectCopy): { folder: string; name: string; descriptor: string }[] {
  const specsIn = ({ dependencies, devDependencies, optionalDependencies }: Manifest) =>
    [dependencies, devDependencies, optionalDependencies].flatMap(specsOf)
  return [...manifests].flatMap(([folder, manifest]) =>
    specsIn(manifest).map(([name, spec]) => {
      const range = spec.startsWith('catalog:') ? catalogEntry(workspace, name, spec)?.spec : spec
      return { folder, name, descriptor: `${name}@${range}` }
    }),
  )
}

function directVersions(entries: Entry[], project: ProjectCopy): DirectVersions {
  const byDescriptor = new Map(entries.flatMap((entry) => entry.descriptors.map((one) => [one, entry])))
  return directDescriptors(project).flatMap(({ folder, name: alias, descriptor }) => {
    const entry = byDescriptor.get(descriptor)
    return entry ? [{ folder, alias, name: entry.name, version: entry.version }] : []
  })
}

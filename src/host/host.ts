// A host in our cache. pacote works out what it was released with, and pnpm installs that.

import { copyFileSync, existsSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { unknownHost } from '../plugin/hosts.ts'
import { firstError } from '../registry/installer-output.ts'
import { browserScriptOf, installedManifest } from '../registry/manifest.ts'
import { registryFor, withoutCredentials } from '../registry/npm-config.ts'
import { packageManager, pnpmSettings, registryAccess, runInstaller } from '../registry/package-managers.ts'
import type { Registry } from '../registry/registry.ts'
import { hostPackument, missingPackages, readRelease } from '../registry/release.ts'
import { HOST_PACKAGE, HOST_SCOPE } from '../registry/versions.ts'
import { cachedFolder, cachePath, discard, isIntact } from '../system/cache.ts'
import { scratchFolder } from '../system/cleanup.ts'
import { scrubbedEnvironment } from '../system/environment.ts'
import { DiskFull, isDiskFull, RegistryError, Unavailable } from '../system/errors.ts'
import { platformName } from '../system/platform.ts'
import { type Launch, runChild } from '../system/process.ts'
import { valueAt } from '../system/values.ts'
import { pathNode } from './node.ts'

const MAX_HOSTS = 8
const IN_USE_MS = 24 * 3600_000
const SCRIPTS_LIMIT_MS = 5 * 60_000
/** Users who install today get today's third-party packages, so our choices must not grow old. */
const CHOICES_LAST_MS = 7 * 24 * 3600_000
const LOCKFILE = 'pnpm-lock.yaml'
/** Holds the time at which the lockfile's third-party versions were chosen. */
const CHOSEN = 'chosen'

export interface Host {
  version: string
  folder: string
  /** The script behind the `dsh` command. */
  bin: string
}

export class HalfPublished extends Unavailable {
  constructor(version: string, missing: string[]) {
    const more = missing.length > 4 ? `, and ${missing.length - 4} more` : ''
    super(`dsh ${version} is not wholly published. The registry lacks ${missing.slice(0, 4).join(', ')}${more}.`)
  }
}

/** Registries can disagree on what a version is, so each has its own hosts. */
export function hostsFolder(registry: Registry): string {
  const source = new URL(registryFor(registry.config, HOST_PACKAGE)).host.replace(/\W/g, '-')
  return cachePath('hosts-2', `${platformName()}-${source}`)
}

/** The version of a package that a plugin on this host would be given. */
export function versionOnHost(host: Host, name: string): string | undefined {
  return installedManifest(join(host.folder, 'node_modules', name))?.version
}

/** Throws HalfPublished, RegistryError or DiskFull, and InputError for a version that was never published. */
export async function installHost(registry: Registry, version: string, onInstall?: () => void): Promise<Host> {
  const folder = join(hostsFolder(registry), version)
  await cachedFolder(folder, async (staging) => {
    const packument = await hostPackument(registry)
    if (!Object.hasOwn(packument.versions, version)) throw unknownHost(version, packument)
    onInstall?.()
    await install(registry, version, staging)
  })
  try {
    const cli = join(folder, 'node_modules', HOST_PACKAGE)
    const { bin } = installedManifest(cli) as { bin: unknown }
    return { version, folder, bin: join(cli, String(valueAt(bin, 'dsh') ?? bin)) }
  } catch (error) {
    if (isIntact(folder)) throw error
    discard(folder)
    return installHost(registry, version, onInstall)
  }
}

async function install(registry: Registry, version: string, folder: string): Promise<void> {
  const others = installedHosts(hostsFolder(registry))
  reuseChoices(others[0], folder)
  const settings = pnpmSettings({
    // A hard link is safe here: a host whose files change is installed again, and pnpm then verifies its store.
    package_import_method: 'auto',
    dangerously_allow_all_builds: true,
    // The lockfile is pnpm's own, so it need not ask the registry about each entry again.
    trust_lockfile: true,
  })
  await installHostPackages(registry, version, undefined, folder, settings)

  // The host boots without its install scripts, so one that fails here, for want of a compiler, costs only its part.
  using home = scratchFolder()
  using access = registryAccess(home.path, withoutCredentials(registry.config))
  const run = async (...args: string[]): Promise<unknown> =>
    runChild(await pnpmLaunch(registry, args, folder, home.path, { ...access.env, ...settings }), SCRIPTS_LIMIT_MS)
  await run('rebuild', '--pending')
  copyBrowserScripts(join(folder, 'node_modules', HOST_SCOPE))
  const unused = others.slice(MAX_HOSTS - 1).filter((old) => Date.now() - statSync(old).mtimeMs > IN_USE_MS)
  unused.forEach(discard)
  if (unused.length > 0) await run('store', 'prune')
}

/**
 * A running host reloads a browser script whose change time moves, which can fail the page. A new hard link moves it, so
 * these files must share nothing with the store, from which the next host is linked.
 */
function copyBrowserScripts(scope: string): void {
  for (const root of readdirSync(scope).map((name) => join(scope, name))) {
    const file = join(root, browserScriptOf(installedManifest(root) ?? {}) ?? '')
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) continue
    copyFileSync(file, `${file}.own`)
    renameSync(`${file}.own`, file)
  }
}

/** Installs the whole host, or those of `names` that its release has, at the versions it was released with. */
export async function installHostPackages(
  registry: Registry,
  version: string,
  names: string[] | undefined,
  folder: string,
  settings = {},
): Promise<void> {
  const [{ packages, overrides, missing }] = await Promise.all([
    readRelease(registry, version, { roots: names }),
    packageManager('pnpm@12', registry),
  ])
  const roots = (names ?? [HOST_PACKAGE]).filter((name) => packages.has(name))
  const lacking = missing.filter((id) => roots.length === 0 || !names?.some((name) => id === `${name}@${version}`))
  if (lacking.length > 0) throw new HalfPublished(version, lacking)
  writeFileSync(
    join(folder, 'package.json'),
    JSON.stringify({ dependencies: Object.fromEntries(roots.map((name) => [name, version])) }),
  )
  // Hoisted, as `npm install --global` lays it out.
  writeFileSync(join(folder, 'pnpm-workspace.yaml'), JSON.stringify({ nodeLinker: 'hoisted', overrides }))
  using home = scratchFolder()
  using access = registryAccess(home.path, registry.config)
  const args = ['install', '--no-frozen-lockfile', '--ignore-scripts', '--ignore-pnpmfile']
  const { code, output } = await runInstaller(
    await pnpmLaunch(registry, args, folder, home.path, { ...access.env, ...settings }),
  )
  if (code !== 0) throw await installFailure(registry, version, output)
}

async function pnpmLaunch(
  registry: Registry,
  args: string[],
  cwd: string,
  home: string,
  env: Record<string, string>,
): Promise<Launch> {
  const pnpm = await packageManager('pnpm@12', registry)
  return {
    command: pnpm.command,
    args: [...pnpm.args, ...args],
    cwd,
    env: { ...scrubbedEnvironment(home, [dirname(pathNode().path)]), ...env },
  }
}

/** Newest first. */
function installedHosts(parent: string): string[] {
  const entries = existsSync(parent) ? readdirSync(parent, { withFileTypes: true }) : []
  const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(parent, name))
  return folders.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)
}

/** With the previous host's lockfile, pnpm keeps its third-party versions, whose files are in the store already. */
function reuseChoices(previous: string | undefined, folder: string): void {
  const chosenAt = previous && isIntact(previous) ? Number(readFileSync(join(previous, CHOSEN), 'utf8')) : 0
  const isFresh = previous && Date.now() - chosenAt < CHOICES_LAST_MS
  if (isFresh) copyFileSync(join(previous, LOCKFILE), join(folder, LOCKFILE))
  writeFileSync(join(folder, CHOSEN), String(isFresh ? chosenAt : Date.now()))
}

async function installFailure(registry: Registry, version: string, output: string): Promise<Error> {
  const { line } = firstError(output)
  if (isDiskFull(output)) return new DiskFull(cachePath())
  if (!/\b404\b|No matching version/.test(output))
    return new RegistryError(`pnpm could not install dsh ${version}: ${line}`)
  const lagging = await missingPackages(registry, version)
  return new HalfPublished(
    version,
    lagging.length > 0 ? lagging.map((id) => `the tarball of ${id}`) : [`a package: ${line}`],
  )
}

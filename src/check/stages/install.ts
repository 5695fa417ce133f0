// `install`: the tarball goes in through the host's own `dsh plugin add`, and is mounted as a bundle.
import { appendFileSync, existsSync, globSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { runsPnpmInShell } from '../../host/features.ts'
import { type BundlePlan, bundlesOf, packageOf, patchFilesOf, planOf, readPatches } from '../../plugin/patches.ts'
import { INSTALL_SCRIPTS, installedManifest } from '../../registry/manifest.ts'
import type { NpmConfig } from '../../registry/npm-config.ts'
import { pnpmSettings, registryAccess } from '../../registry/package-managers.ts'
import { InputError } from '../../system/errors.ts'
import { runChild } from '../../system/process.ts'
import { valueAt } from '../../system/values.ts'
import { fromFirstError, isFailedDownload, isRegistryTrouble, turnedAway } from '../diagnose.ts'
import type { Notes } from '../notes.ts'
import type { Sandbox } from '../sandbox.ts'
import type { Trial } from '../trial.ts'

const LIMIT_MS = 10 * 60_000

export interface Installed extends BundlePlan {
  bundles: string[]
  /** The packages, among the plugin and those that its rows name, that have a browser half. */
  browserHalves: string[]
}

export async function install(sandbox: Sandbox, trial: Trial, notes: Notes): Promise<Installed | undefined> {
  const { plugin } = trial
  if (!(await addPackages(sandbox, trial, notes))) return undefined
  const bundles = bundlesOf(installedManifest(sandbox.profileFolder))
  const modules = join(sandbox.profileFolder, 'node_modules')
  if (plugin && !bundles.includes(plugin.name)) {
    const declared = JSON.stringify(valueAt(plugin.manifest, 'dsh', 'bundle'))
    // The author's own patch may mount a package that is no bundle, as their users do.
    if (declared || !trial.patch) {
      const message = `${plugin.name} is installed but not mounted: "dsh.bundle" is ${declared ?? 'missing'}.`
      return void notes.add('install', 'not-a-bundle', message)
    }
  }
  // In a control, it is the companions that must work.
  const tested = plugin ? [plugin] : trial.companions
  const files = tested.flatMap(({ name, manifest }) => patchFilesOf(manifest).map((file) => join(modules, name, file)))
  let plan: BundlePlan
  try {
    plan = planOf([...files, ...(trial.patch ? [trial.patch] : [])].flatMap(readPatches))
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    return void notes.add('boot', 'bad-patch', error.message)
  }
  const blocked = trial.allowsScripts ? [] : packagesWithScripts(modules)
  if (blocked.length > 0)
    notes.add('install', 'scripts-blocked', `Install scripts did not run for ${blocked.join(', ')}.`)
  const named = new Set([...tested, ...plan.rows].map(({ name }) => packageOf(name)))
  const browserHalves = [...named].filter((name) => hasBrowserHalf(installedManifest(join(modules, name))))
  return { ...plan, bundles, browserHalves }
}

export function hasBrowserHalf(manifest: unknown): boolean {
  const client = valueAt(manifest, 'dsh', 'client')
  return client !== undefined && (valueAt(client, 'platform') ?? 'web') === 'web'
}

async function addPackages(sandbox: Sandbox, trial: Trial, notes: Notes): Promise<boolean> {
  // Install scripts are plugin code, so they get no credentials. The first attempt has filled pnpm's store.
  const settings = Object.entries(sandbox.npmConfig).filter(([key]) => !trial.allowsScripts || !key.startsWith('//'))
  using access = registryAccess(sandbox.home, Object.fromEntries(settings) as NpmConfig)
  const scripts = { [trial.allowsScripts ? 'dangerously_allow_all_builds' : 'ignore_scripts']: true }
  const env = { ...access.env, ...pnpmSettings(scripts) }
  const dshPlugin = (...args: string[]) =>
    runChild(sandbox.dsh(['plugin', '--profile', sandbox.profile, ...args], env), LIMIT_MS)

  const packages = [...trial.companions, ...(trial.plugin ? [trial.plugin] : [])]
  const siblings = packages.flatMap((packed) => packed.siblings)
  if (siblings.length > 0) {
    // The first command creates the profile, whose pnpm settings we then add to.
    await dshPlugin('install')
    const overrides = Object.fromEntries(siblings.map(({ name, file }) => [name, `file:${file}`]))
    appendFileSync(join(sandbox.profileFolder, 'pnpm-workspace.yaml'), `\noverrides: ${JSON.stringify(overrides)}\n`)
  }
  // If the exemption is not granted, the refusal of `add` says so.
  for (const id of trial.exempt)
    await dshPlugin('allow-version', id, '--dsh-version', sandbox.host.version, '--accept-risk')

  const adds = packages.map(({ file }) => ['add', runsPnpmInShell(sandbox.host) ? `"${file}"` : file])
  for (const args of adds.length > 0 ? adds : [['install']]) {
    const { code, output, timedOut } = await dshPlugin(...args)
    if (code === 0) continue
    const refused = turnedAway(output)
    for (const [id, unmet] of refused) notes.turnedAway.set(id, unmet)
    const { line, log } = fromFirstError(output)
    const isUndelivered = timedOut || isRegistryTrouble(output) || isFailedDownload(line)
    const cause = isUndelivered ? 'registry-error' : trial.allowsScripts ? 'cannot-build' : 'install-failed'
    notes.add('install', refused.length > 0 ? 'not-admitted' : cause, line, { log })
    return false
  }
  return true
}

function packagesWithScripts(modules: string): string[] {
  return globSync(['*/package.json', '@*/*/package.json'], { cwd: modules })
    .map(dirname)
    .filter((name) => {
      const scripts = installedManifest(join(modules, name))?.scripts
      const hasScript = INSTALL_SCRIPTS.some((script) => valueAt(scripts, script))
      return hasScript || existsSync(join(modules, name, 'binding.gyp'))
    })
    .sort()
}

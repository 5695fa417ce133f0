// `install`: the tarball goes in through the host's own `dsh plugin add`, and is mounted as a bundle.

import { appendFileSync, existsSync, globSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { runsPnpmInShell } from '../../host/features.ts'
import { versionOnHost } from '../../host/host.ts'
import { applyLayers, bundlesOf, type Patched, packageOf, patchFilesOf, readLayer } from '../../plugin/patches.ts'
import { firstError, isRegistryDown } from '../../registry/installer-output.ts'
import { INSTALL_SCRIPTS, installedManifest } from '../../registry/manifest.ts'
import { withoutCredentials } from '../../registry/npm-config.ts'
import { pnpmSettings, registryAccess, runInstaller } from '../../registry/package-managers.ts'
import { HOST_PACKAGE } from '../../registry/versions.ts'
import type { FindingCode } from '../../report/catalog.ts'
import { InputError } from '../../system/errors.ts'
import type { Finished } from '../../system/process.ts'
import { valueAt } from '../../system/values.ts'
import { diagnose, gateRefusals } from './diagnose.ts'
import type { Recorder } from './record.ts'
import type { Sandbox, Setup } from './sandbox.ts'

/** The registry lacks a package of the host's, as it does while a release is being published. */
const LACKS_HOST_PACKAGE =
  /(No matching version found for|Not Found.*|GET \S+\/|metadata from \S+\/) ?@deepseek-ai(\/|%2f)/i

export interface InstalledPlugin extends Patched {
  bundles: string[]
  /** The packages, among the plugin and those that its rows name, that have a browser half. */
  browserHalves: string[]
  /** Packages of the host's that the plugin brought a second copy of. */
  hostCopies: { name: string; folder: string }[]
}

export async function installStage(
  setup: Setup,
  sandbox: Sandbox,
  recorder: Recorder,
): Promise<InstalledPlugin | undefined> {
  const { plugin, companions, patch, runtime } = setup
  const { modules } = sandbox
  if (!(await addPackages(setup, sandbox, recorder))) return undefined
  const bundles = bundlesOf(installedManifest(sandbox.profileFolder))
  if (plugin && !bundles.includes(plugin.name)) {
    const declared = JSON.stringify(valueAt(plugin.manifest, 'dsh', 'bundle'))
    // The author's own patch may mount a package that is no bundle, as their users do.
    if (declared || !patch) {
      const message = `${plugin.name} is installed but not mounted: "dsh.bundle" is ${declared ?? 'missing'}.`
      return void recorder.add('install', 'not-a-bundle', message)
    }
  }
  const blocked = setup.allowsScripts ? [] : packagesWithScripts(modules)
  if (blocked.length > 0)
    recorder.add(
      'install',
      'scripts-blocked',
      `Install scripts did not run for ${blocked.join(', ')}. A user's \`dsh plugin add\` ends with ERR_PNPM_IGNORED_BUILDS until they allow them.`,
      { alsoOnBaseline: true },
    )

  // In a control, it is the companions that must work.
  const tested = plugin ? [plugin] : companions
  const files = tested.flatMap(({ name, manifest }) => patchFilesOf(manifest).map((file) => join(modules, name, file)))
  try {
    const patched = applyLayers([...files, ...(patch ? [patch] : [])].map((file) => readLayer(file)))
    const named = new Set([...tested, ...patched.rows].map(({ name }) => packageOf(name)))
    const browserHalves = [...named].filter((name) => hasBrowserHalf(installedManifest(join(modules, name))))
    const copies = globSync(`${HOST_PACKAGE}-*`, { cwd: modules }).filter((name) => versionOnHost(runtime.host, name))
    return {
      ...patched,
      bundles,
      browserHalves,
      hostCopies: copies.map((name) => ({ name, folder: join(modules, name) })),
    }
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    return void recorder.add('boot', 'bad-patch', error.message)
  }
}

export function hasBrowserHalf(manifest: unknown): boolean {
  const client = valueAt(manifest, 'dsh', 'client')
  return client !== undefined && (valueAt(client, 'platform') ?? 'web') === 'web'
}

async function addPackages(setup: Setup, sandbox: Sandbox, recorder: Recorder): Promise<boolean> {
  const { runtime, allowsScripts, plugin, companions } = setup
  // Install scripts are plugin code, so they get no credentials. The first attempt has filled pnpm's store.
  using access = registryAccess(sandbox.home, allowsScripts ? withoutCredentials(runtime.npmConfig) : runtime.npmConfig)
  const env = {
    ...access.env,
    ...pnpmSettings({ [allowsScripts ? 'dangerously_allow_all_builds' : 'ignore_scripts']: true }),
  }
  const dshPlugin = (...args: string[]): Promise<Finished> =>
    runInstaller(sandbox.dsh(['plugin', '--profile', setup.profile, ...args], env))

  const packages = [...companions, ...(plugin ? [plugin] : [])]
  const siblings = packages.flatMap((packed) => packed.siblings)
  if (siblings.length > 0) {
    // The first command creates the profile, whose pnpm settings we then add to.
    await dshPlugin('install')
    const overrides = Object.fromEntries(siblings.map(({ name, file }) => [name, `file:${file}`]))
    appendFileSync(join(sandbox.profileFolder, 'pnpm-workspace.yaml'), `\noverrides: ${JSON.stringify(overrides)}\n`)
  }
  for (const id of setup.exempt) {
    const { code, output } = await dshPlugin(
      'allow-version',
      id,
      '--dsh-version',
      runtime.host.version,
      '--accept-risk',
    )
    if (code === 0) continue
    const why = /[A-Z]/.test(id) ? 'it takes only names in lower case' : firstError(output).line
    recorder.add('install', diagnose(output, 'not-admitted'), `The host grants ${id} no exemption: ${why}.`, {
      log: output,
    })
    return false
  }

  const adds = packages.map(({ file }) => ['add', runsPnpmInShell(runtime.host) ? `"${file}"` : file])
  for (const args of adds.length > 0 ? adds : [['install']]) {
    const finished = await dshPlugin(...args)
    if (finished.code === 0) continue
    const refusals = gateRefusals(finished.output)
    Object.assign(recorder.attempt.refusals, refusals)
    const { line, log } = firstError(finished.output)
    const code =
      Object.keys(refusals).length > 0
        ? 'not-admitted'
        : installFailure(finished, allowsScripts ? 'cannot-build' : 'install-failed')
    recorder.add(code === 'bad-patch' ? 'boot' : 'install', code, line, { log })
    return false
  }
  return true
}

function installFailure({ output, timedOut }: Finished, otherwise: FindingCode): FindingCode {
  const code = diagnose(output, otherwise)
  if (['disk-full', 'bad-patch', 'not-a-bundle'].includes(code)) return code
  return timedOut || isRegistryDown(output) || LACKS_HOST_PACKAGE.test(output) ? 'registry-error' : otherwise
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

// Builds a plugin whose files are missing. It works in a copy, so the author's checkout is never changed.

import { cpSync, existsSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import pLimit from 'p-limit'
import { pathNode } from '../../host/node.ts'
import { patchFilesOf } from '../../plugin/patches.ts'
import type { Plugin } from '../../plugin/repository.ts'
import { type Package, siblingsOf } from '../../plugin/workspace.ts'
import { firstError, isRegistryDown } from '../../registry/installer-output.ts'
import type { Manifest } from '../../registry/manifest.ts'
import { DEPENDENCY_FIELDS, installedManifest, specsOf, targetsOf } from '../../registry/manifest.ts'
import type { NpmConfig } from '../../registry/npm-config.ts'
import { withoutCredentials } from '../../registry/npm-config.ts'
import { pnpmSettings, registryAccess } from '../../registry/package-managers.ts'
import type { Registry } from '../../registry/registry.ts'
import type { FindingCode } from '../../report/catalog.ts'
import { scratchFolder } from '../../system/cleanup.ts'
import { scrubbedEnvironment } from '../../system/environment.ts'
import { isDiskFull } from '../../system/errors.ts'
import { type Finished, runChild } from '../../system/process.ts'
import { remembered, valueAt } from '../../system/values.ts'
import { managerOf } from './manager.ts'
import { asPacked } from './pack.ts'

const LIMIT_MS = 15 * 60_000
/** In the order in which they are tried, until the files exist. */
const BUILD_SCRIPTS = ['build', 'prepack', 'prepare', 'prepublishOnly']
const NO_SUCH_PROGRAM = /: (command )?not found|is not recognized as an internal/

export class BuildFailure extends Error {
  readonly code: FindingCode
  readonly log: string
  constructor(code: FindingCode, command: string, { output, timedOut }: Finished) {
    const { line, log } = firstError(output)
    super(`\`${command}\` failed: ${timedOut ? 'it ran out of time' : line}`)
    this.code = isDiskFull(output)
      ? 'disk-full'
      : code === 'cannot-build' && isRegistryDown(output)
        ? 'registry-error'
        : timedOut || NO_SUCH_PROGRAM.test(output)
          ? 'cannot-build'
          : code
    this.log = log
  }
}

export interface Builder extends Disposable {
  /** The root to pack from: the checkout itself when nothing needs building. Throws BuildFailure. */
  rootWithBuilt(root: string, plugin: Plugin, siblings: Package[]): Promise<string>
  /** Works in a copy whose dependencies are installed, while nothing else does. Throws BuildFailure. */
  inCopy<Value>(root: string, plugin: Plugin, work: (copy: Copy) => Promise<Value>): Promise<Value>
}

export interface Copy {
  /** Its parent is a scratch folder, which also holds the home. */
  root: string
  env: Record<string, string>
  manager: string
  run(command: string, path: string): Promise<void>
}

/** No code of the repository's runs before `cleared` resolves. */
export function createBuilder(
  registry: Registry,
  cleared: Promise<unknown>,
  onProgress: (message: string) => void,
): Builder {
  const scratches = new DisposableStack()
  const copies = new Map<string, Promise<Copy>>()
  const oneAtATime = pLimit(1)

  async function installedCopy(original: string, project: string): Promise<Copy> {
    const scratch = scratches.use(scratchFolder()).path
    const [root, home] = [join(scratch, basename(original)), join(scratch, '.home')]
    cpSync(original, root, {
      recursive: true,
      verbatimSymlinks: true,
      filter: (path) => basename(path) !== 'node_modules',
    })
    const { name, installs, bins, isSubstitute, runsOwnCode, finish } = await managerOf(join(root, project), registry)
    const settings = pnpmSettings({
      manage_package_manager_versions: false,
      package_manager_strict: false,
      pm_on_fail: 'ignore',
      verify_deps_before_run: false,
      audit: false,
    })
    const env = {
      ...scrubbedEnvironment(home, [...bins, dirname(pathNode().path)]),
      ...settings,
      CI: 'true',
      YARN_ENABLE_IMMUTABLE_INSTALLS: 'false',
    }
    const shell = (command: string, path: string, extra = {}): Promise<Finished> =>
      runChild({ command, args: [], shell: true, cwd: join(root, path), env: { ...env, ...extra } }, LIMIT_MS)

    async function install(commands: string[], config: NpmConfig): Promise<void> {
      using access = registryAccess(home, config)
      for (const [index, command] of commands.entries()) {
        onProgress(`Running ${command}`)
        // The repository's own settings could name a program of its own in place of git or Yarn 1.
        const finished = await shell(command, project, {
          ...access.env,
          ...pnpmSettings({ git: 'git' }),
          ...(!runsOwnCode && { YARN_IGNORE_PATH: '1' }),
        })
        if (finished.code === 0) break
        if (index === commands.length - 1) throw new BuildFailure('cannot-build', command, finished)
      }
    }
    // No code of the repository's runs while a token is on the disk.
    const open = withoutCredentials(registry.config)
    await install(installs, runsOwnCode ? open : registry.config)
    await install(finish, open)
    const access = registryAccess(home, open)
    // A build that fails in conditions unlike the author's says nothing about the plugin.
    const isFaithful = (path: string): boolean => !isSubstitute && !hasDanglingLinks(join(root, path))
    const outcomes = new Map<string, Promise<Finished>>()
    async function run(command: string, path: string): Promise<void> {
      const finished = await remembered(outcomes, path + command, () => {
        onProgress(`Running ${command} in ${path}`)
        return shell(command, path, access.env)
      })
      if (finished.code !== 0)
        throw new BuildFailure(isFaithful(path) ? 'build-failed' : 'cannot-build', command, finished)
    }
    return { root, env, manager: name, run }
  }

  async function inCopy<Value>(original: string, plugin: Plugin, work: (copy: Copy) => Promise<Value>): Promise<Value> {
    const project = plugin.workspace?.path ?? plugin.path
    await cleared
    return oneAtATime(async () =>
      work(await remembered(copies, join(original, project), () => installedCopy(original, project))),
    )
  }

  return {
    inCopy,
    async rootWithBuilt(original, plugin, siblings) {
      const { workspace, settings } = plugin
      const isUnbuilt = (root: string, one: Package): boolean => {
        const packed = asPacked(root, one, workspace)
        return !existsSync(packed.folder) || missingEntryPoints(packed).length > 0
      }
      const scriptsOf = (one: Package): string[] =>
        BUILD_SCRIPTS.filter((script) => valueAt(one.manifest.scripts, script))
      const top = workspace?.members.find(({ path }) => path === workspace.path)
      const builders = (one: Package): Package[] => [one, ...(top && scriptsOf(one).length === 0 ? [top] : [])]
      const canBuild = (one: Package): boolean =>
        isUnbuilt(original, one) && builders(one).flatMap(scriptsOf).length > 0
      if (!settings.build && ![plugin, ...siblings].some(canBuild)) return original

      return inCopy(original, plugin, async ({ root, manager, run }) => {
        if (settings.build) await run(settings.build, plugin.path)
        for (const one of [...siblingsOf(plugin, workspace, DEPENDENCY_FIELDS), plugin]) {
          for (const builder of builders(one)) {
            for (const script of scriptsOf(builder))
              if (isUnbuilt(root, one)) await run(`${manager} run ${script}`, builder.path)
          }
        }
        return root
      })
    },
    [Symbol.dispose]: () => scratches.dispose(),
  }
}

/** Some authors build against a checkout of the host that exists only on their own machine. */
function hasDanglingLinks(folder: string): boolean {
  const specs = specsOf(installedManifest(folder)?.devDependencies).map(([, spec]) => spec)
  return specs.some((spec) => spec.startsWith('link:') && !existsSync(resolve(folder, spec.slice('link:'.length))))
}

/** The files that a manifest names and its folder lacks. Their absence means that it has not been built. */
export function missingEntryPoints({ manifest, folder }: { manifest: Manifest; folder: string }): string[] {
  const named = [
    ...targetsOf(manifest.main),
    ...targetsOf(manifest.exports),
    ...targetsOf(manifest.bin),
    ...patchFilesOf(manifest),
  ]
  return named.filter(
    (file) => !file.includes('*') && !['', '.js'].some((ending) => existsSync(join(folder, file + ending))),
  )
}

// `scripts`: the plugin's own typecheck and tests, confined, with the host's packages at the target.

import { existsSync, globSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { dirname, join, relative, resolve, sep } from 'node:path'
import lt from 'semver/functions/lt.js'
import { installHostPackages } from '../host/host.ts'
import { pathNode } from '../host/node.ts'
import { writtenHosts } from '../plugin/hosts.ts'
import type { Plugin } from '../plugin/repository.ts'
import { firstError } from '../registry/installer-output.ts'
import { installedManifest } from '../registry/manifest.ts'
import type { Registry } from '../registry/registry.ts'
import { HOST_SCOPE, isLockstepName, sortVersions } from '../registry/versions.ts'
import { cachePath } from '../system/cache.ts'
import { type Confinement, findConfinement, nodeFiles } from '../system/confinement.ts'
import { isExpected, messageOf } from '../system/errors.ts'
import { runChild } from '../system/process.ts'
import { valueAt } from '../system/values.ts'
import { type Attempt, Recorder } from './attempt/record.ts'
import { type Builder, BuildFailure, type Copy } from './pack/build.ts'

const DEFAULT_SCRIPTS = ['typecheck', 'test']
const LIMIT_MS = 10 * 60_000
const DIAGNOSTIC = /^(?:\S+ \w+: )?(\S.*?)[(:](\d+)[,:]\d+\)?(?::| -) error (TS\d+: .*)/gm
const FRAME = /([^\s()'"]+\.[cm]?[jt]sx?):(\d+):\d+/g
const NO_DECLARATIONS = /TS7016: [^\n]*@deepseek-ai\//

export interface ScriptFailure {
  script: string
  /** A compiler's diagnostic. Empty for any other failure, which is only compared as a whole. */
  diagnostic: string
  message: string
  file?: string
  line?: number
  log?: string
}

interface Project {
  copy: Copy
  /** The plugin's folder in the copy. */
  folder: string
  confinement: Confinement
  registry: Registry
}

interface ScriptsRequest {
  root: string
  plugin: Plugin
  dsh: string
  builder: Builder
  registry: Registry
  /** Asked only when the plugin pins the target itself, as it does in our pull request. */
  baseline(): Promise<string | undefined>
}

export async function scriptsStage({
  root,
  plugin,
  dsh,
  builder,
  registry,
  baseline,
}: ScriptsRequest): Promise<Attempt> {
  const recorder = new Recorder()
  const { scripts: named } = plugin.settings
  const { present = [], absent = [] } = Object.groupBy(named ?? DEFAULT_SCRIPTS, (script) =>
    valueAt(plugin.manifest.scripts, script) ? 'present' : 'absent',
  )
  for (const script of named ? absent : []) recorder.skip(`The script "${script}", which package.json does not have.`)
  const skip = (why: string): void => recorder.skip(`The scripts ${present.join(', ')}, ${why}`)
  const confinement = await findConfinement()
  if (present.length === 0) return recorder.attempt
  if (typeof confinement === 'string') skip(`which run only when confined, and ${confinement}.`)
  else
    await builder
      .inCopy(root, plugin, (copy) => judge({ copy, folder: join(copy.root, plugin.path), confinement, registry }))
      .catch((error) => {
        if (!(error instanceof BuildFailure) && !isExpected(error)) throw error
        skip(`which could not be run: ${messageOf(error)}`)
      })
  return recorder.attempt

  async function judge(project: Project): Promise<void> {
    const pinned = sortVersions(hostPackagesIn(project).flatMap(({ version }) => version ?? [])).at(-1)
    if (!pinned) return skip('since the plugin installs no package of the host.')
    // Code that supports an older host need not compile against it.
    if (lt(dsh, pinned)) return
    const run = (scripts: string[], version: string): Promise<ScriptFailure[]> =>
      version === pinned
        ? runScripts(project, scripts)
        : withHostPackages(project, version, () => runScripts(project, scripts))
    const failures = await recorder.timed('scripts', () => run(present, dsh))
    const failed = [...new Set(failures.map(({ script }) => script))]
    if (failed.length === 0) return
    const older =
      pinned === dsh ? ((await baseline()) ?? writtenHosts(plugin.published).findLast((host) => lt(host, dsh))) : pinned
    const before = older ? await run(failed, older) : failures
    const untyped = new Set(
      [...failures, ...before].filter(({ diagnostic }) => NO_DECLARATIONS.test(diagnostic)).map(({ script }) => script),
    )
    const isNew = (one: ScriptFailure): boolean =>
      !untyped.has(one.script) &&
      !before.some(
        ({ script, diagnostic, file }) =>
          script === one.script && (!one.diagnostic || (diagnostic === one.diagnostic && file === one.file)),
      )
    // A compiler says the same each time, and a test may not.
    const tests = failures.filter((one) => isNew(one) && !one.diagnostic).map(({ script }) => script)
    const again = tests.length > 0 ? await run(tests, dsh) : []
    for (const [script, own] of Map.groupBy(failures, (one) => one.script)) {
      const counted = own.filter(
        (one) => isNew(one) && (one.diagnostic || again.some((other) => other.script === script)),
      )
      for (const { message, file, line, log } of counted)
        recorder.add(
          'scripts',
          'script-failed',
          `"${script}" fails with the packages of dsh ${dsh}, and not with those of ${older}: ${message}`,
          { file, line, log },
        )
      const why = untyped.has(script)
        ? "since a host's packages have no type declarations"
        : tests.includes(script)
          ? 'which passed on the second try'
          : 'which fails with its own pins too'
      if (counted.length === 0) recorder.skip(`The script "${script}", ${why}: ${own[0]?.message}`)
    }
  }
}

/** Each folder of the host's scope that the plugin's imports can reach. */
function scopesOf({ copy, folder }: Project): string[] {
  const folders = relative(copy.root, folder)
    .split(sep)
    .map((_, index, names) => join(copy.root, ...names.slice(0, index + 1)))
  return [...new Set([copy.root, ...folders])].map((one) => join(one, 'node_modules', HOST_SCOPE)).filter(existsSync)
}

function hostPackagesIn(project: Project): { name: string; version?: string }[] {
  return scopesOf(project)
    .flatMap((scope) =>
      globSync('*', { cwd: scope }).map((name) => ({
        name: HOST_SCOPE + name,
        version: installedManifest(join(scope, name))?.version,
      })),
    )
    .filter(({ name }) => isLockstepName(name))
}

/** Swaps the packages in node_modules, which works whatever installed them, and swaps them back. */
async function withHostPackages<Value>(project: Project, version: string, work: () => Promise<Value>): Promise<Value> {
  // Below the plugin's own node_modules, so that the host's declarations find its @types.
  const side = join(project.folder, 'node_modules', `.dsh-${version}`)
  const names = [...new Set(hostPackagesIn(project).map(({ name }) => name))]
  if (!existsSync(join(side, 'node_modules'))) {
    mkdirSync(side, { recursive: true })
    await installHostPackages(project.registry, version, names, side)
  }
  using swaps = new DisposableStack()
  const installed = join(side, 'node_modules', HOST_SCOPE)
  for (const scope of scopesOf(project)) {
    for (const name of globSync('*', { cwd: installed }).filter((one) => existsSync(join(scope, one)))) {
      const [path, aside] = [join(scope, name), join(scope, `.${name}`)]
      renameSync(path, aside)
      swaps.defer(() => {
        rmSync(path, { force: true })
        renameSync(aside, path)
      })
      symlinkSync(join(installed, name), path)
    }
  }
  return await work()
}

async function runScripts({ copy, folder, confinement }: Project, scripts: string[]): Promise<ScriptFailure[]> {
  const access = {
    writable: dirname(copy.root),
    readable: [...nodeFiles(pathNode().path), cachePath('tools')],
    ports: [],
  }
  const failures: ScriptFailure[] = []
  for (const script of scripts) {
    const launch = { command: 'npm', args: ['run', '--', script], cwd: folder, env: copy.env }
    const { code, output, timedOut } = await runChild(confinement.confine(launch, access), LIMIT_MS)
    if (code !== 0)
      failures.push(
        ...failuresIn(timedOut ? 'Error: it ran out of time' : output, folder).map((one) => ({ script, ...one })),
      )
  }
  return failures
}

export function failuresIn(output: string, folder: string): Omit<ScriptFailure, 'script'>[] {
  const placeOf = (path = '', line = ''): { file: string; line: number } | undefined => {
    const file = resolve(folder, path.replace('file://', ''))
    return file.includes('node_modules') || !existsSync(file)
      ? undefined
      : { file: relative(folder, file), line: Number(line) }
  }
  // A message may spell out a type, which differs between hosts where the fault does not.
  const diagnostics = [...output.matchAll(DIAGNOSTIC)].flatMap(([, path, line, text = '']) => {
    const place = placeOf(path, line)
    return place
      ? { ...place, message: text, diagnostic: NO_DECLARATIONS.test(text) ? text : `${text.split(':')[0]} at ${line}` }
      : []
  })
  if (diagnostics.length > 0) return diagnostics
  const { line, log } = firstError(output.replaceAll(folder + sep, ''))
  const place = [...`${log}\n${output}`.matchAll(FRAME)].map(([, path, at]) => placeOf(path, at)).find(Boolean)
  return [{ diagnostic: '', message: line, log, ...place }]
}

// The files of the rehearsal's repository: a plugin as it might have stood the day before the release.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, join, posix } from 'node:path'
import { applyEdits, modify } from 'jsonc-parser'
import { isBelowFloor, startsAbove } from '../src/bump/floor.ts'
import { botWorkflow, WORKFLOW_FILE } from '../src/github/workflows.ts'
import { type Checkout, checkoutFiles, openCheckout } from '../src/plugin/checkout.ts'
import { ENGINES_KEY, evaluateGate, requirementsOf } from '../src/plugin/gate.ts'
import { specsOf } from '../src/plugin/manifest.ts'
import { loadRepository, type Plugin } from '../src/plugin/repository.ts'
import { SETTINGS_FILE } from '../src/plugin/settings.ts'
import { isLockstepName } from '../src/releases/versions.ts'

export const OLD_HOST = '0.1.0-rc.6'
export const NEW_HOST = '0.1.0-rc.8'

/** The repository's own workflows would wait for a runner that we do not have. */
const LEFT_OUT = /(^|\/)(node_modules|\.git)$|^\.github\/workflows$/
const LOCKFILE = /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|yarn\.lock|bun\.lockb?)$/

export interface PluginCopy {
  name: string
  files: Record<string, Buffer | string>
  plugins: Plugin[]
  /** Those whose own declarations would have left the bot nothing to do. */
  repinned: Plugin[]
  channels: string[]
}

function readFiles(root: string, folder = '.'): [string, Buffer][] {
  return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = posix.join(folder, entry.name)
    if (LEFT_OUT.test(path)) return []
    if (entry.isDirectory()) return readFiles(root, path)
    return entry.isFile() ? [[path, readFileSync(join(root, path))]] : []
  })
}

/** Pins the old host, and takes back any development pin on a release that is yet to come. */
function repin(text: string, { published }: Plugin): string {
  const claims = Object.keys(requirementsOf(published)).filter((name) => name !== ENGINES_KEY)
  const later = specsOf(published.devDependencies).filter(
    ([name, spec]) => isLockstepName(name) && startsAbove(spec, NEW_HOST),
  )
  const edits: [string[], string][] = [
    [['engines', 'dsh'], OLD_HOST],
    ...claims.map((name): [string[], string] => [['peerDependencies', name], OLD_HOST]),
    ...later.map(([name]): [string[], string] => [['devDependencies', name], NEW_HOST]),
  ]
  const options = { formattingOptions: { insertSpaces: true, tabSize: 2 } }
  return edits.reduce((edited, [path, value]) => applyEdits(edited, modify(edited, path, value, options)), text)
}

/** A workspace's member needs the workspace around it. Any other folder becomes a repository by itself. */
async function openAsRepository(folder: string): Promise<Checkout> {
  const around = await openCheckout(folder)
  const standsAlone = existsSync(join(folder, SETTINGS_FILE)) || !around.plugins.some(({ workspace }) => workspace)
  return standsAlone ? { ...(await loadRepository(checkoutFiles(folder))), root: folder } : around
}

export async function copyPlugin(folder: string): Promise<PluginCopy> {
  const { root, plugins, settings } = await openAsRepository(folder)
  const files: PluginCopy['files'] = Object.fromEntries(readFiles(root))
  const repinned = plugins.filter(
    ({ published }) => evaluateGate(published, NEW_HOST).covered || isBelowFloor(published, NEW_HOST),
  )
  for (const plugin of repinned) {
    const path = posix.join(plugin.path, 'package.json')
    files[path] = repin(new TextDecoder().decode(files[path] as Buffer), plugin)
  }
  // They no longer match the manifests.
  if (repinned.length > 0) for (const path of Object.keys(files)) if (LOCKFILE.test(path)) delete files[path]
  if (root !== folder)
    files[SETTINGS_FILE] = JSON.stringify({ ...settings, plugins: plugins.map((plugin) => plugin.settings) })
  files[WORKFLOW_FILE] = botWorkflow()
  return { name: basename(folder).replace(/[^\w-]+/g, '-'), files, plugins, repinned, channels: settings.channels }
}

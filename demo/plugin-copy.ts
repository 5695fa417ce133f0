// The files of the rehearsal's repository: a plugin as it might have stood the day before the release.

import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, join, posix } from 'node:path'
import { applyEdits, modify } from 'jsonc-parser'
import { botWorkflow, WORKFLOW_FILE } from '../src/github/workflows.ts'
import { type Checkout, checkoutFiles, openCheckout } from '../src/plugin/checkout.ts'
import { evaluateGate, isBelowFloor, startsAbove } from '../src/plugin/gate.ts'
import { loadRepository, type Plugin } from '../src/plugin/repository.ts'
import { SETTINGS_FILE } from '../src/plugin/settings.ts'
import { specsOf } from '../src/registry/manifest.ts'
import { isLockstepName } from '../src/registry/versions.ts'
import { NEW_HOST, OLD_HOST } from '../test/support/hosts.ts'
import { USES } from '../test/support/plugin-repository.ts'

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

/** The paths of its peers and development pins on releases after the old host. */
function laterPins({ published }: Plugin): string[][] {
  return ['peerDependencies', 'devDependencies'].flatMap((field) =>
    specsOf(published[field])
      .filter(([name, spec]) => isLockstepName(name) && startsAbove(spec, OLD_HOST))
      .map(([name]) => [field, name]),
  )
}

/** `engines.dsh` alone decides the gate, so everything that the plugin's build installs can stay installable. */
function repin(text: string, plugin: Plugin): string {
  const formattingOptions = { insertSpaces: true, tabSize: 2 }
  const set = (json: string, path: string[], host: string): string =>
    applyEdits(json, modify(json, path, host, { formattingOptions }))
  return laterPins(plugin).reduce((json, path) => set(json, path, OLD_HOST), set(text, ['engines', 'dsh'], OLD_HOST))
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
  const areLockfilesStale = repinned.some((plugin) => laterPins(plugin).length > 0)
  for (const path of Object.keys(files)) if (areLockfilesStale && LOCKFILE.test(path)) delete files[path]
  if (root !== folder)
    files[SETTINGS_FILE] = JSON.stringify({ ...settings, plugins: plugins.map((plugin) => plugin.settings) })
  files[WORKFLOW_FILE] = botWorkflow({ uses: USES })
  return { name: basename(folder).replace(/[^\w-]+/g, '-'), files, plugins, repinned, channels: settings.channels }
}

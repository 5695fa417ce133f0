// A subject made ready for any host: packed, with its companions and its settings.

import { existsSync, mkdtempSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { PluginUses } from '../changes/losses.ts'
import type { PluginCode } from '../changes/plugin-code.ts'
import { checkoutFiles } from '../plugin/checkout.ts'
import { readLayer } from '../plugin/patches.ts'
import { SETTINGS_FILE } from '../plugin/settings.ts'
import { loadSubjects, registrySubject, type Subject } from '../plugin/subjects.ts'
import { specsOf } from '../registry/manifest.ts'
import { unpackCode } from '../registry/tarball.ts'
import { InputError } from '../system/errors.ts'
import { lazy } from '../system/values.ts'
import type { Setup } from './attempt/sandbox.ts'
import { type Packed, type Packer, pack } from './pack/pack.ts'

/** The host's web server, as a service or as a row, and Node's own modules for one. */
const HTTP = /web-?server|["'`](node:)?(https?|http2|net|zlib)["'`]/i

export type Candidate = Pick<
  Setup,
  'companions' | 'profile' | 'patch' | 'env' | 'calls' | 'browser' | 'touchesHttp'
> & {
  plugin: Packed
  uses(): Promise<PluginUses>
}

export async function prepareCandidate(
  subject: Subject,
  packer: Packer,
  browser: Setup['browser'],
): Promise<Candidate> {
  const { profile = 'web', env = {}, calls = [], with: names = [] } = subject.settings
  const patch = findPatch(subject)
  if (patch) readLayer(patch)
  const companions = await Promise.all(names.map((name) => findCompanion(name, subject, packer)))
  const [plugin, ...packed] = await Promise.all([subject, ...companions.flat()].map((one) => pack(one, packer)))
  const uses = lazy(() => readUses(plugin as Packed, packer.folder))
  // The command line reserves `desktop`, which is the web app under Electron.
  return {
    plugin: plugin as Packed,
    uses,
    touchesHttp: async () => packed.length > 0 || !!patch || touchesHttp((await uses()).code),
    companions: packed,
    profile: profile === 'desktop' ? 'web' : profile,
    patch,
    env,
    calls,
    browser: subject.settings.browser === false ? undefined : browser,
  }
}

/** Code that we have not read may do anything. */
function touchesHttp({ files, notRead, manifest }: PluginCode): boolean {
  return (
    notRead.length > 0 ||
    specsOf(manifest.dependencies).length > 0 ||
    files.some(({ side, text }) => side === 'server' && HTTP.test(text))
  )
}

/** From the plugin's folder, or failing that from the repository's root. */
function findPatch({ settings: { patch }, settingsFolder, source }: Subject): string | undefined {
  if (!patch) return undefined
  const bases = [settingsFolder, ...(source.kind === 'folder' ? [source.root] : [])]
  const found = bases.map((base) => resolve(base, patch)).find(existsSync)
  if (!found) throw new InputError(`${SETTINGS_FILE}: the patch "${patch}" is not in ${settingsFolder}.`)
  return found
}

/** A companion is a workspace member's name, a path from the plugin's folder, or a package on the registry. */
async function findCompanion(
  name: string,
  { source, settingsFolder }: Subject,
  { registry }: Packer,
): Promise<Subject[]> {
  if (name.startsWith('.')) return loadSubjects(resolve(settingsFolder, name), registry)
  const member =
    source.kind === 'folder' && source.plugin.workspace?.members.find(({ manifest }) => manifest.name === name)
  return member ? loadSubjects(join(source.root, member.path), registry) : [await registrySubject(name, registry)]
}

/** Reads a plugin's code from its folder, or from its tarball, which is then unpacked below `scratch`. */
export async function readUses(
  plugin: Pick<Packed, 'manifest' | 'folder'> & { file?: string },
  scratch = '',
): Promise<PluginUses> {
  const [{ PluginCode }, { PluginUses }] = await Promise.all([
    import('../changes/plugin-code.ts'),
    import('../changes/losses.ts'),
  ])
  const folder = plugin.folder ?? mkdtempSync(join(scratch, 'code-'))
  if (!plugin.folder) await unpackCode(plugin.file ?? '', folder)
  return new PluginUses(await PluginCode.read(checkoutFiles(folder), '.', plugin.manifest))
}

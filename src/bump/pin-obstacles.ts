// Reasons for which moving a project's pins would leave it unable to install.
import { posix } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import maxSatisfying from 'semver/ranges/max-satisfying.js'
import type { Files } from '../plugin/files.ts'
import { isRecord, specsOf, valueAt } from '../plugin/manifest.ts'
import type { PublishedManifest } from '../releases/registry.ts'
import { isLockstepName } from '../releases/versions.ts'
import { type Context, leftAsWritten } from './decisions.ts'
import { type Declaration, hasRole } from './declarations.ts'
import type { Left } from './model.ts'
import { readNpmrc } from './npmrc.ts'
import type { Due } from './pins.ts'

type Obstacle = Pick<Left, 'reason' | 'message'>

export async function findObstacle(
  due: Due[],
  context: Context,
  files: Files,
): Promise<{ obstacle?: Obstacle; waitingFor: string[] }> {
  if (due.length === 0) return { waitingFor: [] }
  const { packages } = context
  const states = await Promise.all(due.map(({ pin, host }) => packages.availability(pin.name, host)))
  const waitingFor = due.filter((_, index) => states[index] === 'awaited').map(({ pin, host }) => `${pin.name}@${host}`)
  const absent = waitingFor[0] ?? (states.includes('unreleased') && `dsh ${due[states.indexOf('unreleased')]?.host}`)
  const obstacle: Obstacle | undefined = absent
    ? { reason: 'not-published', message: `${absent} is not on the registry yet, so the pin would not install.` }
    : (patchInTheWay(due, context) ?? (await npmPeerConflict(due, context, files)))
  if (!packages.outage) return { obstacle, waitingFor }
  const message = 'The registry did not answer, so there is no telling whether a new pin would install.'
  return { obstacle: { reason: 'registry-down', message }, waitingFor: [] }
}

/** pnpm refuses to install when a patch matches no package. */
function patchInTheWay(due: Due[], { project }: Context): Obstacle | undefined {
  const lists = [project.pnpmSettings, project.rootManifest.pnpm].map((owner) => valueAt(owner, 'patchedDependencies'))
  const patched = lists.filter(isRecord).flatMap(Object.keys)
  const key = patched.find((key) =>
    due.some(({ pin, host }) => key.startsWith(`${pin.name}@`) && !satisfies(host, key.slice(pin.name.length + 1))),
  )
  return key
    ? { reason: 'patched', message: `${key} is patched. Redo or drop the patch, then move the pins.` }
    : undefined
}

/** npm, unlike pnpm, refuses to install a package that stays behind when its peers move on. */
async function npmPeerConflict(due: Due[], context: Context, files: Files): Promise<Obstacle | undefined> {
  const { project, packages } = context
  const behind = await staysBehind(due, context)
  if (behind.length === 0 || (await files.read(posix.join(project.root, 'package-lock.json'))) === undefined)
    return undefined
  if ((await readNpmrc(files, project.root))['legacy-peer-deps']) return undefined

  const needed = new Map<string, string>()
  for (const { pin, host } of due) {
    const peers = requiredPeers(await packages.manifest(pin.name, host)).map(([name]) => name)
    for (const name of [pin.name, ...peers].filter(isLockstepName)) needed.set(name, host)
  }
  for (const { pin } of due) if (hasRole(pin, 'override')) needed.delete(pin.name)
  for (const { name, spec } of behind) {
    const versions = (await packages.listing(name))?.versions ?? {}
    const installed = versions[maxSatisfying(Object.keys(versions), spec) ?? '']
    const peer = requiredPeers(installed).find(
      ([peer, range]) => needed.has(peer) && !satisfies(needed.get(peer) ?? '', range),
    )
    if (!peer) continue
    const message = `${name} stays at ${installed?.version} and needs ${peer.join('@')}, so npm would refuse a newer pin. Drop that package first.`
    return { reason: 'peer-conflict', message }
  }
  return undefined
}

/** What the project installs of the host, and will go on installing from an older one. */
async function staysBehind(due: Due[], { declarations, project, packages }: Context): Promise<Declaration[]> {
  const moving = new Set(due.map(({ pin }) => pin.name))
  const pinned = new Set(declarations.filter((one) => hasRole(one, 'dev')).map(({ name }) => name))
  const others = declarations.filter(
    (one) => isLockstepName(one.name) && !moving.has(one.name) && !leftAsWritten(one, project),
  )
  const stays = await Promise.all(
    others.map(
      async (one) =>
        hasRole(one, 'dev', 'dependency') ||
        (isInstalledPeer(one) &&
          !pinned.has(one.name) &&
          (await packages.availability(one.name, due[0]?.host ?? '')) === 'removed'),
    ),
  )
  return others.filter((_, index) => stays[index])
}

export function isInstalledPeer({ name, uses }: Declaration): boolean {
  return uses.some(
    ({ member, role }) => role === 'peer' && !valueAt(member.manifest.peerDependenciesMeta, name, 'optional'),
  )
}

export function requiredPeers(manifest: PublishedManifest | undefined): [name: string, range: string][] {
  return specsOf(manifest?.peerDependencies).filter(
    ([name]) => !valueAt(manifest?.peerDependenciesMeta, name, 'optional'),
  )
}

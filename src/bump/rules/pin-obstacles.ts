// Reasons for which moving a project's pins would leave it unable to install.

import { posix } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import type { Files } from '../../plugin/files.ts'
import { requiredPeers, specsOf } from '../../registry/manifest.ts'
import { isLockstepName } from '../../registry/versions.ts'
import { isRecord, valueAt } from '../../system/values.ts'
import { parseJson } from '../edit/json.ts'
import type { Left } from '../model.ts'
import { hasRole } from '../project/declarations.ts'
import { readNpmrc } from '../project/npmrc.ts'
import type { Context } from './decisions.ts'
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
  const read = (name: string): Promise<string | undefined> => files.read(posix.join(project.root, name))
  const lock = (await read('npm-shrinkwrap.json')) ?? (await read('package-lock.json'))
  if (lock === undefined || (await readNpmrc(files, project.root))['legacy-peer-deps']) return undefined

  const needed = new Map<string, string>()
  for (const { pin, host } of due) {
    const peers = requiredPeers(await packages.manifest(pin.name, host)).map(([name]) => name)
    for (const name of [pin.name, ...peers].filter(isLockstepName)) needed.set(name, host)
  }
  for (const { pin } of due) if (hasRole(pin, 'override')) needed.delete(pin.name)
  const installed = valueAt(parseJson(lock), 'packages')
  for (const name of await stayingBehind(due, context)) {
    const entry = valueAt(installed, `node_modules/${name}`)
    const peers = specsOf(valueAt(entry, 'peerDependencies')).filter(([, range]) => range !== '*')
    const peer = peers.find(([peer, range]) => needed.has(peer) && !satisfies(needed.get(peer) ?? '', range))
    if (!peer || valueAt(entry, 'link')) continue
    const message = `${name} needs ${peer.join('@')}, so npm would refuse a newer pin. Upgrade or drop that package first.`
    return { reason: 'peer-conflict', message }
  }
  return undefined
}

/** The project's direct dependencies that will not follow the pins: other people's, lower pins and removed peers. */
async function stayingBehind(due: Due[], { project, packages }: Context): Promise<Set<string>> {
  const namesIn = (field: string): string[] =>
    project.members.flatMap(({ manifest }) => specsOf(manifest[field]).map(([name]) => name))
  const staying = new Set([...namesIn('dependencies'), ...namesIn('devDependencies')])
  for (const name of namesIn('peerDependencies')) {
    const follows = isLockstepName(name) && (await packages.manifest(name, due[0]?.host ?? ''))
    if (!follows) staying.add(name)
  }
  return staying.difference(new Set(due.map(({ pin }) => pin.name)))
}

// The hosts that each plugin is bumped to, and what the rules for supported ranges and for pins share.

import type { Files } from '../plugin/files.ts'
import { evaluateGate, isBelowFloor, namesHostRelease, requirementsOf, startsAbove } from '../plugin/gate.ts'
import type { Plugin } from '../plugin/repository.ts'
import { isLockstepName, sortVersions } from '../registry/versions.ts'
import type { HostPackages } from './host-packages.ts'
import { type Skip, type Strategy, skip } from './model.ts'
import { type Declaration, type Project, usersOf } from './project.ts'
import { isMarkedBad, listedHosts, storeFields } from './store-fields.ts'

/** The hosts of one plugin, oldest first. */
export interface Targets {
  /** Those that it may declare. */
  allowed: string[]
  /** Of these, the ones that are not below its floor. */
  wanted: string[]
  /** Of these, the ones that its checkout should be able to install: its pins move to the newest. */
  installed: string[]
  broken: string[]
}

export interface BumpContext {
  targetsOf(plugin: Plugin): Targets
  strategy: Strategy
  packages: HostPackages
  files: Files
}

export interface ProjectContext extends BumpContext, Project {
  /** The names of the files in the project's root. */
  rootFiles: Set<string>
}

export interface SpecUpdate {
  declaration: Declaration
  spec: string
  why: string
  /** For a pin on one of the host's own packages: the host that it moves to. */
  host?: string
}

export async function findTargets(
  plugin: Plugin,
  { requested, failed, pinHosts }: { requested: string[]; failed: string[]; pinHosts?: string[] },
  packages: HostPackages,
): Promise<Targets> {
  const { manifest, published, workspace } = plugin
  const allowed = sortVersions(requested).filter((host) => !failed.includes(host))
  // A peer that is not the host's has numbers of its own, which only look like a floor.
  const peerDependencies = { ...(published.peerDependencies as Record<string, unknown>) }
  for (const [name, range] of Object.entries(requirementsOf(published))) {
    if (!isLockstepName(name) || !allowed.some((host) => startsAbove(range, host))) continue
    const isSibling = workspace?.members.some((member) => member.manifest.name === name)
    if (isSibling || (!namesHostRelease(range) && (await packages.isThirdParty(name, range))))
      delete peerDependencies[name]
  }
  const marked = storeFields(manifest).flatMap(({ value }) => listedHosts(value).filter(isMarkedBad))
  const wanted = allowed.filter((host) => !isBelowFloor({ ...published, peerDependencies }, host))
  return {
    allowed,
    wanted,
    installed: wanted.filter((host) => !pinHosts || pinHosts.includes(host) || !evaluateGate(published, host).covered),
    broken: [...failed, ...marked.map(({ version }) => version).filter((version) => !allowed.includes(version))],
  }
}

/** What several plugins share moves only to `hosts`, which all of them may declare. `withheld` are the others. */
export function sharedTargets(
  users: Plugin[],
  { targetsOf }: BumpContext,
  which: 'wanted' | 'installed' = 'wanted',
): Record<'hosts' | 'withheld' | 'broken', string[]> {
  const all = users.map(targetsOf)
  const wanted = sortVersions(all.flatMap((targets) => targets[which]))
  const hosts = wanted.filter((host) => all.every(({ allowed }) => allowed.includes(host)))
  const broken = [...new Set(all.flatMap((targets) => targets.broken))]
  return { hosts, withheld: wanted.filter((host) => !hosts.includes(host)), broken }
}

export function skipAsShared(declaration: Declaration, host: string, { targetsOf }: BumpContext): Skip {
  const behind = usersOf(declaration).find((user) => !targetsOf(user).allowed.includes(host))
  return skip(declaration, 'shared', `It is shared with ${behind?.name}, which has not passed on dsh ${host}.`)
}

export function skipAsThirdParty(declaration: Declaration, consequence = ''): Skip {
  const message = `${declaration.name} has the host's prefix, but the host does not publish it.${consequence}`
  return skip(declaration, 'third-party', message)
}

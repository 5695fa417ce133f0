// What the rules for claims, pins and mentions share: what they are given, and what they hand back.

import { isRange } from '../../plugin/gate.ts'
import type { Plugin } from '../../plugin/repository.ts'
import { sortVersions } from '../../registry/versions.ts'
import type { HostPackages } from '../host-packages.ts'
import { type Left, leftAt, type Strategy } from '../model.ts'
import { type Declaration, usersOf } from '../project/declarations.ts'
import type { Project } from '../project/projects.ts'

/** The hosts of one plugin, oldest first. */
export interface Aim {
  /** Those that it may claim. */
  allowed: string[]
  /** Of these, the ones that are not below its floor. */
  wanted: string[]
  broken: string[]
}

export interface Context {
  project: Project
  declarations: Declaration[]
  aimOf(plugin: Plugin): Aim
  strategy: Strategy
  packages: HostPackages
}

export interface Move {
  declaration: Declaration
  spec: string
  why: string
}

export interface Decisions {
  moves: Move[]
  left: Left[]
  waitingFor: string[]
}

export function decided(some: Partial<Decisions> = {}): Decisions {
  return { moves: [], left: [], waitingFor: [], ...some }
}

export function merged(all: Decisions[]): Decisions {
  return {
    moves: all.flatMap(({ moves }) => moves),
    left: all.flatMap(({ left }) => left),
    waitingFor: all.flatMap(({ waitingFor }) => waitingFor),
  }
}

/** What several plugins share moves only to hosts that all of them may claim. `withheld` are the others. */
export function sharedAim(
  users: Plugin[],
  { aimOf }: Pick<Context, 'aimOf'>,
): { hosts: string[]; withheld: string[]; broken: string[] } {
  const aims = users.map(aimOf)
  const wanted = sortVersions(aims.flatMap((aim) => aim.wanted))
  const hosts = wanted.filter((host) => aims.every(({ allowed }) => allowed.includes(host)))
  const broken = [...new Set(aims.flatMap((aim) => aim.broken))]
  return { hosts, withheld: wanted.filter((host) => !hosts.includes(host)), broken }
}

export function leftAsShared(declaration: Declaration, host: string, { aimOf }: Context): Left {
  const behind = usersOf(declaration).find((user) => !aimOf(user).allowed.includes(host))
  return leftAt(declaration, 'shared', `It is shared with ${behind?.name}, which has not passed on dsh ${host}.`)
}

/** Why no bump may touch this spec, whatever the host. */
export function leftAsWritten(declaration: Declaration, { siblings }: Project): Left | undefined {
  const { name, spec } = declaration
  if (siblings.has(name)) {
    return leftAt(declaration, 'workspace-sibling', `${name} is a package of this repository, not of the host.`)
  }
  if (/^(link|file|workspace|portal):/.test(spec))
    return leftAt(declaration, 'local-spec', `"${spec}" names a local copy.`)
  return isRange(spec) ? undefined : leftAt(declaration, 'not-a-range', `"${spec}" is not a version range.`)
}

export function leftAsThirdParty(declaration: Declaration, consequence = ''): Left {
  const message = `${declaration.name} has the host's prefix, but the host does not publish it.${consequence}`
  return leftAt(declaration, 'third-party', message)
}

// Finds every place where a project names the host, or one of its packages.

import { posix } from 'node:path'
import type { Plugin } from '../../plugin/repository.ts'
import { manifestFile, specsOf } from '../../registry/manifest.ts'
import { HOST_PACKAGE, isLockstepName } from '../../registry/versions.ts'
import { isRecord, remembered, valueAt } from '../../system/values.ts'
import { isCompanionName } from '../host-packages.ts'
import type { KeyPath, Place } from '../model.ts'
import { type Member, type Project, WORKSPACE_FILE } from './projects.ts'
import { storeFields } from './store-fields.ts'

/** `engines` and `store` are ranges of the host itself. The others are specs of a package. */
export type Role = 'peer' | 'engines' | 'store' | 'dev' | 'override' | 'dependency'

export interface Declaration extends Place {
  name: string
  /** `npm:<name>@` when the spec is written as an alias. */
  prefix: string
  spec: string
  /** One, except for a catalog entry, which has one for each reference to it. */
  uses: { member: Member; role: Role }[]
}

interface Override {
  path: KeyPath
  name: string
  spec: string
}

const ROLES = {
  peerDependencies: 'peer',
  devDependencies: 'dev',
  dependencies: 'dependency',
  optionalDependencies: 'dependency',
} as const
const MAX_OVERRIDE_DEPTH = 20

export function hasRole({ uses }: Declaration, ...roles: Role[]): boolean {
  return uses.some(({ role }) => roles.includes(role))
}

export function usersOf({ uses }: Declaration): Plugin[] {
  return [...new Set(uses.flatMap(({ member }) => member.users))]
}

export function findDeclarations(project: Project): Declaration[] {
  const found = new Map<string, Declaration>()
  function add(place: Place, key: string, written: string, member: Member, role: Role): void {
    const entry = written.startsWith('catalog:') ? catalogEntry(project, key, written) : { ...place, written }
    if (!entry) return
    const [, prefix = '', name = key, spec = ''] = /^(npm:(@[^@]+)@)?(.*)$/s.exec(entry.written) ?? []
    if (!isLockstepName(name) && !isCompanionName(name)) return
    const { file, path } = entry
    const fresh = (): Declaration => ({ file, path, name, prefix, spec, uses: [] })
    remembered(found, JSON.stringify([file, path]), fresh).uses.push({ member, role })
  }

  for (const member of project.members) {
    const file = manifestFile(member.path)
    const engines = valueAt(member.manifest, 'engines', 'dsh')
    if (typeof engines === 'string') add({ file, path: ['engines', 'dsh'] }, HOST_PACKAGE, engines, member, 'engines')
    for (const { path, value } of storeFields(member.manifest)) {
      if (typeof value === 'string') add({ file, path }, HOST_PACKAGE, value, member, 'store')
    }
    for (const [field, role] of Object.entries(ROLES)) {
      for (const [name, spec] of specsOf(member.manifest[field]))
        add({ file, path: [field, name] }, name, spec, member, role)
    }
  }
  for (const { member, file, path, value } of overrideFields(project)) {
    for (const override of overridesIn(value, path)) {
      add(
        { file, path: override.path },
        override.name,
        override.spec,
        member,
        mirrorsPeer(override, member) ? 'peer' : 'override',
      )
    }
  }
  return [...found.values()]
}

/** npm refuses an override of a direct dependency unless both have the same spec, so such an override follows the peer. */
function mirrorsPeer({ path, name, spec }: Override, { manifest }: Member): boolean {
  const isDirect = path[0] === 'overrides' && path[1] === name && valueAt(manifest.overrides, name) !== undefined
  return isDirect && valueAt(manifest.peerDependencies, name) === spec && !valueAt(manifest.devDependencies, name)
}

/** The root's overrides bear on every plugin of the workspace, also when the root is itself one. */
function overrideFields(project: Project): (Place & { member: Member; value: unknown })[] {
  const { root, rootManifest, members, pnpmSettings } = project
  const everyone = [...new Set(members.flatMap(({ users }) => users))]
  const rootMember = { path: root, manifest: rootManifest, users: everyone }
  const inManifests = members.flatMap((member) =>
    [['overrides'], ['pnpm', 'overrides'], ['resolutions']].map((path) => ({
      member: member.path === root ? rootMember : member,
      file: manifestFile(member.path),
      path,
      value: valueAt(member.manifest, ...path),
    })),
  )
  const file = posix.join(root, WORKSPACE_FILE)
  return [...inManifests, { member: rootMember, file, path: ['overrides'], value: valueAt(pnpmSettings, 'overrides') }]
}

/** npm nests overrides, with `.` for the parent. pnpm and yarn write `parent>name`, `parent/name` and `name@range`. */
function overridesIn(value: unknown, path: KeyPath, parent = ''): Override[] {
  if (!isRecord(value) || path.length > MAX_OVERRIDE_DEPTH) return []
  return Object.entries(value).flatMap(([key, spec]) => {
    const selector = key === '.' ? parent : key
    if (typeof spec !== 'string') return overridesIn(spec, [...path, key], selector)
    const subject = selector.split(/(?<=[^\s|@])>/).at(-1) ?? ''
    const name = /(?:^|\/)(@deepseek-ai\/[\w.-]+)(?:@[^/]*)?$/.exec(subject)?.[1] ?? selector
    // `$name` copies the root's own spec, and `-` takes the package out.
    return /^(\$|-$)/.test(spec) ? [] : [{ path: [...path, key], name, spec }]
  })
}

function catalogEntry(project: Project, name: string, spec: string): (Place & { written: string }) | undefined {
  const catalog = spec.slice('catalog:'.length).trim() || 'default'
  const paths = [['catalogs', catalog, name], ...(catalog === 'default' ? [['catalog', name]] : [])]
  const sources = [
    { file: posix.join(project.root, WORKSPACE_FILE), content: project.pnpmSettings, under: [] },
    // Where bun keeps its catalogs.
    { file: manifestFile(project.root), content: project.rootManifest, under: ['workspaces'] },
    { file: manifestFile(project.root), content: project.rootManifest, under: [] },
  ]
  for (const { file, content, under } of sources) {
    for (const path of paths.map((keys) => [...under, ...keys])) {
      const value = valueAt(content, ...path)
      if (typeof value === 'string' || typeof value === 'number') return { file, path, written: String(value) }
    }
  }
  return undefined
}

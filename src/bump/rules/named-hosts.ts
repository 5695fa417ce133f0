import { namesHostRelease } from '../../plugin/gate.ts'
import { isLockstepName, sortVersions, versionsNamedBy } from '../../registry/versions.ts'
import { hasRole } from '../project/declarations.ts'
import type { Member } from '../project/projects.ts'
import { isMarkedGood, listedHosts, storeFields } from '../project/store-fields.ts'
import { type Context, leftAsWritten } from './decisions.ts'

/** Each package's folder, to the hosts that it names in its claims and pins, oldest first. */
export async function namedHosts({ project, declarations, packages }: Context): Promise<Map<string, string[]>> {
  const named = new Map(project.members.map((member) => [member.path, inStoreLists(member)]))
  const specs = declarations.filter(
    (declaration) =>
      isLockstepName(declaration.name) &&
      hasRole(declaration, 'peer', 'engines', 'store', 'dev', 'override') &&
      !leftAsWritten(declaration, project),
  )
  await Promise.all(
    specs.map(async ({ name, spec, uses }) => {
      const versions = versionsNamedBy(spec)
      if (versions.length === 0 || (!namesHostRelease(spec) && (await packages.isThirdParty(name, spec)))) return
      for (const { member } of uses)
        named.set(member.path, [...new Set([...(named.get(member.path) ?? []), ...versions])])
    }),
  )
  return new Map([...named].map(([folder, versions]) => [folder, sortVersions(versions)]))
}

function inStoreLists({ manifest }: Member): string[] {
  const listed = storeFields(manifest).flatMap(({ value }) => listedHosts(value))
  return listed.filter(isMarkedGood).map(({ version }) => version)
}

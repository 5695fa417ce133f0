// Which versions the package manager gets to see. It takes the newest that fits, so this is how it is held to one host.
import gt from 'semver/functions/gt.js'
import type { Packument } from '../../registry/registry.ts'
import { exactVersion, HOST_SCOPE, isLockstepName, sortVersions } from '../../registry/versions.ts'
import { HostPackages, isCompanionName } from '../host-packages.ts'
import type { LockedVersions, LockJob } from './job.ts'

export interface Offer {
  locked: LockedVersions
  /** Each locked package of the host that moves, to its new versions. */
  arriving: Map<string, string[]>
  /** The newest host that may be installed. */
  ceiling: string | undefined
  hosts: string[]
  /** Other people's versions are hidden when they were published after this. */
  matureBy?: Date
  /** `name@version`, to the peers that are shown in place of its own. */
  relaxedPeers?: Map<string, Record<string, string>>
}

export async function offerFor({ hosts, registry, now }: LockJob, locked: LockedVersions): Promise<Offer> {
  const packages = new HostPackages(registry, now)
  const lockstep = [...locked.keys()].filter(isLockstepName)
  async function arrivals(name: string): Promise<[string, string[]]> {
    const found = hosts.map(async (host) =>
      isLockstepName(name)
        ? (await packages.manifest(name, host))?.version
        : packages.copyOf(name, host, () => lockstep),
    )
    const oldest = ordered(locked.get(name) ?? [])[0]
    const versions = (await Promise.all(found)).filter((version) => version !== undefined)
    return [name, versions.filter((version) => oldest && gt(version, oldest))]
  }
  const own = await Promise.all([...lockstep, ...[...locked.keys()].filter(isCompanionName)].map(arrivals))
  packages.throwOnOutage()
  const ceiling = hosts.at(-1) ?? ordered(lockstep.flatMap((name) => locked.get(name) ?? [])).at(-1)
  return { locked, hosts, ceiling, arriving: new Map(own.filter(([, versions]) => versions.length > 0)) }
}

/** The document as the package manager sees it. Both npm and pnpm try `latest` first, so it marks our preference. */
export function narrowed(packument: Packument, offer: Offer): Packument {
  const { name, versions } = packument
  const listed = Object.keys(versions)
  const locked = (offer.locked.get(name) ?? []).filter((version) => Object.hasOwn(versions, version))
  const ofHost = hostVersions(name, listed, locked, offer)
  const shown =
    ofHost.length > 0
      ? ofHost
      : listed.filter((version) => locked.includes(version) || isMature(packument, version, offer))
  const latest = ordered(ofHost.length > 0 ? ofHost : locked).at(-1)
  const manifests = shown.map((version) => {
    const manifest = versions[version]
    const peers = offer.relaxedPeers?.get(`${name}@${version}`)
    return [
      version,
      peers ? { ...manifest, peerDependencies: { ...(manifest?.peerDependencies as object), ...peers } } : manifest,
    ]
  })
  const tags = Object.entries({ ...packument['dist-tags'], ...(latest && { latest }) })
  return {
    ...packument,
    versions: Object.fromEntries(manifests),
    'dist-tags': Object.fromEntries(tags.filter(([, version]) => shown.includes(version))),
  }
}

function hostVersions(name: string, listed: string[], locked: string[], { arriving, hosts, ceiling }: Offer): string[] {
  if (!isLockstepName(name))
    return isCompanionName(name) && arriving.has(name) ? [...locked, ...(arriving.get(name) ?? [])] : []
  const chosen = [...locked, ...hosts.filter((host) => listed.includes(host))]
  return chosen.length > 0 ? chosen : ordered(listed).filter((version) => ceiling && !gt(version, ceiling))
}

function isMature({ name, time }: Packument, version: string, { matureBy }: Offer): boolean {
  return !matureBy || name.startsWith(HOST_SCOPE) || !(new Date(time?.[version] ?? 0) > matureBy)
}

function ordered(versions: string[]): string[] {
  return sortVersions(versions.filter((version) => exactVersion(version) === version))
}

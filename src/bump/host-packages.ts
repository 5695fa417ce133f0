// What the registry says of the host's packages. An outage is remembered, not thrown: ranges can be edited without it.

import { floorOf, namesHostRelease } from '../plugin/gate.ts'
import { DEPENDENCY_FIELDS } from '../registry/manifest.ts'
import type { Packument, PublishedManifest, Registry } from '../registry/registry.ts'
import type { Release } from '../registry/release.ts'
import { repositoryOf } from '../registry/repository-field.ts'
import { HOST_PACKAGE, isLockstepName } from '../registry/versions.ts'
import { RegistryError } from '../system/errors.ts'
import { remembered, valueAt } from '../system/values.ts'

/** The host publishes one package at a time, and the command is not the last. */
const PUBLISHING_MS = 60 * 60 * 1000
/** A mirror that lacks a package for longer, while the host installs without it, may never get it. */
const MIRROR_LAG_MS = 24 * PUBLISHING_MS

/** `missing`: the registry has the host, and lacks this package of it. `unreleased`: the host itself is not listed. */
type Availability = 'published' | 'removed' | 'missing' | 'unreleased'

/** Packages that the host ships under version numbers of their own. */
export function isVendored(name: string): boolean {
  return /^@deepseek-ai\/(cordis(-plugin-.+)?|schemastery|cosmokit)$/.test(name)
}

export class HostPackages {
  /** The first failure. Nothing is asked after it, and answers given since may be wrong. */
  outage: string | undefined
  /** `name@version` of each package that was asked for, and may still be published. */
  readonly awaited = new Set<string>()
  readonly #registry: Registry
  readonly #now: Date
  readonly #origins = new Map<string, Promise<boolean | undefined>>()
  readonly #availabilities = new Map<string, Promise<Availability>>()
  readonly #releases = new Map<string, Promise<Release | undefined>>()
  readonly #vendored = new Map<string, Promise<string | undefined>>()

  constructor(registry: Registry, now: Date) {
    this.#registry = registry
    this.#now = now
  }

  async manifest(name: string, version: string): Promise<PublishedManifest | undefined> {
    return (await this.listing(name))?.versions[version]
  }

  listing(name: string): Promise<Packument | undefined> {
    return this.#ask(() => this.#registry.listing(name))
  }

  /** Whether a name with the host's prefix is someone else's package. */
  async isThirdParty(name: string, spec: string): Promise<boolean> {
    if (name === HOST_PACKAGE) return false
    const isHosts = await remembered(this.#origins, name, () => this.#comesFromHost(name))
    // Mirrors lack some of the host's packages, so an unknown one is judged by the versions asked of it.
    return isHosts === undefined ? !namesHostRelease(spec) : !isHosts
  }

  availability(name: string, host: string): Promise<Availability> {
    return remembered(this.#availabilities, `${name}@${host}`, async () => {
      const releases = await this.listing(HOST_PACKAGE)
      if (!releases?.versions[host]) return 'unreleased'
      if (await this.manifest(name, host)) return 'published'
      const time = releases.time ?? (await this.#packument(HOST_PACKAGE))?.time
      const age = this.#now.getTime() - Date.parse(time?.[host] ?? '')
      const release = age < PUBLISHING_MS ? undefined : await this.#release(host)
      // A mirror can lack any package, and a release can stay half-published for hours. Only a whole release tells.
      const isWhole = release?.missing.length === 0 && !this.outage
      if (isWhole && !isNamedBy(release, name, host)) return 'removed'
      if (!this.outage && (!isWhole || age < MIRROR_LAG_MS)) this.awaited.add(`${name}@${host}`)
      return 'missing'
    })
  }

  /** The version of a vendored package that a host was released with. `others` are asked when dsh itself does not name it. */
  vendoredVersion(vendored: string, host: string, others: { name: string }[]): Promise<string | undefined> {
    const rangeIn = async (name: string): Promise<unknown> => {
      const manifest = await this.manifest(name, host)
      return valueAt(manifest?.dependencies, vendored) ?? valueAt(manifest?.peerDependencies, vendored)
    }
    return remembered(this.#vendored, `${vendored} ${host}`, async () => {
      if (!(await this.manifest(HOST_PACKAGE, host))) return undefined
      const names = others.map(({ name }) => name).filter(isLockstepName)
      const range = (await rangeIn(HOST_PACKAGE)) ?? (await Promise.all(names.map(rangeIn))).find(Boolean)
      return typeof range === 'string' ? floorOf(range) : undefined
    })
  }

  async #comesFromHost(name: string): Promise<boolean | undefined> {
    const [host, other] = await Promise.all([this.listing(HOST_PACKAGE), this.listing(name)])
    const releases = Object.values(host?.versions ?? {})
    if (releases.length === 0 || releases.some(({ dependencies }) => valueAt(dependencies, name))) return true
    if (!other) return undefined
    const inStep = releases.filter(({ version }) => other.versions[version]).length
    if (inStep >= Math.min(2, releases.length)) return true
    const [ours, theirs] = await Promise.all([this.#repositoriesOf(HOST_PACKAGE), this.#repositoriesOf(name)])
    return ours.size > 0 && theirs.size > 0 ? !ours.isDisjointFrom(theirs) : inStep > 0 || undefined
  }

  /** The `owner/name` of each repository that a package was published from. */
  async #repositoriesOf(name: string): Promise<Set<string>> {
    const manifests = Object.values((await this.#packument(name))?.versions ?? {})
    return new Set(manifests.flatMap(({ repository }) => repositoryOf(repository)?.name ?? []))
  }

  /** Slower than the listing, so only for times and repositories. */
  #packument(name: string): Promise<Packument | undefined> {
    return this.#ask(() => this.#registry.packument(name))
  }

  #release(host: string): Promise<Release | undefined> {
    return remembered(this.#releases, host, async () => {
      const { readRelease } = await import('../registry/release.ts')
      return this.#ask(() => readRelease(this.#registry, host, { stopsEarly: true }))
    })
  }

  async #ask<Answer>(request: () => Promise<Answer>): Promise<Answer | undefined> {
    if (this.outage) return undefined
    try {
      return await request()
    } catch (error) {
      if (!(error instanceof RegistryError)) throw error
      this.outage ??= error.message
      return undefined
    }
  }
}

/** Whether any package of a release names this one at that release, if only for its own development. */
function isNamedBy({ packages }: Release, name: string, host: string): boolean {
  const specs = [...packages.values()].flatMap((manifest) =>
    DEPENDENCY_FIELDS.map((field) => valueAt(manifest[field], name)),
  )
  return specs.some((spec) => typeof spec === 'string' && floorOf(spec) === host)
}

// Pins say which host a plugin is built against: development dependencies and overrides.

import { posix } from 'node:path'
import gt from 'semver/functions/gt.js'
import satisfies from 'semver/functions/satisfies.js'
import { floorOf, namesHostRelease, startsAbove } from '../plugin/gate.ts'
import { requiredPeers, specsOf } from '../registry/manifest.ts'
import { isLockstepName, sortVersions, versionsNamedBy } from '../registry/versions.ts'
import { ignoreBadInput } from '../system/errors.ts'
import { valueAt } from '../system/values.ts'
import { parseJson } from './edit/json.ts'
import { isVendored } from './host-packages.ts'
import { readNpmrc } from './install-files.ts'
import { type Skip, type SkipReason, skip } from './model.ts'
import type { ProjectMember } from './project.ts'
import { type Declaration, isUsedAs, PINS, SUPPORTED_RANGES, usersOf, whyUneditable } from './project.ts'
import { isSingleVersion, movePin } from './ranges.ts'
import { isMarkedGood, listedHosts, storeFields } from './store-fields.ts'
import { type ProjectContext, type SpecUpdate, sharedTargets, skipAsShared, skipAsThirdParty } from './targets.ts'

export interface PinOptions {
  enabled: boolean
  /** The supported ranges may name the targets already, which then say nothing of where a pin is meant to be. */
  resumes?: boolean
}

type PinUpdate = Required<SpecUpdate>
type Obstacle = [reason: SkipReason, message: string]

/** Each package's folder, to the hosts that it names, oldest first. `counts` judges those that no pin names. */
export async function namedHosts(
  { members, declarations, packages }: ProjectContext,
  counts: (host: string, member: ProjectMember, range?: string) => boolean = () => true,
): Promise<Map<string, string[]>> {
  const named = new Map<string, string[]>()
  for (const member of members) {
    const listed = storeFields(member.manifest).flatMap(({ value }) => listedHosts(value).filter(isMarkedGood))
    named.set(member.path, sortVersions(listed.map(({ version }) => version).filter((host) => counts(host, member))))
  }
  for (const declaration of declarations) {
    const { name, spec, uses } = declaration
    const isRange = isUsedAs(declaration, ...SUPPORTED_RANGES)
    if (!isLockstepName(name) || !(isRange || isUsedAs(declaration, ...PINS))) continue
    const versions = whyUneditable(declaration) ? [] : versionsNamedBy(spec)
    if (versions.length === 0 || (!namesHostRelease(spec) && (await packages.isThirdParty(name, spec)))) continue
    for (const { member } of uses) {
      const counted = versions.filter((host) => !isRange || counts(host, member, spec))
      named.set(member.path, sortVersions([...(named.get(member.path) ?? []), ...counted]))
    }
  }
  return named
}

/** The hosts that a pin must have kept up with. A lower pin is taken to stay behind on purpose. */
function hostsToKeepUpWith(
  pins: Declaration[],
  context: ProjectContext,
  resumes = false,
): Promise<Map<string, string[]>> {
  const newestPin = sortVersions(
    pins.flatMap(({ name, spec }) => (isLockstepName(name) ? versionsNamedBy(spec) : [])),
  ).at(-1)
  return namedHosts(context, (host, { users }, range = '') => {
    // The old hosts are dropped, so nobody can mean to build against them.
    if (context.strategy === 'replace') return false
    if (!resumes || !users.some((user) => context.targetsOf(user).wanted.includes(host))) return true
    // Widening moves an inclusive bound, and so loses the host that it was at. Pins at the other end were lower than it.
    return /<=|\s-\s/.test(range) && floorOf(range) === newestPin
  })
}

export async function updatePins(context: ProjectContext, options: PinOptions): Promise<(SpecUpdate | Skip)[]> {
  const pins = context.declarations.filter((declaration) => isUsedAs(declaration, ...PINS))
  const named = {
    all: await hostsToKeepUpWith(pins, context, options.resumes),
    byPins: await namedHosts(context, () => false),
  }
  const decisions = (await Promise.all(pins.map((pin) => updatePin(pin, context, options.enabled, named)))).filter(
    (one) => !!one,
  )
  const updates = decisions.filter((one) => 'spec' in one)
  const newest = sortVersions(updates.map(({ host }) => host)).at(-1)
  if (!newest) return decisions
  const obstacle = await findObstacle(updates, context)
  // Moving only some would install two hosts' packages side by side.
  const held = obstacle && updates.map(({ declaration }) => skip(declaration, ...obstacle))
  if (held) return [...decisions.filter((one) => 'reason' in one), ...held]
  return [...decisions, ...(await Promise.all(pins.map((pin) => updateVendoredPin(pin, newest, context)))).flat()]
}

async function updatePin(
  pin: Declaration,
  context: ProjectContext,
  enabled: boolean,
  named: Record<'all' | 'byPins', Map<string, string[]>>,
): Promise<PinUpdate | Skip | undefined> {
  const { name, spec } = pin
  const { hosts, withheld } = sharedTargets(usersOf(pin), context, 'installed')
  const goal = sortVersions([...hosts, ...withheld]).at(-1)
  // A catalog entry can be a peer as well.
  const isRange = isUsedAs(pin, ...SUPPORTED_RANGES)
  if (!goal || (isUsedAs(pin, 'dependency') && !isRange)) return undefined
  if (whyUneditable(pin)) return isRange ? undefined : whyUneditable(pin)
  const current = versionsNamedBy(spec).at(-1)
  if (!isLockstepName(name) || !current || !gt(goal, current)) return undefined
  if (!enabled) return skip(pin, 'dev-pins-off', 'The settings say "dev-pins: false".')
  const newest = newestNamed(pin, named.all)
  // A list of ranges installs the newest version that it admits. So does `^` or `~` beside a pin that has kept up.
  const floats = !isSingleVersion(spec) || newestNamed(pin, named.byPins) === newest
  if (newest && gt(newest, current) && !(floats && (satisfies(newest, spec) || satisfies(goal, spec)))) {
    return skip(pin, 'lower-pin', `It is below ${newest}, the newest host named, so it may be meant to stay behind.`)
  }
  const host = hosts.at(-1)
  if (!host || !gt(host, current)) return skipAsShared(pin, goal, context)
  if (await context.packages.isThirdParty(name, spec)) return skipAsThirdParty(pin)
  if ((await context.packages.availability(name, host)) === 'removed') {
    return skip(pin, 'removed', `dsh ${host} no longer has ${name}, so its pin stays.`)
  }
  // A supported range is never narrowed to a pin.
  return {
    declaration: pin,
    host,
    spec: isRange ? spec : movePin(spec, host),
    why: `It builds against dsh ${host} now.`,
  }
}

/** The version that a pin must be at in order to move. One that is shared moves if it is current for any of its users. */
function newestNamed({ uses }: Declaration, named: Map<string, string[]>): string | undefined {
  const newestOf = (folder: string): string | [] => named.get(folder)?.at(-1) ?? []
  const required = uses.flatMap(({ member }) => {
    const ofUsers = sortVersions(member.users.flatMap(({ path }) => newestOf(path))).slice(0, 1)
    return sortVersions(ofUsers.concat(newestOf(member.path))).slice(-1)
  })
  return sortVersions(required)[0]
}

/** The new host's packages need its copy of cordis as a peer, so a pin that excludes that copy would not install. */
async function updateVendoredPin(pin: Declaration, host: string, context: ProjectContext): Promise<SpecUpdate[]> {
  if (!isVendored(pin.name) || isUsedAs(pin, ...SUPPORTED_RANGES) || whyUneditable(pin)) return []
  const version = await context.packages.vendoredVersion(pin.name, host, context.declarations)
  if (!version || satisfies(version, pin.spec) || startsAbove(pin.spec, version)) return []
  return [{ declaration: pin, spec: movePin(pin.spec, version), why: `dsh ${host} comes with ${version}.` }]
}

/** Why moving these pins would leave the project unable to install. */
async function findObstacle(updates: PinUpdate[], context: ProjectContext): Promise<Obstacle | undefined> {
  const obstacle =
    (await unpublishedPackage(updates, context)) ??
    outdatedPatch(updates, context) ??
    (await npmPeerConflict(updates, context))
  if (!context.packages.outage) return obstacle
  return ['registry-down', 'The registry did not answer, so there is no telling whether a new pin would install.']
}

async function unpublishedPackage(updates: PinUpdate[], { packages }: ProjectContext): Promise<Obstacle | undefined> {
  for (const { declaration, host } of updates) {
    const availability = await packages.availability(declaration.name, host)
    const absent = availability === 'unreleased' ? `dsh ${host}` : `${declaration.name}@${host}`
    if (availability === 'published') continue
    return ['not-published', `${absent} is not on the registry yet, so the pin would not install.`]
  }
}

/** pnpm refuses to install when a patch matches no package. */
function outdatedPatch(updates: PinUpdate[], { pnpmSettings, rootManifest }: ProjectContext): Obstacle | undefined {
  const patches = [pnpmSettings, rootManifest.pnpm].flatMap((owner) => specsOf(valueAt(owner, 'patchedDependencies')))
  const patch = patches.find(([key]) =>
    updates.some(
      ({ declaration: { name }, host }) => key.startsWith(`${name}@`) && !satisfies(host, key.slice(name.length + 1)),
    ),
  )
  return patch && ['patched', `${patch[0]} is patched. Redo or drop the patch, then move the pins.`]
}

/** npm, unlike pnpm, refuses to install a package that stays behind when its peers move on. */
async function npmPeerConflict(updates: PinUpdate[], context: ProjectContext): Promise<Obstacle | undefined> {
  const { root, rootFiles, files, packages } = context
  const name = ['npm-shrinkwrap.json', 'package-lock.json'].find((one) => rootFiles.has(one))
  // One that is too large to read is reported when its turn comes.
  const lock = name && (await files.read(posix.join(root, name)).catch(ignoreBadInput))
  if (lock === undefined || (await readNpmrc(files, root))['legacy-peer-deps']) return undefined

  const needed = new Map<string, string>()
  for (const { declaration, host } of updates) {
    const peers = requiredPeers(await packages.manifest(declaration.name, host)).map(([name]) => name)
    for (const name of [declaration.name, ...peers].filter(isLockstepName)) needed.set(name, host)
  }
  for (const { declaration } of updates) if (isUsedAs(declaration, 'override')) needed.delete(declaration.name)
  const installed = valueAt(parseJson(lock), 'packages')
  for (const name of await stayingBehind(updates, context)) {
    const entry = valueAt(installed, `node_modules/${name}`)
    const peers = specsOf(valueAt(entry, 'peerDependencies')).filter(([, range]) => range !== '*')
    const peer = peers.find(([peer, range]) => needed.has(peer) && !satisfies(needed.get(peer) ?? '', range))
    if (!peer || valueAt(entry, 'link')) continue
    const message = `${name} needs ${peer.join('@')}, so npm would refuse a newer pin. Upgrade or drop that package first.`
    return ['peer-conflict', message]
  }
}

/** The project's direct dependencies that will not follow the pins: other people's, lower pins and removed peers. */
async function stayingBehind(updates: PinUpdate[], { members, packages }: ProjectContext): Promise<Set<string>> {
  const namesIn = (field: string): string[] =>
    members.flatMap(({ manifest }) => specsOf(manifest[field]).map(([name]) => name))
  const staying = new Set([...namesIn('dependencies'), ...namesIn('devDependencies')])
  for (const name of namesIn('peerDependencies')) {
    const follows = isLockstepName(name) && (await packages.manifest(name, updates[0]?.host ?? ''))
    if (!follows) staying.add(name)
  }
  return staying.difference(new Set(updates.map(({ declaration }) => declaration.name)))
}

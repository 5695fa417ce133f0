// `preflight`: what an upgrade of dsh would cost the user's profiles, and one answer.

import gt from 'semver/functions/gt.js'
import { HostComparer } from '../check/changes.ts'
import { type CheckOptions, createRuntimes } from '../check/runtimes.ts'
import { evaluateGate, gateResult } from '../plugin/gate.ts'
import { resolveHosts } from '../plugin/hosts.ts'
import { hostPackument } from '../registry/release.ts'
import { exactVersion, sortVersions } from '../registry/versions.ts'
import type { Finding, GateResult, Result } from '../report/schema.ts'
import { installHostCommand } from '../report/workarounds.ts'
import { lazyBrowser } from '../system/chrome.ts'
import { isBadInput, isExpected, messageOf } from '../system/errors.ts'
import { remembered } from '../system/values.ts'
import { currentHost, DESKTOP_PROFILE } from './current-host.ts'
import { type Profile, readExemptions } from './home.ts'
import type { Warn } from './installed.ts'
import { type Installed, installedPlugins, shadowingCopies } from './installed.ts'
import { findRemedy, type Remedy } from './remedy.ts'

/** With `--smoke`, it has the fields of a `check` result too. */
export interface PreflightResult extends GateResult, Partial<Remedy>, Partial<Omit<Result, keyof GateResult>> {
  profile: string
  /** The host that the profile runs on now. */
  from?: string
  /** The id of each row that it has in the profile. */
  rows: string[]
  disabled: boolean
  /** Not covered, but the profile's compatibility.json lets it run. */
  exempted: boolean
  /** It would be disabled, uses what the host has removed, or fails there. */
  lost: boolean
  /** Its code could not be compared with the host, or its smoke test could not tell. */
  unknown?: true
}

export interface Summary {
  dsh: string
  checked: number
  /** Those that would be disabled, and their rows. A row counts once, though it may go with two packages. */
  plugins: number
  rows: number
  lost: number
  unknown: number
  answer: 'upgrade' | 'upgrade-after-commands' | 'wait'
  /** In order, with the upgrade itself first. */
  commands: string[]
}

export interface PreflightReport {
  schema: 1
  results: PreflightResult[]
  summary: Summary[]
  /** The newest channel head on which nothing is lost. */
  newestSafe?: { dsh: string; channels: string[] }
  warnings: string[]
  /** The files that could not be read, so that plugins may be missing from the results. */
  damaged: string[]
}

export interface PreflightRequest extends Pick<CheckOptions, 'registry' | 'onProgress'> {
  profiles: Profile[]
  /** Versions or dist-tags. */
  hosts: string[]
  from?: string
  smoke?: boolean
}

/** One plugin of one profile. */
export interface Entry {
  plugin: Installed
  profile: Profile
  from: string | undefined
  /** The hosts that the profile's compatibility.json allows it on. */
  allowedOn: unknown[]
}

export async function preflight(request: PreflightRequest): Promise<PreflightReport> {
  await using browser = lazyBrowser()
  const comparer = new HostComparer(createRuntimes(request), browser.open)
  const { registry } = comparer.runtimes
  const hosts = await resolveHosts(request.hosts, registry)
  const [warnings, damaged] = [new Set<string>(), new Set<string>()]
  const entries = await readProfiles({ ...request, registry }, hosts, warnings, damaged)

  const judged = new Map<Entry, PreflightResult[]>()
  for (const entry of entries) {
    const results: PreflightResult[] = []
    for (const host of hosts) results.push(await judge(entry, host, comparer, (message) => warnings.add(message)))
    judged.set(entry, results)
  }
  if (request.smoke)
    await (await import('./smoke.ts')).smokeTest(judged, hosts, request, (message) => warnings.add(message))
  for (const [entry, results] of judged) {
    for (const result of results.filter(({ lost }) => lost)) {
      const remedy = await findRemedy(entry, result, comparer)
      // A finding's usual fix is for the plugin's author.
      Object.assign(result, remedy, {
        findings: result.findings.map((finding) => ({ ...finding, fix: remedy.remedy })),
      })
    }
  }
  const results = [
    ...Map.groupBy([...judged.values()].flat(), ({ profile, dsh }) => `${profile} ${dsh}`).values(),
  ].flat()
  return {
    schema: 1,
    results,
    summary: hosts.map((host) => summarize(judged, host, damaged.size > 0)),
    newestSafe: damaged.size > 0 ? undefined : await newestSafeHead(judged, comparer),
    warnings: [...warnings, ...damaged],
    damaged: [...damaged],
  }
}

async function readProfiles(
  { profiles, registry, from: typed }: PreflightRequest,
  hosts: string[],
  warnings: Set<string>,
  damaged: Set<string>,
): Promise<Entry[]> {
  const [given] = typed ? await resolveHosts([typed], registry) : []
  const current = new Map<boolean, Promise<string | undefined>>()
  const entries: Entry[] = []
  for (const profile of profiles) {
    const [warn, noteDamage] = [warnings, damaged].map(
      (into) => (message: string) => void into.add(`Profile ${profile.name}: ${message}`),
    ) as [Warn, Warn]
    const isDesktop = profile.name === DESKTOP_PROFILE
    try {
      const plugins = installedPlugins(profile, warn, noteDamage)
      const exemptions = readExemptions(profile, warn)
      warnOfShadows(profile, plugins, hosts, warn)
      const from =
        given ?? (plugins.length > 0 ? await remembered(current, isDesktop, () => currentHost(isDesktop)) : undefined)
      entries.push(
        ...plugins.map((plugin) => ({
          plugin,
          profile,
          from,
          allowedOn: exemptions.get(`${plugin.name}@${plugin.version}`) ?? [],
        })),
      )
    } catch (error) {
      if (!isBadInput(error)) throw error
      noteDamage(messageOf(error))
    }
  }
  return entries
}

function gated({ plugin, profile, from, allowedOn }: Entry, host: string): PreflightResult {
  const { findings, ...result } = gateResult(plugin, host)
  const { covered, enforced, invalid } = result.gate
  const exempted = !covered && !invalid && allowedOn.includes(host)
  const disabled = enforced && !covered && !exempted
  const rows = plugin.rows.map(({ id, name }) => id ?? name)
  return {
    ...result,
    findings: disabled ? findings : [],
    profile: profile.name,
    from,
    rows,
    disabled,
    exempted,
    lost: disabled,
  }
}

async function judge(entry: Entry, host: string, comparer: HostComparer, warn: Warn): Promise<PreflightResult> {
  const result = gated(entry, host)
  if (entry.from === host) return result
  try {
    const { findings, notChecked, isPartial } = await comparer.changesFor(entry.plugin, host, entry.from)
    const all: Finding[] = [...result.findings, ...findings]
    return { ...result, findings: all, notChecked, lost: all.length > 0, unknown: isPartial || undefined }
  } catch (error) {
    if (!isExpected(error)) throw error
    warn(`No plugin's code was compared with dsh ${host}. ${messageOf(error)}`)
    return { ...result, unknown: true }
  }
}

function warnOfShadows(profile: Profile, plugins: Installed[], hosts: string[], warn: Warn): void {
  const stale = shadowingCopies(profile, plugins).filter((copy) =>
    hosts.some((host) => !evaluateGate(copy, host).covered),
  )
  if (stale.length === 0) return
  const names = stale.map(({ name, version }) => `${name}@${version}`).join(', ')
  warn(
    `It holds its own ${names}. Such a copy shadows the host's, and can get a built-in row disabled. Update or remove the plugin that depends on it.`,
  )
}

function summarize(judged: Map<Entry, PreflightResult[]>, dsh: string, isDamaged: boolean): Summary {
  const pairs = [...judged].flatMap(([{ plugin }, all]) =>
    all.filter((one) => one.dsh === dsh).map((result) => ({ plugin, result })),
  )
  const results = pairs.map(({ result }) => result)
  const disabled = pairs.filter(({ result }) => result.disabled)
  const lost = results.filter((one) => one.lost)
  const unknown = results.filter((one) => one.unknown && !one.lost).length
  const isSafe = !isDamaged && unknown === 0 && lost.every((one) => one.isMended)
  const isOnlyDesktop = results.length > 0 && results.every(({ profile }) => profile === DESKTOP_PROFILE)
  const commands = [isOnlyDesktop ? undefined : installHostCommand(dsh), ...lost.map(({ command }) => command)]
  return {
    dsh,
    checked: results.length,
    plugins: disabled.length,
    rows: new Set(disabled.flatMap(({ plugin }) => plugin.rows)).size,
    lost: lost.length,
    unknown,
    answer: !isSafe ? 'wait' : lost.length > 0 ? 'upgrade-after-commands' : 'upgrade',
    commands: isSafe ? [...new Set(commands.filter((command) => command !== undefined))] : [],
  }
}

/** The gate rules most heads out, and costs nothing. Only the others are installed and compared. */
async function newestSafeHead(
  judged: Map<Entry, PreflightResult[]>,
  comparer: HostComparer,
): Promise<PreflightReport['newestSafe']> {
  const tags = Object.entries(
    (await hostPackument(comparer.runtimes.registry).catch(() => undefined))?.['dist-tags'] ?? {},
  )
  const entries = [...judged.keys()]
  async function isSafe(dsh: string): Promise<boolean> {
    if (entries.some((entry) => (entry.from && gt(entry.from, dsh)) || gated(entry, dsh).lost)) return false
    for (const [entry, results] of judged) {
      const { lost, unknown } = results.find((one) => one.dsh === dsh) ?? (await judge(entry, dsh, comparer, () => {}))
      if (lost || unknown) return false
    }
    return true
  }
  for (const dsh of sortVersions(tags.flatMap(([, version]) => exactVersion(version) ?? [])).reverse()) {
    if (await isSafe(dsh)) return { dsh, channels: tags.filter(([, version]) => version === dsh).map(([tag]) => tag) }
  }
  return undefined
}

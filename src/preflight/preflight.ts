import { evaluateGate, gateResult } from '../plugin/gate.ts'
import { resolveHosts } from '../plugin/hosts.ts'
import type { Registry } from '../registry/registry.ts'
import type { GateResult, Result } from '../report/schema.ts'
import { type Profile, readExemptions } from './home.ts'
import { type Installed, installedPlugins, shadowingCopies } from './installed.ts'
import { findRemedy, type Remedy } from './remedy.ts'

/** With `--smoke`, it has the fields of a `check` result too. */
export interface PreflightResult extends GateResult, Partial<Remedy>, Partial<Omit<Result, keyof GateResult>> {
  profile: string
  /** The id of each row that it has in the profile. */
  rows: string[]
  disabled: boolean
  /** Not covered, but the profile's compatibility.json lets it run. */
  exempted: boolean
}

export interface PreflightReport {
  schema: 1
  results: PreflightResult[]
  /** For each host, what would be lost. A row counts once, though it may go with two packages. */
  summary: { dsh: string; checked: number; plugins: number; rows: number }[]
  warnings: string[]
}

export interface PreflightRequest {
  profiles: Profile[]
  /** Versions or dist-tags. */
  hosts: string[]
  registry: Registry
  smoke?: boolean
  onProgress?: (message: string) => void
}

interface Judged {
  plugin: Installed
  result: PreflightResult
}

export async function preflight(request: PreflightRequest): Promise<PreflightReport> {
  const { registry, onProgress } = request
  const hosts = await resolveHosts(request.hosts, registry)
  const warnings: string[] = []
  const judged: Judged[] = []
  for (const profile of request.profiles) {
    const warn = (message: string): void => void warnings.push(`Profile ${profile.name}: ${message}`)
    const plugins = installedPlugins(profile, warn)
    const exemptions = readExemptions(profile, warn)
    warnOfShadows(profile, plugins, hosts, warn)
    const pairs = hosts.flatMap((host) => plugins.map((plugin) => judge(plugin, profile, host, exemptions, registry)))
    const own = await Promise.all(pairs)
    if (request.smoke) {
      const { smokeLoad } = await import('./smoke.ts')
      const loaded = await smokeLoad(profile, plugins, hosts, { registry, onProgress }, warn)
      for (const one of own) one.result = withSmoke(one.result, loaded.get(one.plugin))
    }
    judged.push(...own)
  }
  return {
    schema: 1,
    results: judged.map(({ result }) => result),
    summary: hosts.map((host) => summarize(judged, host)),
    warnings,
  }
}

async function judge(
  plugin: Installed,
  profile: Profile,
  host: string,
  exemptions: Map<string, unknown[]>,
  registry: Registry,
): Promise<Judged> {
  const { findings, ...gated } = gateResult(plugin, host)
  const { covered, enforced, invalid } = gated.gate
  const exempted = !covered && !invalid && Boolean(exemptions.get(`${plugin.name}@${plugin.version}`)?.includes(host))
  const disabled = enforced && !covered && !exempted
  const remedy = disabled ? await findRemedy(plugin, profile.name, host, registry) : undefined
  const result = {
    ...gated,
    // A finding's usual fix is for the plugin's author.
    findings: remedy ? findings.map((finding) => ({ ...finding, fix: remedy.remedy })) : [],
    profile: profile.name,
    rows: plugin.rows.map(({ id, name }) => id ?? name),
    disabled,
    exempted,
    ...remedy,
  }
  return { plugin, result }
}

function withSmoke(result: PreflightResult, loaded: Result[] = []): PreflightResult {
  const smoke = loaded.find(({ dsh }) => dsh === result.dsh)
  if (!smoke) return result
  const findings = [...result.findings, ...smoke.findings.filter(({ code }) => code !== 'not-covered')]
  // The command that reproduces it names a temporary file.
  const merged = { ...smoke, ...result, findings, reproduce: undefined }
  if (smoke.verdict !== 'broken' || !result.disabled || result.coveredBy) return merged
  const remedy = `It fails on dsh ${result.dsh} even when it is let in, so an exemption will not help. Stay on your host, or remove the plugin.`
  return { ...merged, remedy, command: undefined }
}

function warnOfShadows(profile: Profile, plugins: Installed[], hosts: string[], warn: (message: string) => void): void {
  const stale = shadowingCopies(profile, plugins).filter((copy) =>
    hosts.some((host) => !evaluateGate(copy, host).covered),
  )
  if (stale.length === 0) return
  const names = stale.map(({ name, version }) => `${name}@${version}`).join(', ')
  warn(
    `It holds its own ${names}. Such a copy shadows the host's, and can get a built-in row disabled. Update or remove the plugin that depends on it.`,
  )
}

function summarize(judged: Judged[], dsh: string): PreflightReport['summary'][number] {
  const checked = judged.filter(({ result }) => result.dsh === dsh)
  const lost = checked.filter(({ result }) => result.disabled)
  return {
    dsh,
    checked: checked.length,
    plugins: lost.length,
    rows: new Set(lost.flatMap(({ plugin }) => plugin.rows)).size,
  }
}

// Commands for a plugin's users to paste. Names come from strangers, so only ones that no shell treats specially get in.
import { HOST_PACKAGE } from '../registry/versions.ts'
import type { Standing } from './standing.ts'
import type { HostStatus, PluginStatus } from './status.ts'

const PLAIN_SPEC = /^(@\w[\w.-]*\/)?\w[\w.-]*@\d[\w.+-]*$/
const PLAIN_VERSION = /^\d[\w.+-]*$/

function allowVersion({ name, published }: PluginStatus, dsh: string, host: HostStatus): string | undefined {
  const tested = [host.installable, host.pullRequest].flatMap((copy) => copy?.result ?? [])
  // Admitting it would only trade a missing plugin for a failing one.
  if (tested.find(({ verdict }) => verdict !== 'inconclusive')?.verdict === 'broken') return undefined
  const version = published ?? tested[0]?.version ?? ''
  return allowVersionCommand('web', `${name}@${version}`, dsh)
}

function returnToLastGoodHost({ installable }: HostStatus): string | undefined {
  const baseline = installable.result?.baseline
  if (baseline?.outcome !== 'regression' || !PLAIN_VERSION.test(baseline.dsh)) return undefined
  return `npm install -g ${HOST_PACKAGE}@${baseline.dsh}`
}

/** What gets a user going again while the copy that they have is disabled or broken. */
export function workaroundCommand(plugin: PluginStatus, dsh: string, standing: Standing): string | undefined {
  const host = plugin.hosts[dsh]
  if (host && standing === 'disabled') return allowVersion(plugin, dsh, host)
  return host && standing === 'broken' ? returnToLastGoodHost(host) : undefined
}

function pluginCommand(profile: string, verb: string, spec: string, ...rest: string[]): string | undefined {
  if (!PLAIN_SPEC.test(spec) || /["$`\\!%\p{Cc}]/u.test(profile)) return undefined
  return ['dsh plugin --profile', /^[\w.-]+$/.test(profile) ? profile : `"${profile}"`, verb, spec, ...rest].join(' ')
}

/** `spec` is `name@version`. */
export function addCommand(profile: string, spec: string): string | undefined {
  return pluginCommand(profile, 'add', spec)
}

export function allowVersionCommand(profile: string, spec: string, dsh: string): string | undefined {
  // The host grants no exemption to a name with capitals.
  if (/[A-Z].*@\d/.test(spec)) return undefined
  return pluginCommand(profile, 'allow-version', spec, '--dsh-version', dsh, '--accept-risk')
}

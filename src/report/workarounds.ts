// Commands for a plugin's users to paste. Names come from strangers, so only ones that no shell treats specially get in.
import { HOST_PACKAGE } from '../registry/versions.ts'

const PLAIN_SPEC = /^(@\w[\w.-]*\/)?\w[\w.-]*@\d[\w.+-]*$/
const PLAIN_VERSION = /^\d[\w.+-]*$/
const PLAIN_GIT_SPEC = /^github:\w[\w-]*\/[\w.-]+#[\da-f]{40}$/

export function installHostCommand(dsh: string): string | undefined {
  return PLAIN_VERSION.test(dsh) ? `npm install -g ${HOST_PACKAGE}@${dsh}` : undefined
}

export function addFromGitHubCommand(repository: string, commit: string): string | undefined {
  const spec = `github:${repository}#${commit}`
  return PLAIN_GIT_SPEC.test(spec) ? `dsh plugin --profile web add "${spec}"` : undefined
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

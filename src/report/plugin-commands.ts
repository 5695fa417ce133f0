// The host's commands, for a user to paste. Names come from strangers, so only text that no shell treats specially gets in.
const PLAIN_SPEC = /^(@\w[\w.-]*\/)?\w[\w.-]*@\d[\w.+-]*$/

function pluginCommand(profile: string, verb: string, spec: string, ...rest: string[]): string | undefined {
  if (!PLAIN_SPEC.test(spec) || /["$`\\!%\p{Cc}]/u.test(profile)) return undefined
  return ['dsh plugin --profile', /^[\w.-]+$/.test(profile) ? profile : `"${profile}"`, verb, spec, ...rest].join(' ')
}

/** `spec` is `name@version`. */
export function addCommand(profile: string, spec: string): string | undefined {
  return pluginCommand(profile, 'add', spec)
}

export function allowVersionCommand(profile: string, spec: string, dsh: string): string | undefined {
  return pluginCommand(profile, 'allow-version', spec, '--dsh-version', dsh, '--accept-risk')
}

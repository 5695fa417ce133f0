import compare from 'semver/functions/compare.js'
import valid from 'semver/functions/valid.js'

export const HOST_PACKAGE = '@deepseek-ai/dsh'
export const HOST_SCOPE = '@deepseek-ai/'

/** Names that the gate compares with the host's version. Third parties use the prefix too. */
export function isLockstepName(name: string): boolean {
  return name === HOST_PACKAGE || name.startsWith(`${HOST_PACKAGE}-`)
}

/** The version that `0.2.0-rc.1`, `v0.2.0-rc.1` or the git tag `dsh-v0.2.0-rc.1` names. */
export function exactVersion(typed: string): string | undefined {
  return valid(typed.replace(/^dsh-v/, '')) ?? undefined
}

/** Oldest first, without repeats. */
export function sortVersions(versions: Iterable<string>): string[] {
  return [...new Set(versions)].sort(compare)
}

/** The whole versions written in a range. The `-0` of an upper bound is not a release. */
export function versionsIn(range: string): string[] {
  const written = range.match(/(?<![\w.-])v?\d+\.\d+\.\d+(-[\w.-]+)?/g) ?? []
  return written.map(exactVersion).filter((version): version is string => !!version && !version.endsWith('-0'))
}

/** The versions written in a spec, oldest first. `<0.2.0` names one only to exclude it. */
export function versionsNamedBy(spec: string): string[] {
  return sortVersions(versionsIn(spec.replace(/<(?!=)\s*[^\s|]+/g, '')))
}

/** The page's build has these compiled in, so a host that does not install one still has it. */
export function isPageModule(name: string): boolean {
  return /\/dsh-client-(ui-primitives|ui-slots|web|store)$/.test(name)
}

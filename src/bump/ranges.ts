// Range text in, range text out, in the author's own style.

import major from 'semver/functions/major.js'
import minor from 'semver/functions/minor.js'
import satisfies from 'semver/functions/satisfies.js'
import subset from 'semver/ranges/subset.js'
import { admits, floorOf, startsAbove } from '../plugin/gate.ts'
import { sortVersions } from '../registry/versions.ts'
import { placeFor } from './edit/splice.ts'
import type { Strategy } from './model.ts'

/** One whole version after an operator: `0.2.1-rc.2`, `^0.2.1-rc.2`, `>= v0.2.1`. */
const WHOLE_VERSION = /^((?:\^|~>?|>=|=)?\s*v?)\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$/
/** A line: `0.1.x`, `~0.1`, `4.*`. */
const WILDCARD = /^([\^~=]?\s*v?)\d+(\.\d+)?((?:\.[x*]){0,2})$/i
const UPPER_BOUND = /(<=?\s*|\s-\s+)[^\s<>=]+/
const LOWER_BOUND = />=?(\s*)[^\s<>=]+/

/** A range as its alternatives, each with the `||` and the spacing before it. */
type Terms = { gap: string; text: string }[]

/** The range made to admit each host that is not below its floor, and none of `broken` that it did not admit before. */
export function bumpRange(range: string, hosts: string[], strategy: Strategy, broken: string[] = []): string {
  const wanted = sortVersions(hosts).filter((host) => !startsAbove(range, host))
  const missing = wanted.filter((host) => !admits(range, host))
  const newest = missing.at(-1)
  if (!newest) return range
  const declared = split(range)
  const avoided = broken.filter((host) => !admits(range, host))
  const widened = missing.reduce((terms, host) => withHost(terms, host, avoided), declared)
  // Replacing for a late release on an older line would be a downgrade.
  const replaces = strategy === 'replace' && !declared.some(({ text }) => startsAbove(text, newest))
  return range.replace(range.trim(), () => join(replaces ? onlyFor(widened, wanted, declared) : widened))
}

/** A development spec that installs `version`. Unlike the gate, npm admits a prerelease only where it is named. */
export function movePin(spec: string, version: string): string {
  const operator = WHOLE_VERSION.exec(spec.trim())?.[1]
  return operator === undefined ? makeInstallable(spec, version) : operator + version
}

function makeInstallable(range: string, version: string): string {
  if (satisfies(version, range)) return range
  const terms = split(range)
  const copy = termLike(highestOf(terms)?.text ?? '', version)
  return join(inserted(terms, satisfies(version, copy) ? copy : version, version))
}

/** For a range that admits the host at the gate only: with one more term for npm, which admits no more at the gate. */
export function withTermForNpm(range: string, host: string): string {
  const terms = split(range)
  const model = highestOf(terms)?.text ?? ''
  // A caret also admits the later prereleases of the same version.
  const styled = /^[\^~]/.test(model) && isSingleVersion(model) ? termLike(model, host) : `^${host}`
  const term = subset(styled, range, { includePrerelease: true }) ? styled : host
  return range.replace(range.trim(), () => join(inserted(terms, term, host)))
}

export function isSingleVersion(spec: string): boolean {
  return WHOLE_VERSION.test(spec.trim())
}

function split(range: string): Terms {
  const parts = range.trim().split(/(\s*\|\|\s*)/)
  return parts.flatMap((text, index) =>
    index % 2 === 0 ? [{ gap: parts[index - 1] ?? parts[1] ?? ' || ', text }] : [],
  )
}

function join(terms: Terms): string {
  return terms.map(({ gap, text }, index) => (index === 0 ? text : gap + text)).join('')
}

function highestOf(terms: Terms): Terms[number] | undefined {
  const floors = terms.map(({ text }) => floorOf(text))
  return terms[floors.lastIndexOf(sortVersions(floors.filter((floor) => floor !== undefined)).at(-1) ?? '')]
}

function withHost(terms: Terms, host: string, avoided: string[]): Terms {
  const before = join(terms)
  if (admits(before, host)) return terms
  const highest = highestOf(terms)
  const styled =
    highest && UPPER_BOUND.test(highest.text) && !startsAbove(highest.text, host)
      ? terms.map((term) => (term === highest ? { ...term, text: stretched(term.text, host) } : term))
      : inserted(terms, termLike(highest?.text ?? '', host), host)
  const after = join(styled)
  const isSafe =
    admits(after, host) &&
    !avoided.some((version) => admits(after, version)) &&
    !startsAbove(before, floorOf(after) ?? host)
  return isSafe ? styled : inserted(terms, host, host)
}

function termLike(model: string, host: string): string {
  const operator = WHOLE_VERSION.exec(model)?.[1]
  if (operator !== undefined) return operator.startsWith('>') ? host : operator + host
  const [, prefix, hasMinor, wildcards] = WILDCARD.exec(model) ?? []
  return prefix === undefined ? host : `${prefix}${major(host)}${hasMinor ? `.${minor(host)}` : ''}${wildcards}`
}

/** An inclusive bound moves to the host. An exclusive one moves to the next line, whose prereleases `-0` keeps out. */
function stretched(term: string, host: string): string {
  const nextLine = major(host) === 0 ? `0.${minor(host) + 1}.0-0` : `${major(host) + 1}.0.0-0`
  return term.replace(UPPER_BOUND, (_, operator: string) => operator + (operator.trim() === '<' ? nextLine : host))
}

function inserted(terms: Terms, text: string, host: string): Terms {
  const floors = terms.map((term) => floorOf(term.text))
  return terms.toSpliced(placeFor(floors, host), 0, { gap: terms.at(-1)?.gap ?? '', text })
}

/** Drops the terms that serve none of the hosts, and starts a stretched term at the first host that it serves. */
function onlyFor(terms: Terms, hosts: string[], declared: Terms): Terms {
  const untouched = new Set(declared)
  return terms.flatMap((term) => {
    const first = hosts.find((host) => admits(term.text, host))
    if (!first) return []
    return [untouched.has(term) || !UPPER_BOUND.test(term.text) ? term : { ...term, text: raised(term.text, first) }]
  })
}

function raised(term: string, floor: string): string {
  if (LOWER_BOUND.test(term)) return term.replace(LOWER_BOUND, (_, space: string) => `>=${space}${floor}`)
  return term.startsWith('<') ? `>=${floor} ${term}` : term.replace(/^\S+\s+-\s+/, `>=${floor} <=`)
}

// Tells, from a small value that can be stored, whether a repository's pins lag behind a host. It needs no registry.
import gt from 'semver/functions/gt.js'
import satisfies from 'semver/functions/satisfies.js'
import { namesHostRelease } from '../plugin/gate.ts'
import type { Repository } from '../plugin/repository.ts'
import { isLockstepName, sortVersions, versionsNamedBy } from '../registry/versions.ts'
import { fileNamesIn, hasLockfile } from './install-files.ts'
import { findProjects, isUsedAs, PINS, usersOf, whyUneditable } from './project.ts'
import { isSingleVersion } from './ranges.ts'

/**
 * Each plugin's path, to its newest pin on the host. A `^` or `~` pin counts as exact where a lockfile holds it there.
 * Plugins without such a pin are left out, and all are with `dev-pins: false`.
 */
export async function pinnedHosts({ plugins, settings, files }: Repository): Promise<Record<string, string>> {
  const pinned = new Map<string, string>()
  for (const { root, declarations } of settings['dev-pins'] ? findProjects(plugins) : []) {
    const all = declarations.filter((one) => isUsedAs(one, ...PINS) && isLockstepName(one.name) && !whyUneditable(one))
    const single = all.filter(({ spec }) => isSingleVersion(spec) && !spec.includes('>'))
    // A third party's package may have the host's prefix, and numbers of its own.
    const likely = single.filter(({ spec }) => namesHostRelease(spec))
    const pins = Map.groupBy(likely.length > 0 ? likely : single, ({ spec }) => versionsNamedBy(spec)[0] ?? '0.0.0')
    const isLocked = pins.size > 0 && hasLockfile(await fileNamesIn(files, root))
    for (const version of sortVersions(pins.keys())) {
      for (const pin of pins.get(version) ?? [])
        for (const { path } of usersOf(pin)) pinned.set(path, isLocked ? version : pin.spec)
    }
  }
  return Object.fromEntries(pinned)
}

/** Whether a value of `pinnedHosts` keeps its plugin on a host before this one. The plan then says if the pins may move. */
export function pinLags(pin: string | undefined, host: string): boolean {
  return pin !== undefined && gt(host, versionsNamedBy(pin)[0] ?? host) && !satisfies(host, pin)
}

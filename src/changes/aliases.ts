// The paths that an import by an alias may name: `imports` in package.json, and `paths` in the compiler's settings.
import { posix } from 'node:path'
import { parse } from 'jsonc-parser'
import type { Files } from '../plugin/files.ts'
import { exportTarget, type Manifest } from '../registry/manifest.ts'
import { HOST_SCOPE } from '../registry/versions.ts'
import { isRecord, valueAt } from '../system/values.ts'

const COMPILER_SETTINGS = /^(src\/([^/]+\/)?)?[jt]sconfig[\w.-]*\.json$/

export type Aliases = (spec: string) => string[]

/** Which settings a build uses is for its bundler to say, so all of them count. Paths are from the plugin's folder. */
export async function readAliases(manifest: Manifest, paths: string[], read: Files['read']): Promise<Aliases> {
  const entriesOf = (table: unknown): [string, unknown][] => (isRecord(table) ? Object.entries(table) : [])
  const rules = entriesOf(valueAt(manifest, 'imports')).map(([alias, value]) => ({
    alias,
    base: '.',
    targets: [exportTarget(value, ['node', 'import'])] as unknown[],
  }))
  for (const path of paths.filter((one) => COMPILER_SETTINGS.test(one))) {
    // Settings that cannot be read are for the compiler to refuse.
    const settings: unknown = await read(path)
      .then((text = '') => parse(text))
      .catch(() => undefined)
    const options = valueAt(settings, 'compilerOptions')
    const base = posix.join(posix.dirname(path), String(valueAt(options, 'baseUrl') ?? '.'))
    for (const [alias, value] of entriesOf(valueAt(options, 'paths')))
      rules.push({ alias, base, targets: [value].flat() })
  }
  // Plugins point the host's names at declarations, which only the compiler reads.
  return (spec) =>
    (spec.startsWith(HOST_SCOPE) ? [] : rules).flatMap(({ alias, base, targets }) => {
      const [start = '', end] = alias.split('*')
      const fits = end === undefined ? spec === start : spec.startsWith(start) && spec.endsWith(end)
      const middle = spec.slice(start.length, spec.length - (end?.length ?? 0))
      return targets
        .filter((target): target is string => fits && typeof target === 'string')
        .map((target) => posix.join(base, target.split('*').join(middle)))
    })
}

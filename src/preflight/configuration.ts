// The user's own configuration of a plugin, without which it may not start.
import { readFileSync } from 'node:fs'
import { type ScalarTag, stringify } from 'yaml'
import { isRecord } from '../plugin/manifest.ts'
import { parseYaml } from '../plugin/yaml.ts'
import { type Profile, userPatchFiles } from './home.ts'
import type { Installed } from './installed.ts'

class Expression {
  readonly source: string
  constructor(source: string) {
    this.source = source
  }
}

/** Carries a `!!js` expression through unevaluated. */
const JS_TAG: ScalarTag = {
  tag: 'tag:yaml.org,2002:js',
  resolve: (source) => new Expression(source),
  identify: (value) => value instanceof Expression,
  stringify: ({ value }) => JSON.stringify((value as Expression).source),
}

/**
 * A patch file of what the user changes in these bundles' rows, or undefined when that is nothing.
 * Rows that the user inserts are left out, since their packages are not in the throwaway profile.
 */
export function configurationOf(bundles: Installed[], profile: Profile): string | undefined {
  const ids = new Set(bundles.flatMap(({ plan }) => plan.rows.map(({ id }) => id)))
  const patches = userPatchFiles(profile)
    .flatMap((file) => [parseYaml(readFileSync(file, 'utf8'), file, [JS_TAG]).value].flat().filter(isRecord))
    .filter(({ id, insert }) => !insert && ids.has(String(id)))
  return patches.length > 0 ? stringify(patches, { customTags: [JS_TAG] }) : undefined
}

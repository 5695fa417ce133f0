import { dshHome, findProfiles } from '../../preflight/home.ts'
import { preflight } from '../../preflight/preflight.ts'
import { renderPreflight } from '../../preflight/terminal.ts'
import { loadNpmConfig } from '../../registry/npm-config.ts'
import { openRegistry } from '../../registry/registry.ts'
import { EXIT } from '../exit-codes.ts'
import { showProgress } from '../progress.ts'

interface Options {
  dsh: string[]
  from?: string
  profile?: string
  smoke?: boolean
  json?: boolean
}

export async function run({ dsh, from, profile, smoke, json }: Options): Promise<number> {
  const profiles = findProfiles(dshHome(), profile)
  const registry = openRegistry(loadNpmConfig())
  const report = await preflight({ profiles, hosts: dsh, from, registry, smoke, onProgress: showProgress })
  console.log(json ? JSON.stringify(report, null, 2) : renderPreflight(report))
  if (report.results.some(({ lost }) => lost)) return EXIT.failing
  if (report.damaged.length > 0) return EXIT.badInput
  return report.results.some(({ unknown }) => unknown) ? EXIT.inconclusive : EXIT.fine
}

import { check } from '../../check/check.ts'
import { loadSubjects } from '../../plugin/subjects.ts'
import { loadNpmConfig } from '../../registry/npm-config.ts'
import { openRegistry } from '../../registry/registry.ts'
import { renderResult } from '../../render/terminal.ts'
import { EXIT } from '../exit-codes.ts'
import { showProgress } from '../progress.ts'

export async function run(
  plugin: string,
  options: { dsh: string[]; scripts?: boolean; json?: boolean },
): Promise<number> {
  const registry = openRegistry(loadNpmConfig('.'))
  const requests = (await loadSubjects(plugin, registry)).map((subject) => ({ subject, hosts: options.dsh }))
  const report = await check(requests, { registry, scripts: options.scripts, onProgress: showProgress })
  console.log(options.json ? JSON.stringify(report, null, 2) : report.results.map(renderResult).join('\n\n'))
  const verdicts = new Set(report.results.map(({ verdict }) => verdict))
  if (verdicts.has('broken') || verdicts.has('needs-bump')) return EXIT.failing
  return verdicts.has('inconclusive') ? EXIT.inconclusive : EXIT.fine
}

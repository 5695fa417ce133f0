import { gateResult } from '../../plugin/gate.ts'
import { resolveHosts } from '../../plugin/hosts.ts'
import { loadSubjects, pathOf } from '../../plugin/subjects.ts'
import { loadNpmConfig } from '../../registry/npm-config.ts'
import { openRegistry } from '../../registry/registry.ts'
import { renderGateResult } from '../../render/terminal.ts'
import { EXIT } from '../exit-codes.ts'

export async function run(plugin: string, options: { dsh: string[]; json?: boolean }): Promise<number> {
  const registry = openRegistry(loadNpmConfig('.'))
  const perSubject = (await loadSubjects(plugin, registry)).map(async (subject) => {
    const hosts = await resolveHosts(options.dsh, registry, subject.published)
    return hosts.map((host) => gateResult(subject, host, pathOf(subject)))
  })
  const results = (await Promise.all(perSubject)).flat()
  console.log(options.json ? JSON.stringify({ schema: 1, results }, null, 2) : results.map(renderGateResult).join('\n'))
  return results.every(({ gate }) => gate.covered) ? EXIT.fine : EXIT.failing
}

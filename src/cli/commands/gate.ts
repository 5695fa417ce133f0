import { loadSubjects, pathOf } from '../../plugin/subjects.ts'
import { resolveHosts } from '../../releases/hosts.ts'
import { loadNpmConfig } from '../../releases/npm-config.ts'
import { openRegistry } from '../../releases/registry.ts'
import { gateResult } from '../../report/findings.ts'
import { renderGateResult } from '../../report/terminal.ts'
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

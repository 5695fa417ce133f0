import { HostComparer } from '../../check/changes.ts'
import { createRuntimes } from '../../check/runtimes.ts'
import { resolveHosts } from '../../plugin/hosts.ts'
import { loadSubjects } from '../../plugin/subjects.ts'
import { loadNpmConfig } from '../../registry/npm-config.ts'
import { openRegistry } from '../../registry/registry.ts'
import { renderAllChanges, renderChanges } from '../../render/terminal.ts'
import { lazyBrowser } from '../../system/chrome.ts'
import { InputError } from '../../system/errors.ts'
import { EXIT } from '../exit-codes.ts'
import { showProgress } from '../progress.ts'

interface Options {
  dsh: string[]
  from?: string
  all?: boolean
  json?: boolean
}

export async function run(plugin: string, options: Options): Promise<number> {
  await using browser = lazyBrowser()
  const comparer = new HostComparer(
    createRuntimes({ registry: openRegistry(loadNpmConfig('.')), onProgress: showProgress }),
    browser.open,
  )
  const { registry } = comparer.runtimes
  const [from] = options.from ? await resolveHosts([options.from], registry) : []
  const print = (report: object, text: () => string): void =>
    console.log(options.json ? JSON.stringify({ schema: 1, ...report }, null, 2) : text())

  if (options.all) {
    const [dsh, second] = await resolveHosts(options.dsh, registry)
    if (!from || !dsh || second)
      throw new InputError('--all compares two hosts. Name one with --from and one with --dsh.')
    const all = { from, dsh, ...(await comparer.allChanges(from, dsh)) }
    print(all, () => renderAllChanges(all))
    return all.notChecked.length > 0 ? EXIT.inconclusive : EXIT.fine
  }

  const results = []
  for (const subject of await loadSubjects(plugin, registry)) {
    for (const dsh of await resolveHosts(options.dsh, registry, subject.published)) {
      results.push(await comparer.changesFor(subject, dsh, from))
    }
  }
  const text = results.map(renderChanges).join('\n\n')
  print({ results }, () => text)
  if (results.some(({ findings }) => findings.length > 0)) return EXIT.failing
  return results.some(({ isPartial }) => isPartial) ? EXIT.inconclusive : EXIT.fine
}

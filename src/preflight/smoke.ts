// `--smoke`: checks a packed copy of each installed bundle, and then all of them together. Nothing runs in a profile.
// A user's configuration and credentials never get into a run, so a plugin that needs them is not blamed.
import { basename } from 'node:path'
import { readUses } from '../check/candidate.ts'
import { check } from '../check/check.ts'
import { type Packed, packFolder } from '../check/pack/pack.ts'
import type { CheckOptions } from '../check/runtimes.ts'
import { type Clash, findClashes } from '../check/together.ts'
import type { Subject } from '../plugin/subjects.ts'
import type { Manifest } from '../registry/manifest.ts'
import { finding } from '../report/findings.ts'
import type { Result } from '../report/schema.ts'
import { scratchFolder } from '../system/cleanup.ts'
import { isExpected, messageOf } from '../system/errors.ts'
import { valueAt } from '../system/values.ts'
import type { Installed, Warn } from './installed.ts'
import type { Entry, PreflightResult } from './preflight.ts'

/** Failures that no configuration would mend. */
const REGARDLESS =
  /^(missing-(export|file|package|browser-module)|render-not-blocks|slot-refused|shadowed-host|not-a-bundle|bad-patch)$/
const READS_THE_USERS =
  /process\.env|\bcredentials\b|\bhomedir\b|\bENOENT\b|\bEAI_AGAIN\b|\bECONNREFUSED\b|fetch failed/

type Bundle = { entry: Entry; results: PreflightResult[]; packed: Packed }

/** Adds what the runs show to each result. */
export async function smokeTest(
  judged: Map<Entry, PreflightResult[]>,
  hosts: string[],
  given: CheckOptions,
  warn: Warn,
): Promise<void> {
  using scratch = scratchFolder()
  for (const [profile, entries] of Map.groupBy(judged, ([entry]) => entry.profile)) {
    const options = { ...given, staysConfined: true, baseline: entries[0]?.[0].from }
    const attempt = <Value>(
      what: string,
      results: PreflightResult[],
      work: () => Promise<Value>,
    ): Promise<Value | undefined> =>
      work().catch((error) => {
        if (!isExpected(error)) throw error
        warn(`Profile ${profile.name}: ${what} could not be run. ${messageOf(error)}`)
        for (const result of results) result.unknown = true
        return undefined
      })
    const bundles: Bundle[] = []
    for (const [entry, results] of entries) {
      const { name, isBundle, folder, published: manifest } = entry.plugin
      if (!isBundle) warn(`Profile ${profile.name}: ${name} is not a bundle, so it was not run.`)
      const packed =
        isBundle &&
        (await attempt(name, results, () => packFolder(folder, { path: '.', manifest }, undefined, scratch.path)))
      if (packed) bundles.push({ entry, results, packed })
    }
    const resultsOf = (some: Bundle[], dsh?: string): PreflightResult[] =>
      some.flatMap(({ results }) => results.filter((one) => !dsh || one.dsh === dsh))
    await attempt('Its plugins', resultsOf(bundles), () => checkAlone(bundles, hosts, scratch.path, options))

    for (const dsh of hosts) {
      const passed = bundles.filter((bundle) =>
        resultsOf([bundle], dsh).every(({ verdict = '' }) => /compatible|needs-bump/.test(verdict)),
      )
      if (passed.length > 1)
        given.onProgress?.(
          `Starting the ${passed.length} plugins of the profile ${profile.name} together on dsh ${dsh}`,
        )
      const booted = await attempt('The whole profile', resultsOf(passed, dsh), () =>
        findClashes(
          passed.map(({ packed }) => packed),
          dsh,
          options,
        ),
      )
      for (const { plugins, message } of [...sharedRowIds(bundles), ...(booted ?? [])]) {
        for (const result of resultsOf(bundles, dsh).filter(({ plugin }) => plugins.includes(plugin))) {
          result.findings.push(finding('boot', 'plugins-clash', `${plugins.join(' and ')} clash: ${message}`))
          result.lost = true
        }
      }
    }
  }
}

async function checkAlone(bundles: Bundle[], hosts: string[], folder: string, options: CheckOptions): Promise<void> {
  const requests = bundles.map(({ packed: { name, version, manifest, file } }) => {
    const companions = bundles.filter(({ packed }) => packed.name !== name && isNamedBy(manifest, packed.name))
    const subject: Subject = {
      name,
      version,
      published: manifest,
      source: { kind: 'tarball', file },
      settings: { path: '.', with: companions.map(({ packed }) => `./${basename(packed.file)}`) },
      settingsFolder: folder,
    }
    return { subject, hosts }
  })
  const { results: checked } = await check(requests, options)
  for (const { entry, results } of bundles) {
    for (const result of results) {
      const found = checked.find(({ plugin, dsh }) => plugin === result.plugin && dsh === result.dsh) as Result
      const smoke = await withoutConfiguration(found, entry.plugin)
      const own = smoke.findings.filter(({ code }) => code !== 'not-covered')
      const read = result.findings.filter(({ symbol }) => !symbol || !own.some((other) => other.symbol === symbol))
      // The command that reproduces it names a temporary file.
      Object.assign(result, {
        ...smoke,
        ...result,
        findings: [...read, ...own],
        notChecked: smoke.notChecked,
        reproduce: undefined,
      })
      result.lost ||= smoke.verdict === 'broken'
      if (smoke.verdict === 'inconclusive') result.unknown = true
    }
  }
}

/** Another bundle that a plugin names may supply a service that it needs. */
function isNamedBy(manifest: Manifest, name: string): boolean {
  const injected = [valueAt(manifest, 'dsh', 'client', 'inject')].flat()
  return injected.includes(name) || ['dependencies', 'peerDependencies'].some((field) => valueAt(manifest, field, name))
}

/** The later row takes the earlier one's place, and the host prints nothing. */
function sharedRowIds(bundles: Bundle[]): Clash[] {
  const rows = bundles.flatMap(({ entry: { plugin } }) =>
    plugin.plan.rows
      .filter(({ id, isNested }) => id && !isNested)
      .map(({ id, name }) => ({ id, name, plugin: plugin.name })),
  )
  return [...Map.groupBy(rows, ({ id }) => id)].flatMap(([id, same]) => {
    const plugins = [...new Set(same.map(({ plugin }) => plugin))]
    return plugins.length > 1 && same.some(({ name }) => name !== same[0]?.name)
      ? { plugins, message: `each inserts a row with the id "${id}", and only the last one runs.` }
      : []
  })
}

/** A failure may only show what our run lacks, unless the same run passes on the older host. */
async function withoutConfiguration(result: Result, { isConfigured, folder, published }: Installed): Promise<Result> {
  const errors = result.findings.filter(({ severity, code }) => severity === 'error' && code !== 'not-covered')
  const [first] = errors
  if (result.verdict !== 'broken' || !first || result.baseline?.outcome === 'regression') return result
  if (errors.some(({ code, symbol }) => symbol || REGARDLESS.test(code))) return result
  const { files } = (await readUses({ manifest: published, folder })).code
  const texts = [first.message, ...files.filter(({ side }) => side === 'server').map(({ text }) => text)]
  if (!isConfigured && !texts.some((text) => READS_THE_USERS.test(text))) return result
  return {
    ...result,
    verdict: 'inconclusive',
    baseline: undefined,
    stages: result.stages.map((stage) =>
      stage.status === 'failed' && stage.name !== 'declarations' ? { ...stage, status: 'inconclusive' } : stage,
    ),
    findings: [finding(first.stage, 'needs-configuration', first.message, first.log)],
  }
}

// The one mode that runs plugin code. It holds no token and never calls GitHub.

import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { notice, setFailed, setOutput } from '@actions/core'
import { check } from '../src/check/check.ts'
import type { RunRequest } from '../src/github/request.ts'
import { sealReport } from '../src/github/sealed-report.ts'
import { loadNpmConfig } from '../src/registry/npm-config.ts'
import { openRegistry } from '../src/registry/registry.ts'
import { sortVersions } from '../src/registry/versions.ts'
import { renderResult } from '../src/render/terminal.ts'
import { type Report, type Verdict, WORST_FIRST } from '../src/report/schema.ts'
import { findConfinement } from '../src/system/confinement.ts'
import { InputError } from '../src/system/errors.ts'
import { plural } from '../src/system/text.ts'
import { enableBubblewrap } from './bubblewrap.ts'
import { actionsCache } from './cache.ts'
import { checkRequests, givenRequest, untested } from './check-requests.ts'
import { flag, list, oneOf } from './inputs.ts'
import { log } from './log.ts'
import { writeSummary } from './summary.ts'

export async function runCheck(): Promise<void> {
  const request = givenRequest()
  const failing = failingVerdicts(request)
  const remoteCache = flag('cache', true) ? actionsCache() : undefined
  const registry = openRegistry(loadNpmConfig(process.cwd()))
  findConfinement(enableBubblewrap).catch(() => {})
  const scripts = flag('scripts', request?.bump ?? false)
  const { requests, waiting } = await checkRequests(request, registry)
  const checked = await check(requests, { registry, remoteCache, scripts, onProgress: log }).catch((error) => {
    if (!request || !(error instanceof InputError)) throw error
    // Reconcile is waiting, so settings that cannot be used must reach it as results.
    return { results: requests.flatMap((one) => untested(one, 'bad-input', error.message)) }
  })
  const results = [...checked.results, ...waiting]
  for (const result of results) log(renderResult(result))
  setOutputs({ schema: 1, results }, request)
  const root = requests.flatMap(({ subject: { source } }) => (source.kind === 'folder' ? source.root : []))[0]
  await writeSummary(results, root)
  const failed = results.filter(({ verdict }) => failing.includes(verdict))
  if (results.some(({ findings }) => findings.length > 0)) {
    const { annotate } = await import('./annotations.ts')
    annotate(results, failed, root)
  }
  if (failed.length > 0) setFailed(`${plural(failed.length, 'check')} of ${results.length} did not pass.`)
}

/** A run that reconcile started on its own reports through the issue, and puts no red mark on an unrelated commit. */
function failingVerdicts(request: RunRequest | undefined): Verdict[] {
  const given = list('fail-on').map((word) => oneOf('fail-on', word, [...WORST_FIRST, 'none']))
  if (request && (request.inline || !request.bump)) return []
  return WORST_FIRST.filter((verdict) => (given.length > 0 ? given.includes(verdict) : verdict !== 'compatible'))
}

function setOutputs(report: Report, request: RunRequest | undefined): void {
  const { results } = report
  const file = join(process.env.RUNNER_TEMP || tmpdir(), `dsh-lockstep-${randomUUID()}.json`)
  writeFileSync(file, JSON.stringify(report, null, 2))
  setOutput('verdict', WORST_FIRST.find((verdict) => results.some((result) => result.verdict === verdict)) ?? '')
  setOutput('hosts', sortVersions(results.map(({ dsh }) => dsh)))
  setOutput('report-file', file)
  if (!request) return
  const chunks = sealReport(report)
  setOutput('sealed-report', chunks.join(' '))
  if (!request.inline) for (const chunk of chunks) notice(chunk, { title: 'Report for the dsh-lockstep bot' })
}

// A report on its way from the Action to reconcile: compressed, in numbered chunks that share a digest.
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib'
import { type Finding, type Report, type Result, reportSchema } from '../report/schema.ts'
import { clip } from '../system/text.ts'
import { hashOf, parseJson } from './markers.ts'

/** GitHub keeps ten notices of a step, and 4,096 characters of each. */
const MAX_CHUNKS = 10
const MAX_CHUNK_CHARACTERS = 4000
const MAX_OPENED_BYTES = 16 * 2 ** 20
const CHUNK = /^dsh-lockstep:1:(?<digest>[\da-f]{24}):(?<index>\d+)\/(?<count>\d+):(?<data>[\w-]+)$/

function brief(finding: Finding, max: number): Finding {
  const { log: _, message, cause, fix, ...rest } = finding
  return { ...rest, message: clip(message, max), cause: cause && clip(cause, max), fix: fix && clip(fix, max) }
}

function outline({ plugin, version, dsh, path, verdict, gate, baseline, stages }: Result, findings: Finding[]): Result {
  const untimed = stages.map((stage) => ({ ...stage, ms: 0 }))
  const notChecked = ["The report was shortened. The run's summary has the rest."]
  return { plugin, version, dsh, path, verdict, gate, baseline, stages: untimed, findings, notChecked }
}

function codeOnly({ stage, severity, code, actionable }: Finding): Finding {
  return { stage, severity, code, actionable, message: "See the run's summary." }
}

/** Each gives up more detail than the one before. None loses a result, a verdict or a finding's code. */
const SHORTENINGS: ((result: Result) => Result)[] = [
  (result) => result,
  (result) => ({ ...result, integrity: undefined, findings: result.findings.map((one) => brief(one, 500)) }),
  (result) =>
    outline(
      result,
      result.findings.map((one) => brief(one, 100)),
    ),
  (result) => outline(result, result.findings.map(codeOnly)),
]

export function sealReport({ results }: Report): string[] {
  for (const shorten of SHORTENINGS) {
    const json = JSON.stringify({ schema: 1, results: results.map(shorten) })
    const data = brotliCompressSync(json, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } }).toString('base64url')
    const parts = data.match(new RegExp(`.{1,${MAX_CHUNK_CHARACTERS}}`, 'g')) ?? []
    if (parts.length > MAX_CHUNKS) continue
    return parts.map((part, index) => `dsh-lockstep:1:${hashOf(data)}:${index + 1}/${parts.length}:${part}`)
  }
  throw new Error(`A report of ${results.length} results is too large for GitHub's annotations.`)
}

/**
 * The results in a run's messages, which are untrusted and may hold several reports, as from a matrix.
 * Undefined when there is no report, or when any of them is incomplete or invalid.
 */
export function openReports(messages: string[]): Result[] | undefined {
  const chunks = messages.map((message) => CHUNK.exec(message.trim())?.groups).filter((chunk) => chunk !== undefined)
  const reports = [...Map.groupBy(chunks, ({ digest }) => digest)].map(([digest, own]) => {
    const parts = new Map(own.map(({ index, data }) => [Number(index), data]))
    const data = Array.from({ length: MAX_CHUNKS }, (_, index) => parts.get(index + 1)).join('')
    return hashOf(data) === digest ? parseJson(reportSchema, inflate(data)) : undefined
  })
  if (reports.length === 0 || reports.includes(undefined)) return undefined
  return reports.flatMap((report) => report?.results ?? [])
}

function inflate(data: string): string | undefined {
  try {
    return brotliDecompressSync(Buffer.from(data, 'base64url'), { maxOutputLength: MAX_OPENED_BYTES }).toString()
  } catch {
    return undefined
  }
}

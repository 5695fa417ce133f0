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

/** Whatever was cut ends with this, as `clip` leaves it. */
const CUT = '…'

/** Two texts that were cut may look the same, and have been different. */
export function isCut(text: string): boolean {
  return text.endsWith(CUT)
}

function brief(finding: Finding, max: number): Finding {
  const { log: _, message, cause, fix, oldSignature, newSignature, ...rest } = finding
  const clipped = (text?: string): string | undefined => text && clip(text, max)
  const texts = { cause: clipped(cause), fix: clipped(fix) }
  const signatures = { oldSignature: clipped(oldSignature), newSignature: clipped(newSignature) }
  return { ...rest, ...texts, ...signatures, message: clip(message, max) }
}

function kindOnly({ stage, severity, code, actionable, alsoOnBaseline, symbol }: Finding): Finding {
  const message = `See the run's summary${CUT}`
  return { stage, severity, code, actionable, alsoOnBaseline, symbol: symbol && CUT, message }
}

/** What a repair and the merge are decided on. */
function symbolOnly(finding: Finding): Finding {
  return { ...kindOnly(finding), symbol: finding.symbol, successor: finding.successor }
}

function firstPlace(finding: Finding): Finding {
  return { ...symbolOnly(finding), file: finding.file, line: finding.line }
}

function allPlaces(finding: Finding): Finding {
  return { ...firstPlace(finding), otherPlaces: finding.otherPlaces, guide: finding.guide }
}

function outline(shorten: (finding: Finding) => Finding, keeps?: 'command'): (result: Result) => Result {
  return ({ plugin, version, dsh, path, verdict, gate, baseline, stages, findings, used, reproduce }) => ({
    ...{ plugin, version, dsh, path, verdict, gate, baseline, ...(keeps && { used, reproduce }) },
    stages: stages.map((stage) => ({ ...stage, ms: 0 })),
    findings: [...new Map(findings.map(shorten).map((one) => [JSON.stringify(one), one])).values()],
    notChecked: ["The report was shortened. The run's summary has the rest."],
  })
}

/** Each gives up more detail than the one before. None loses a result, a verdict or a kind of finding. */
const SHORTENINGS: ((result: Result) => Result)[] = [
  (result) => result,
  (result) => ({ ...result, integrity: undefined, findings: result.findings.map((one) => brief(one, 500)) }),
  outline((finding) => brief(finding, 100), 'command'),
  outline(allPlaces, 'command'),
  outline(firstPlace),
  outline(symbolOnly),
  outline(kindOnly),
]

/** The report at each length, longest first. */
export function* shortenings(results: Result[]): Generator<Result[]> {
  for (const shorten of SHORTENINGS) yield results.map(shorten)
}

export function sealReport({ results }: Report): string[] {
  for (const shortened of shortenings(results)) {
    const json = JSON.stringify({ schema: 1, results: shortened })
    if (Buffer.byteLength(json) > MAX_OPENED_BYTES) continue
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

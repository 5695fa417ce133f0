// The one report that feeds the terminal, the job summary, the pull request, the badge and the notices.
import * as v from 'valibot'

const name = v.pipe(v.string(), v.maxLength(1000))
const prose = v.pipe(v.string(), v.maxLength(8000))
export const STAGE_NAMES = [
  'declarations',
  'install',
  'boot',
  'tools',
  'turn',
  'use',
  'browser',
  'code',
  'scripts',
] as const
const stageName = v.picklist(STAGE_NAMES)
const count = v.pipe(v.number(), v.integer(), v.minValue(0))

/** `file` is from the plugin's folder. It is the source where that can be found, and else the build. */
const placeSchema = v.object({ file: name, line: count })

const gateSchema = v.object({
  covered: v.boolean(),
  /** False on hosts without a gate, where `covered` is advice. */
  enforced: v.boolean(),
  /** A peer's name, or `engines.dsh`, to the range that excludes the host. */
  unmet: v.record(name, prose),
  /** Why the gate cannot read the manifest, which denies the plugin too. */
  invalid: v.optional(prose),
})

const stageSchema = v.object({
  name: stageName,
  /** `skipped`: it does not apply, or an earlier stage failed. */
  status: v.picklist(['passed', 'failed', 'skipped', 'inconclusive']),
  ms: v.number(),
})

const findingSchema = v.object({
  stage: stageName,
  severity: v.picklist(['error', 'warning']),
  code: name,
  /** The first real error. It may quote the plugin, so it is untrusted text. */
  message: prose,
  cause: v.optional(prose),
  fix: v.optional(prose),
  /** The name in the host's API that the finding is about, such as `Session.events`. No other finding has one. */
  symbol: v.optional(name),
  ...v.partial(placeSchema).entries,
  /** The other lines that use the symbol. */
  otherPlaces: v.optional(v.array(placeSchema)),
  /** The symbol that took its place, when the two hosts show that. A name that is only alike is a hint in `fix`. */
  successor: v.optional(name),
  /** The symbol's declaration on the baseline, and its own or its successor's on this host. */
  oldSignature: v.optional(prose),
  newSignature: v.optional(prose),
  /** The host's upgrade guide that names the symbol, as a path in the host's repository. */
  guide: v.optional(name),
  /** On a warning: it is not new with this host. */
  alsoOnBaseline: v.optional(v.boolean()),
  /** An excerpt of the host's output. */
  log: v.optional(prose),
  screenshot: v.optional(name),
  /** On an inconclusive result: the author can remove the obstacle, so tell them at once. */
  actionable: v.optional(v.boolean()),
})

const requirementSchema = v.object({
  name,
  range: prose,
  /** The version that the host has, or null when it has no such package. */
  host: v.nullable(name),
  met: v.boolean(),
})

const gateResultSchema = v.object({
  plugin: name,
  version: name,
  dsh: name,
  /** The plugin's folder in the repository. Absent for a tarball or a registry package. */
  path: v.optional(name),
  gate: gateSchema,
  findings: v.array(findingSchema),
})

const resultSchema = v.object({
  ...gateResultSchema.entries,
  verdict: v.picklist(['compatible', 'needs-bump', 'broken', 'inconclusive']),
  stages: v.array(stageSchema),
  /** Of the tarball that was tested. */
  integrity: v.optional(name),
  requires: v.optional(v.array(requirementSchema)),
  /** How many of each kind the check used, such as `{ tools: 3, components: 4 }`. */
  used: v.optional(v.record(name, count)),
  /** Symbols that this host lacks, and that the `accept` setting lists. */
  accepted: v.optional(v.array(name)),
  /** For a broken plugin: how it fares on the newest older host that it covers. */
  baseline: v.optional(v.object({ dsh: name, outcome: v.picklist(['regression', 'already-broken', 'unavailable']) })),
  notChecked: v.optional(v.array(prose)),
  reproduce: v.optional(prose),
  node: v.optional(name),
  os: v.optional(name),
})

export const reportSchema = v.object({ schema: v.literal(1), results: v.array(resultSchema) })

export type Gate = v.InferOutput<typeof gateSchema>
export type Stage = v.InferOutput<typeof stageSchema>
export type StageName = Stage['name']
export type Finding = v.InferOutput<typeof findingSchema>
export type Place = v.InferOutput<typeof placeSchema>
export type Requirement = v.InferOutput<typeof requirementSchema>
export type GateResult = v.InferOutput<typeof gateResultSchema>
export type Result = v.InferOutput<typeof resultSchema>
export type Verdict = Result['verdict']

export const WORST_FIRST: Verdict[] = ['broken', 'inconclusive', 'needs-bump', 'compatible']

export interface Report<Row extends GateResult = Result> {
  schema: 1
  results: Row[]
}

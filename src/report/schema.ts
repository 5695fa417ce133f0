// The one report that feeds the terminal, the job summary, the pull request, the badge and the notices.
import * as v from 'valibot'

const name = v.pipe(v.string(), v.maxLength(1000))
const prose = v.pipe(v.string(), v.maxLength(8000))
const stageName = v.picklist(['declarations', 'install', 'boot', 'tools', 'turn', 'browser'])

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
  /** For a broken plugin: how it fares on the last other host that it declares. */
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
export type Requirement = v.InferOutput<typeof requirementSchema>
export type GateResult = v.InferOutput<typeof gateResultSchema>
export type Result = v.InferOutput<typeof resultSchema>
export type Verdict = Result['verdict']

export const WORST_FIRST: Verdict[] = ['broken', 'inconclusive', 'needs-bump', 'compatible']

export interface Report<Row extends GateResult = Result> {
  schema: 1
  results: Row[]
}

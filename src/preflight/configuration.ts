// A user's configuration can hold real tokens and the paths of real data, so a smoke-load never gets it.

import { readLayer } from '../plugin/patches.ts'
import { finding } from '../report/findings.ts'
import type { Result } from '../report/schema.ts'
import { type Profile, userPatchFiles } from './home.ts'
import type { Installed } from './installed.ts'

/** Failures that no configuration would mend. */
const REGARDLESS =
  /^(missing-(export|file|package|browser-module)|render-not-blocks|slot-refused|shadowed-host|not-a-bundle|bad-patch)$/

export function isConfigured({ plan }: Installed, profile: Profile): boolean {
  const ids = new Set(plan.rows.map(({ id }) => id))
  return userPatchFiles(profile)
    .flatMap((file) => readLayer(file).patches)
    .some(({ id, config }) => config !== undefined && ids.has(String(id)))
}

/** For a plugin that the user has configured: a failure without that configuration may mean nothing. */
export function withoutConfiguration(result: Result): Result {
  const [first] = result.findings
  if (result.verdict !== 'broken' || !first || result.findings.some(({ code }) => REGARDLESS.test(code))) return result
  return {
    ...result,
    verdict: 'inconclusive',
    baseline: undefined,
    stages: result.stages.map((stage) => (stage.name === first.stage ? { ...stage, status: 'inconclusive' } : stage)),
    findings: [finding(first.stage, 'needs-configuration', first.message, first.log)],
  }
}

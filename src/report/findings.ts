import { evaluateGate } from '../plugin/gate.ts'
import type { Manifest } from '../plugin/manifest.ts'
import { CATALOG, type Explanation, type FindingCode } from './catalog.ts'
import type { Finding, Gate, GateResult, StageName } from './schema.ts'
import { clip, printable } from './text.ts'
import { unmetSentence } from './wording.ts'

const SECRETS = [
  /(?<=[?&]token=|_auth(?:Token)?=|\bBearer )[\w.~+/=-]+/g,
  /\b(?:gh[pousr]_|github_pat_|npm_(?!config|package)|sk-)[\w-]{20,}/g,
  /(?<=:\/\/)[^\s/@:]{1,200}:[^\s/@]{1,200}(?=@)/g,
]

/** A plugin's words, safe to store and print: capped, without tokens, and no command to a runner that reads our output. */
export function quoted(text: string, most: number): string {
  const masked = SECRETS.reduce((safe, secret) => safe.replace(secret, '***'), printable(text.slice(0, 4 * most)))
  return clip(
    masked
      .replaceAll('##[', '# #[')
      .replace(/^([^\S\n]*):(?=:)/gm, '$1: ')
      .trim(),
    most,
  )
}

export function finding(stage: StageName, code: FindingCode, message: string, log?: string): Finding {
  const { kind, cause, fix, actionable }: Explanation = CATALOG[code]
  return {
    stage,
    severity: kind === 'warning' ? 'warning' : 'error',
    code,
    message: quoted(message, 1000),
    cause,
    fix,
    ...(log?.trim() && { log: quoted(log, 3000) }),
    ...(actionable && { actionable }),
  }
}

export function gateFindings(gate: Gate, host: string): Finding[] {
  if (gate.covered) return []
  if (gate.invalid) return [finding('declarations', 'invalid-declarations', `In package.json, ${gate.invalid}.`)]
  const uncovered = finding('declarations', 'not-covered', `dsh ${host} is not covered: ${unmetSentence(gate)}.`)
  return [{ ...uncovered, fix: uncovered.fix?.replace('<version>', host) }]
}

export function gateResult(
  plugin: { name: string; version: string; published: Manifest },
  dsh: string,
  path?: string,
): GateResult {
  const gate = evaluateGate(plugin.published, dsh)
  return { plugin: plugin.name, version: plugin.version, dsh, path, gate, findings: gateFindings(gate, dsh) }
}

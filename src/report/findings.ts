import { clip, printable, withoutWorkflowCommands } from '../system/text.ts'
import { CATALOG, type Explanation, type FindingCode } from './catalog.ts'
import type { Finding, Result, StageName } from './schema.ts'

export const MAX_LOG = 3000
const SECRETS = [
  /(?<=[?&]token=|_auth(?:Token)?=|\bBearer )[\w.~+/=-]+/g,
  /\b(?:gh[pousr]_|github_pat_|npm_(?!config|package)|sk-)[\w-]{20,}/g,
  /(?<=:\/\/)[^\s/@:]{1,200}:[^\s/@]{1,200}(?=@)/g,
]

/** A plugin's words, safe to store and print: capped, without tokens, and no command to a runner that reads our output. */
export function quoted(text: string, most: number): string {
  const masked = SECRETS.reduce((safe, secret) => safe.replace(secret, '***'), printable(text.slice(0, 4 * most)))
  return clip(withoutWorkflowCommands(masked).trim(), most)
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
    ...(log?.trim() && { log: quoted(log, MAX_LOG) }),
    ...(actionable && { actionable }),
  }
}

/**
 * What a result holds, in a form that outlasts an edit: one key for each finding, in order, and one more if it is broken.
 * An edit moves lines, and a warning's words may differ from run to run, so neither is part of a key.
 */
export function findingKeys({ path, dsh, verdict, findings }: Result): string[] {
  const counts = new Map<string, number>()
  const names = findings.map(({ symbol, severity, code, message }) => {
    const name = `${severity} ${code} ${severity === 'error' ? message.replace(/\d+/g, '') : ''}`
    if (symbol) return symbol
    counts.set(name, (counts.get(name) ?? 0) + 1)
    return `${name} ${counts.get(name)}`
  })
  return [...names, ...(verdict === 'broken' ? [verdict] : [])].map((name) => `${path} ${dsh} ${name}`)
}

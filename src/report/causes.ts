// What several plugins have in common on one release: a symbol of the host's, or else an error.

import { hash } from 'node:crypto'
import { remembered } from '../system/values.ts'
import { guideUrl } from './links.ts'
import type { Outcome, SymbolUse } from './outcome.ts'

export interface Cause {
  id: string
  code: string
  /** The symbol, or the error without what is particular to one plugin. */
  message: string
  /** How many plugins have it. */
  count: number
  symbol?: string
  successor?: string
  /** The address of the host's upgrade guide. */
  guide?: string
  /** With `symbol`: how many of the plugins it breaks. The others must review it. */
  broken?: number
}

/** Fewer words say too little, such as "not found". */
const MIN_WORDS = 3

/** What differs between two plugins with the same fault. A scoped package's name is no path, and says what broke. */
const PARTICULARS: [RegExp, string][] = [
  [/ at (\S+ \()?\S+:\d+:\d+.*/, ''],
  [/(?<![\w@/.-])(file:\/\/|https?:\/\/|[a-z]:\\|\.{0,2}\/)[^\s'"`)]*[^\s'"`):]/gi, '<path>'],
  [/(?<![\w@/.-])(?!@deepseek-ai\/)(?=[\w@.-]*(\/|:\d))[\w@/.-]+\.([cm]?[jt]sx?|json|ya?ml)\b(:\d+)*/g, '<path>'],
  [/\b(?=[a-f-]*\d)[\da-f][\da-f-]{7,}\b/g, '<id>'],
  // The plugin's own variable, which a minifier renames.
  [/(?<![\w$.])(this\.)?[\w$]+(?=(\.[\w$]+)+ is not )/g, '<object>'],
  [/\b\w*Error( \[\w+\])?: /g, ''],
]

/** The innermost error: the host, the page and the check each put words of their own in front of it. */
function sharedMessage({ code, reason = '', plugin }: Outcome): string {
  if (code === 'not-covered') return 'The declarations do not cover this release.'
  const names = [plugin, plugin.replace(/^@.*\//, '')]
  const isOwn = (word: string): boolean => names.some((name) => word === name || word.startsWith(`${name}/`))
  const words = PARTICULARS.reduce((text, [pattern, name]) => text.replace(pattern, name), reason).split(
    /([\s'"`(),:]+)/,
  )
  const clauses = words
    .map((word) => (isOwn(word) ? '<plugin>' : word))
    .join('')
    .split(': ')
  const endings = clauses
    .map((_, index) => clauses.slice(index).join(': '))
    .filter((ending) => !/^[^(]*\)/.test(ending))
  const message = endings.findLast((ending) => ending.split(' ').length >= MIN_WORDS) ?? clauses.join(': ')
  return message.replace(/^<plugin>: /, '')
}

/** What one plugin reports of a cause. Plugins with the same key have the same cause. */
export interface CauseReport extends Partial<SymbolUse> {
  key: string
  code: string
  message: string
}

export function symbolReports({ symbols = [] }: Outcome): CauseReport[] {
  return symbols.map((use) => ({ ...use, key: `symbol ${use.symbol}`, message: use.symbol }))
}

/** What stopped a check, such as a registry's error, is no cause. */
export function causeReports(outcome: Outcome): CauseReport[] {
  const { code, standing, symbols } = outcome
  const hasSymbol = symbols?.some((use) => use.severity === 'error' && use.code === code)
  if (!code || hasSymbol || (standing === 'untested' && code !== 'not-covered')) return symbolReports(outcome)
  const message = sharedMessage(outcome)
  const key = `error ${message.toLowerCase().replace(/['"`]|\.$/g, '')}`
  return [...symbolReports(outcome), { key, code, message }]
}

const COUNTED = ['code', 'message', 'symbol', 'severity', 'successor', 'guide'] as const
type Counted = (typeof COUNTED)[number]

/** The reports of one cause. Each repository reports for itself, so all are told what most of them say. */
export class CauseTally {
  #count = 0
  readonly #votes = new Map<Counted, Map<string, number>>()

  /** A `step` of -1 takes a report back. */
  add(report: CauseReport, step: 1 | -1 = 1): void {
    this.#count += step
    for (const field of COUNTED) {
      const [value, votes] = [report[field], remembered(this.#votes, field, () => new Map<string, number>())]
      if (!value) continue
      votes.set(value, (votes.get(value) ?? 0) + step)
      if (votes.get(value) === 0) votes.delete(value)
    }
  }

  cause(key: string, dsh: string): Cause {
    const [code = '', message = '', symbol, successor, guide] = (
      ['code', 'message', 'symbol', 'successor', 'guide'] as const
    ).map((field) => [...(this.#votes.get(field) ?? [])].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1))[0]?.[0])
    const shared = { id: hash('sha256', key).slice(0, 12), code, message, count: this.#count }
    const broken = this.#votes.get('severity')?.get('error') ?? 0
    return symbol ? { ...shared, symbol, successor, guide: guideUrl(dsh, guide), broken } : shared
  }
}

/** Symbols first, and then the most plugins first. */
export function byImpact(a: Cause, b: Cause): number {
  const byKind = Number(!a.symbol) - Number(!b.symbol)
  return byKind || b.count - a.count || (b.broken ?? 0) - (a.broken ?? 0) || (a.message < b.message ? -1 : 1)
}

/** Such as "9 broken, 2 to review". */
export function impactSentence({ count, broken = 0 }: Cause): string {
  return [broken > 0 && `${broken} broken`, count > broken && `${count - broken} to review`].filter(Boolean).join(', ')
}

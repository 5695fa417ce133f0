// What several plugins have in common on one release: a symbol of the host's, or else an error.
import { hash } from 'node:crypto'
import { guideUrl } from './links.ts'
import type { Outcome } from './outcome.ts'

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

const SYMBOL = 'symbol '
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

export function symbolKeys({ symbols = [] }: Outcome): string[] {
  return symbols.map(({ symbol }) => SYMBOL + symbol)
}

/** Plugins with the same key have the same cause. What stopped a check, such as a registry's error, is none. */
export function causeKeys(outcome: Outcome): string[] {
  const { code, standing, symbols } = outcome
  const hasSymbol = symbols?.some((use) => use.severity === 'error' && use.code === code)
  if (!code || hasSymbol || (standing === 'untested' && code !== 'not-covered')) return symbolKeys(outcome)
  const words = sharedMessage(outcome)
    .toLowerCase()
    .replace(/['"`]|\.$/g, '')
  return [...symbolKeys(outcome), `error ${words}`]
}

/** Each repository reports for itself, so no single one decides what all are told. */
function commonest(values: (string | undefined)[]): string | undefined {
  const counts = new Map<string, number>()
  for (const value of values) if (value) counts.set(value, (counts.get(value) ?? 0) + 1)
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0]
}

/** `outcomes` are all those with the key, on the host `dsh`. */
export function causeOf(key: string, dsh: string, outcomes: Outcome[]): Cause {
  const [id, count] = [hash('sha256', key).slice(0, 12), outcomes.length]
  if (!key.startsWith(SYMBOL)) {
    const code = commonest(outcomes.map(({ code }) => code)) ?? ''
    return { id, code, message: outcomes.slice(0, 1).map(sharedMessage).join(), count }
  }
  const symbol = key.slice(SYMBOL.length)
  const uses = outcomes.flatMap(({ symbols }) => symbols?.find((use) => use.symbol === symbol) ?? [])
  return {
    id,
    code: commonest(uses.map(({ code }) => code)) ?? '',
    message: symbol,
    count,
    symbol,
    successor: commonest(uses.map(({ successor }) => successor)),
    guide: guideUrl(dsh, commonest(uses.map(({ guide }) => guide))),
    broken: uses.filter(({ severity }) => severity === 'error').length,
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

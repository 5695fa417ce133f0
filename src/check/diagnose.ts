// From the host's words to a finding's code. Only ever applied to something that has already failed.
import type { FindingCode } from '../report/catalog.ts'

const CAUSES: [RegExp, FindingCode][] = [
  [
    /does not provide an export named|Named export '.*' not found|ERR_PACKAGE_PATH_NOT_EXPORTED|is not defined by "exports"/,
    'missing-export',
  ],
  [/missed the module table|requested external|cannot resolve "/, 'missing-browser-module'],
  [/Cannot find package|Cannot find module '(?![./]|\w:|node_modules)/, 'missing-package'],
  [/Cannot find module|client bundles? not found/, 'missing-file'],
  [/waiting for services?:/, 'missing-service'],
  [/net::ERR_INVALID_AUTH_CREDENTIALS/, 'page-not-reached'],
  [/EADDRINUSE/, 'port-in-use'],
  [/must be a top-level YAML array/, 'bad-patch'],
  [/invalid config/i, 'invalid-config'],
  [/reading 'prepare'/, 'shadowed-host'],
  [/\bslot "[^"]+" (requires|is not declared|already has)/, 'slot-refused'],
]

export function diagnose(error: string, otherwise: FindingCode): FindingCode {
  return CAUSES.find(([pattern]) => pattern.test(error))?.[1] ?? otherwise
}

/** Takes off the layers that the loader wraps around an error. */
export function unwrap(error: string): string {
  return error
    .replace(/^(failed to \w+ loader entry \S+ \(cordis:\w+\): )+/, '')
    .replace(/^failed to \w+ loader entry \S+ \((.+?)\): /, '$1: ')
}

export interface Fatal {
  message: string
  log: string
  /** The host refused to start, as opposed to dying later. */
  isRefusal: boolean
}

/** The error that ended a host. Plugins print words that look like failures, so it is looked for from the end. */
export function fatalError(output: string): Fatal | undefined {
  const end = output.slice(-32_000)
  const announced =
    /^(?:Error: )?dsh: (plugin tree failed to load|startup failed|fatal [a-z ]+|failed to \w+|cannot \w+|invalid \w+)\b:? ?/gm
  const match =
    [...end.matchAll(announced)][0] ?? [...end.matchAll(/^(?=\S.*\n(?:.*\n){0,3}? {4}at )(?=\w*Error\b)/gm)].at(-1)
  if (!match) return thrownValue(end)
  const log = end.slice(match.index).replace(/^ +at .*node:internal.*\n/gm, '')
  // When several rows fail at once, their errors are listed under a headline that names none.
  const rowError = /failed to (?:import|apply) loader entry \S+ \((?!cordis:).*/.exec(log)?.[0]
  const body = log.replace(/^(Error: )?(dsh: (plugin tree failed to load|fatal [a-z ]+|startup failed): )?(dsh: )?/, '')
  const [head = ''] = /^.*(\n {2,}(?!at |\[)\S.*)*/.exec(body.replace(/^\d+ [\w ()]+ did not activate\n/, '')) ?? []
  const message = unwrap(rowError && !head.includes(rowError) ? rowError : head)
  return { message, log, isRefusal: match[1] !== undefined && !match[1].startsWith('fatal') }
}

/** Node prints a thrown value that is no Error without a stack. */
function thrownValue(output: string): Fatal | undefined {
  const message = /^(.+)\r?\n\(Use `node --trace-uncaught/m.exec(output)?.[1]
  return message ? { message: `Uncaught: ${message}`, log: output.slice(-1500), isRefusal: false } : undefined
}

const UNREACHABLE =
  /META_FETCH_FAIL|FETCH_(5\d\d|40[13]|429)|\bE(5\d\d|40[13]|429)\b|ECONN\w+|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ENOSPC|socket hang up|error sending request|Could not resolve host|TARBALL_(INTEGRITY|FETCH)|(server|status) (error|code) \(?5\d\d/i

/** Whether a package manager failed for want of a registry, or of a package of the host's. */
export function isRegistryTrouble(output: string): boolean {
  return (
    UNREACHABLE.test(output) ||
    /(No matching version found for|Not Found.*|GET \S+\/) ?@deepseek-ai(\/|%2f)/i.test(output)
  )
}

/** An install that fails at some address is the plugin's fault only when the answer was that there is no such package. */
export function isFailedDownload(firstError: string): boolean {
  return /https?:\/\//.test(firstError) && !/No matching version|Not Found - 404/.test(firstError)
}

/** A tool's output from its first error on, or else its end. Warnings, such as pnpm's about peers, are harmless. */
export function fromFirstError(output: string): { line: string; log: string } {
  const lines = output
    .split(/\r?\n/)
    .filter((line) => line.trim() && !/\bWARN\b|^npm warn|missing peer|^\s*[>$] /.test(line))
  // A bundler lists files such as errors.js and error-page.css before it fails.
  const first = lines.findIndex((line) => /error\b(?![./-]\w)|\bERR_|rejected/i.test(line))
  // pnpm 12 opens with a bare code, and gives the cause under an arrow.
  const cause = lines
    .find((line) => line.includes('╰─▶'))
    ?.replace(/^.*╰─▶ (Failed to resolve dependency( tree)?: )*/, '')
  const line = cause ?? lines[first] ?? lines.at(-1) ?? 'It printed nothing.'
  return { line: line.trim(), log: (first < 0 ? lines.slice(-20) : lines.slice(first, first + 40)).join('\n') }
}

/** The packages that the host's gate turned away, as `name@version`, each with its unmet requirements. */
export function turnedAway(output: string): [string, Record<string, string>][] {
  const refusals = output.matchAll(
    /Plugin ((?:@[\w.-]+\/)?\w[\w.-]*@[\w.+-]+) is incompatible with dsh \S+ \w+ (\{.*?\})/g,
  )
  return [...refusals].map(([, id = '', unmet = '']) => [
    id,
    Object.fromEntries(
      [...unmet.matchAll(/"([^"]{1,214})":"([^"]{0,1000})"/g)].map(([, name, range]) => [name, range]),
    ),
  ])
}

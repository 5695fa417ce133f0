// From the host's words to a finding's code. Only ever applied to something that has already failed.
import type { FindingCode } from '../../report/catalog.ts'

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
  [/\bE(NOSPC|DQUOT)\b|No space left on device/, 'disk-full'],
  [/EADDRINUSE/, 'port-in-use'],
  [/must be a top-level YAML array|failed to (parse|read) overlay/, 'bad-patch'],
  [/dsh\.bundle\.patch must be/, 'not-a-bundle'],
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

interface Fatal {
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
  const failedRow =
    /^Failed plugins.*\n {2}(\S+).*\n {4}Package: .*\n {4}(?:failed to import: \S+:\d+\n.*\n.*\n {4})?(.*(?:\n {6,}(?!at )\S.*)*)/m.exec(
      log,
    )
  const waitingRow = /^Plugins waiting.*\n.*\n {2}(\S+).*? {2,}(\S.*)/m.exec(log)
  if (failedRow) return { message: `The row "${failedRow[1]}" failed: ${failedRow[2]}`, log, isRefusal: true }
  if (waitingRow)
    return { message: `The row "${waitingRow[1]}" is waiting for services: ${waitingRow[2]}`, log, isRefusal: true }
  // When several rows fail at once, their errors are listed under a headline that names none.
  const rowError = /failed to (?:import|apply) loader entry \S+ \((?!cordis:).*/.exec(log)?.[0]
  const body = log.replace(
    /^(Error: )?(dsh: (plugin tree failed to load|fatal [a-z ]+|startup failed): )?(dsh: |Error: )?/,
    '',
  )
  const [head = ''] = /^.*(\n {2,}(?!at |\[)\S.*)*/.exec(body.replace(/^\d+ [\w ()]+ did not activate\n/, '')) ?? []
  const message = unwrap(rowError && !head.includes(rowError) ? rowError : head)
  return { message, log, isRefusal: match[1] !== undefined && !match[1].startsWith('fatal') }
}

/** Node prints a thrown value that is no Error without a stack. */
function thrownValue(output: string): Fatal | undefined {
  const message = /^(.+)\r?\n\(Use `node --trace-uncaught/m.exec(output)?.[1]
  return message ? { message: `Uncaught: ${message}`, log: output.slice(-1500), isRefusal: false } : undefined
}

/** The packages that the host's gate refused, as `name@version`, each with its unmet requirements. */
export function gateRefusals(output: string): Record<string, Record<string, string>> {
  const refusals = output.matchAll(
    /Plugin ((?:@[\w.-]+\/)?\w[\w.-]*@[\w.+-]+) is incompatible with dsh \S+ \w+ (\{.*?\})/g,
  )
  const ranges = (json: string): string[][] =>
    [...json.matchAll(/"([^"]{1,214})":"([^"]{0,1000})"/g)].map((pair) => pair.slice(1))
  return Object.fromEntries([...refusals].map(([, id, unmet = '']) => [id, Object.fromEntries(ranges(unmet))]))
}

/** An error of the page's, without its stack, and with React's numbers explained. */
export function firstLines(stack: string): string {
  return (stack.split(/\n\s+at /, 1)[0] ?? '')
    .replace(/^Error: /, '')
    .replace(/^Minified (React error #130);.*/, 'it renders a component that is undefined ($1)')
    .replace(/^Minified (React error #\d+); visit (\S+).*/, '$1, see $2')
}

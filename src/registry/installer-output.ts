/** Warnings, such as pnpm's about peers, and lines that only say what the tool is doing. */
const NOISE = /\bWARN\b|^npm warn|^warn(ing|:) |missing peer|^\s*[>$] |^Progress|complete log/

/** The first error of a package manager or a build, and the output from there on. With none, the end of the output. */
export function firstError(output: string): { line: string; log: string } {
  const lines = output.split(/\r?\n/).filter((line) => line.trim() && !NOISE.test(line))
  // A bundler lists files such as errors.js and error-page.css before it fails.
  const first = lines.findIndex((line) => /error\b(?![./-]\w)|\bERR_|rejected/i.test(line))
  // pnpm 12 opens with a bare code, and gives the cause under an arrow.
  const cause = lines
    .find((line) => line.includes('╰─▶'))
    ?.replace(/^.*╰─▶ (Failed to resolve dependency( tree)?: )*/, '')
  const line = cause ?? lines[first] ?? lines.at(-1) ?? 'It printed nothing.'
  return { line: line.trim(), log: (first < 0 ? lines.slice(-20) : lines.slice(first, first + 40)).join('\n') }
}

const NO_ANSWER =
  /META_FETCH_FAIL|FETCH_(5\d\d|40[138]|429)|\bE(5\d\d|40[13]|429)\b|ECONN\w+|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|ENETUNREACH|socket hang up|error (sending request|decoding response)|Could not resolve host|TARBALL_(INTEGRITY|FETCH|EXTRACT)|EINTEGRITY|(server|status) (error|code) \(?5\d\d/i
const NO_SUCH_PACKAGE = /No matching version|Not Found - 404|404 Not Found|HTTP 404|FETCH_404/

/** Whether an install failed for want of an answer. "There is no such package" is an answer. */
export function isRegistryDown(output: string): boolean {
  const { line, log } = firstError(output)
  return !NO_SUCH_PACKAGE.test(log) && (NO_ANSWER.test(output) || /https?:\/\//.test(line))
}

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

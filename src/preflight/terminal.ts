import { styleText } from 'node:util'
import { renderResult } from '../render/terminal.ts'
import type { Result } from '../report/schema.ts'
import { unmetSentence } from '../report/wording.ts'
import { oneLine, plural } from '../system/text.ts'
import type { PreflightReport, PreflightResult } from './preflight.ts'

export function renderPreflight({ results, summary, warnings }: PreflightReport): string {
  const sections = [...Map.groupBy(results, ({ profile, dsh }) => `Profile ${oneLine(profile)}, on dsh ${dsh}`)]
  return [
    ...sections.flatMap(([title, own]) => [styleText('bold', title), ...own.flatMap(pluginLines), '']),
    ...warnings.map((warning) => `${styleText('yellow', 'warning')} ${oneLine(warning)}`),
    ...summary.map(({ dsh, checked, plugins, rows }) =>
      plugins > 0
        ? styleText('red', `dsh ${dsh} would disable ${plural(plugins, 'plugin')} (${plural(rows, 'row')}).`)
        : styleText('green', `dsh ${dsh} would disable nothing (${plural(checked, 'plugin')} checked).`),
    ),
  ].join('\n')
}

function pluginLines(result: PreflightResult): string[] {
  const { gate, rows, remedy = '' } = result
  const id = oneLine(`${result.plugin}@${result.version}`)
  const findings = result.findings.filter(({ code }) => code !== 'not-covered')
  const smoke = result.verdict
    ? renderResult({ ...(result as Result), findings, requires: [] }).replace(/^/gm, '      ')
    : []
  if (!result.disabled)
    return [`  ${styleText('green', '✓')} ${id} ${styleText('dim', whyItRuns(result))}`].concat(smoke)
  const details = { rows: rows.join(', ') || 'none of its own', unmet: unmetSentence(gate), remedy }
  return [
    `  ${styleText('red', '✗')} ${styleText('bold', id)} would be disabled`,
    ...Object.entries(details).map(([label, text]) => `      ${styleText('dim', `${label}:`)} ${oneLine(text)}`),
  ].concat(smoke)
}

function whyItRuns({ gate, exempted }: PreflightResult): string {
  if (gate.covered) return 'is covered'
  return exempted ? 'is not covered, but is exempted' : 'is not covered, but this host has no gate'
}

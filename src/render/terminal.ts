// Results for a person at a terminal.
import { styleText } from 'node:util'
import type { Finding, GateResult, Result, Stage, Verdict } from '../report/schema.ts'
import { baselineSentence, STAGE_MARKS } from '../report/wording.ts'
import { oneLine, printable } from '../system/text.ts'

type Style = Parameters<typeof styleText>[0]
const VERDICT_STYLES: Record<Verdict, Style> = {
  compatible: 'green',
  'needs-bump': 'yellow',
  broken: 'red',
  inconclusive: 'magenta',
}
const STAGE_STYLES: Record<Stage['status'], Style> = {
  passed: 'green',
  failed: 'red',
  skipped: 'dim',
  inconclusive: 'magenta',
}
const LOG_LINES = 8

function headline({ plugin, version, dsh }: GateResult, style: Style, outcome: string): string {
  return `${styleText('bold', oneLine(`${plugin}@${version}`))} on dsh ${oneLine(dsh)}: ${styleText(style, outcome)}`
}

function labelled(label: string, text: string | undefined): string[] {
  return text ? [`    ${styleText('dim', `${label}:`)} ${oneLine(text)}`] : []
}

function findingLines({ severity, stage, code, message, cause, fix, log, screenshot }: Finding): string[] {
  const logLines = log ? printable(log).split('\n').slice(0, LOG_LINES) : []
  return [
    `  ${styleText(severity === 'error' ? 'red' : 'yellow', severity)} ${styleText('dim', `${stage}/${code}`)} ${oneLine(message)}`,
    ...labelled('cause', cause),
    ...labelled('fix', fix),
    ...labelled('screenshot', screenshot),
    ...logLines.map((line) => styleText('dim', `    │ ${line}`)),
  ]
}

function requirementLines({ requires = [] }: Result): string[] {
  const rows = requires.map(({ name, range, host, met }) => [
    met ? '✓' : '✗',
    oneLine(name),
    oneLine(range),
    host ?? 'none',
  ])
  const table = [[' ', 'requires', 'range', 'the host has'], ...rows]
  const widthOf = (column: number): number => Math.max(...table.map((row) => row[column]?.length ?? 0))
  const lines = table.map((row) => `  ${row.map((cell, column) => cell.padEnd(widthOf(column))).join('  ')}`.trimEnd())
  return rows.length > 0 ? lines.map((line, index) => (index === 0 ? styleText('dim', line) : line)) : []
}

export function renderGateResult(result: GateResult): string {
  const { covered, enforced } = result.gate
  const advice = enforced ? '' : styleText('dim', ' (this host has no gate, so this is advice)')
  const title = headline(result, covered ? 'green' : 'red', covered ? 'covered' : 'not covered')
  return [title + advice, ...result.findings.flatMap(findingLines)].join('\n')
}

export function renderResult(result: Result): string {
  const { verdict, stages, findings, notChecked = [], reproduce } = result
  const marks = stages.map(({ name, status }) => `${styleText(STAGE_STYLES[status], STAGE_MARKS[status])} ${name}`)
  const baseline = baselineSentence(result)
  return [
    headline(result, VERDICT_STYLES[verdict], verdict),
    `  ${marks.join('  ')}`,
    ...findings.flatMap(findingLines),
    ...(baseline ? [`  ${oneLine(baseline)}`] : []),
    ...requirementLines(result),
    ...notChecked.map((gap) => `  ${styleText('dim', 'not checked:')} ${oneLine(gap)}`),
    ...(verdict !== 'compatible' && reproduce ? [`  ${styleText('dim', 'reproduce:')} ${oneLine(reproduce)}`] : []),
  ].join('\n')
}

// Results for a person at a terminal.

import { styleText } from 'node:util'
import type { Change } from '../changes/findings.ts'
import type { ChangesResult } from '../check/changes.ts'
import type { Repaired } from '../repair/repair.ts'
import { guideUrl } from '../report/links.ts'
import type { Finding, GateResult, Result, Stage, Verdict } from '../report/schema.ts'
import { baselineSentence, placesOf, STAGE_MARKS, usedSentence } from '../report/wording.ts'
import { oneLine, plural, printable } from '../system/text.ts'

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

export function findingLines(finding: Finding, { dsh, path }: Pick<GateResult, 'dsh' | 'path'>): string[] {
  const { severity, stage, code, message, cause, fix, log, screenshot, oldSignature, newSignature } = finding
  const logLines = log ? printable(log).split('\n').slice(0, LOG_LINES) : []
  return [
    `  ${styleText(severity === 'error' ? 'red' : 'yellow', severity)} ${styleText('dim', `${stage}/${code}`)} ${oneLine(message)}`,
    ...placesOf(finding, path).flatMap(({ file, line }) => labelled('at', `${file}:${line}`)),
    ...labelled('was', oldSignature),
    ...labelled('now', newSignature),
    ...labelled('cause', cause),
    ...labelled('fix', fix),
    ...labelled('guide', guideUrl(dsh, finding.guide)),
    ...labelled('screenshot', screenshot),
    ...logLines.map((line) => styleText('dim', `    │ ${line}`)),
  ]
}

function allFindingLines(result: GateResult): string[] {
  return result.findings.flatMap((finding) => findingLines(finding, result))
}

function footnote(label: string, texts: string[]): string[] {
  return texts.filter(Boolean).map((text) => `  ${styleText('dim', `${label}:`)} ${oneLine(text)}`)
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
  return [title + advice, ...allFindingLines(result)].join('\n')
}

export function renderResult(result: Result): string {
  const { verdict, stages, accepted = [], notChecked = [], reproduce } = result
  const marks = stages.map(({ name, status }) => `${styleText(STAGE_STYLES[status], STAGE_MARKS[status])} ${name}`)
  const baseline = baselineSentence(result)
  return [
    headline(result, VERDICT_STYLES[verdict], verdict),
    `  ${marks.join('  ')}`,
    ...allFindingLines(result),
    ...footnote('used', [usedSentence(result)]),
    ...footnote('accepted', [accepted.join(', ')]),
    ...(baseline ? [`  ${oneLine(baseline)}`] : []),
    ...requirementLines(result),
    ...footnote('not checked', notChecked),
    ...footnote('reproduce', verdict === 'compatible' ? [] : [reproduce ?? '']),
  ].join('\n')
}

export function renderChanges(result: ChangesResult): string {
  const { findings, from, notChecked } = result
  const found = `${plural(findings.length, 'symbol')} to change${from ? ` since ${from}` : ''}`
  const title =
    findings.length > 0 ? headline(result, 'red', found) : headline(result, 'green', 'it uses nothing that changed')
  return [title, ...allFindingLines(result), ...footnote('not checked', notChecked)].join('\n')
}

export function renderAllChanges({
  from,
  dsh,
  changes,
  notChecked,
}: {
  from: string
  dsh: string
  changes: Change[]
  notChecked: string[]
}): string {
  const marks = { removed: styleText('red', '-'), added: styleText('green', '+'), changed: styleText('yellow', '~') }
  const groups = [...Map.groupBy(changes, ({ side, kind }) => `${side}: ${kind}`)].flatMap(([title, group]) => [
    styleText('bold', title),
    ...group.flatMap(({ change, symbol, successor, oldSignature, newSignature, guide }) => [
      `  ${marks[change]} ${oneLine(successor ? `${symbol} → ${successor}` : symbol)}`,
      ...(change === 'changed' ? [...labelled('was', oldSignature), ...labelled('now', newSignature)] : []),
      ...labelled('guide', guideUrl(dsh, guide)),
    ]),
  ])
  return [
    ...groups,
    `${plural(changes.length, 'change')} from dsh ${from} to ${dsh}`,
    ...footnote('not checked', notChecked),
  ].join('\n')
}

export function renderRepaired({ result, repairs, refused, changes }: Repaired, isDryRun: boolean): string {
  const files = changes.map(({ path }) => path).join(', ')
  return [
    renderResult(result),
    ...footnote(
      isDryRun ? 'would repair' : 'repaired',
      repairs.map(({ symbol, successor }) => `${symbol} → ${successor}`),
    ),
    ...footnote(
      'not repaired',
      refused.map(({ symbol, why }) => `${symbol}. ${why}`),
    ),
    ...footnote(isDryRun ? 'would change' : 'changed', [files || 'no file']),
  ].join('\n')
}

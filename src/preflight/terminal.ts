import { styleText } from 'node:util'
import { unmetSentence, usedSentence } from '../report/wording.ts'
import { oneLine, plural } from '../system/text.ts'
import type { PreflightReport, PreflightResult, Summary } from './preflight.ts'

export function renderPreflight({ results, summary, warnings, newestSafe }: PreflightReport): string {
  const titleOf = ({ profile, from, dsh }: PreflightResult): string =>
    `Profile ${oneLine(profile)}, ${from && from !== dsh ? `from dsh ${from} to` : 'on dsh'} ${dsh}`
  return [
    ...[...Map.groupBy(results, titleOf)].flatMap(([title, own]) => [
      styleText('bold', title),
      ...own.flatMap(pluginLines),
      '',
    ]),
    ...warnings.map((warning) => `${styleText('yellow', 'warning')} ${oneLine(warning)}`),
    ...summary.map(countsLine),
    ...(newestSafe
      ? [
          `The newest release on which you lose nothing is dsh ${newestSafe.dsh} (${oneLine(newestSafe.channels.join(', '))}).`,
        ]
      : []),
    ...summary.flatMap(answerLines),
  ].join('\n')
}

function pluginLines(result: PreflightResult): string[] {
  const { gate, rows, remedy, disabled, lost, unknown, findings, notChecked = [] } = result
  const id = oneLine(`${result.plugin}@${result.version}`)
  const told = findings.filter(
    ({ code, symbol, severity }) => code !== 'not-covered' && (symbol || severity === 'error'),
  )
  const details = [
    ...(disabled
      ? [
          ['rows', rows.join(', ') || 'none of its own'],
          ['unmet', unmetSentence(gate)],
        ]
      : []),
    ...told.map(({ code, message, file, line }) => [code, file ? `${message} (${file}:${line})` : message]),
    ['used', usedSentence(result)],
    ...notChecked.map((gap) => ['not checked', gap]),
    ['remedy', remedy],
  ]
  const headline = lost
    ? `${styleText('red', '✗')} ${styleText('bold', id)} ${disabled ? 'would be disabled' : 'would load, and not work as it does now'}`
    : `${unknown ? styleText('magenta', '?') : styleText('green', '✓')} ${id} ${styleText('dim', whyItRuns(result))}`
  return [
    `  ${headline}`,
    ...details.flatMap(([label, text]) => (text ? `      ${styleText('dim', `${label}:`)} ${oneLine(text)}` : [])),
  ]
}

function whyItRuns({ gate, exempted }: PreflightResult): string {
  if (gate.covered) return 'is covered'
  return exempted ? 'is not covered, but is exempted' : 'is not covered, but this host has no gate'
}

function countsLine({ dsh, checked, plugins, rows, lost }: Summary): string {
  const disabled =
    plugins > 0
      ? `${plural(plugins, 'plugin')} (${plural(rows, 'row')})`
      : `nothing (${plural(checked, 'plugin')} checked)`
  const broken = lost > plugins ? `, and ${plural(lost - plugins, 'plugin')} would load and not work` : ''
  return `dsh ${dsh} would disable ${disabled}${broken}.`
}

function answerLines({ dsh, answer, commands, lost, unknown }: Summary): string[] {
  const why =
    lost > 0
      ? 'you would lose a plugin, or a part of one'
      : `we could not tell for ${unknown > 0 ? plural(unknown, 'plugin') : 'every profile'}`
  const sentence = {
    upgrade: styleText('green', `Upgrade to dsh ${dsh}.`),
    'upgrade-after-commands': styleText(
      'yellow',
      `Upgrade to dsh ${dsh} with ${commands.length > 0 ? 'these commands' : 'the remedies above'}, then restart it.`,
    ),
    wait: styleText('red', `Wait: on dsh ${dsh}, ${why}.`),
  }
  return [styleText('bold', sentence[answer]), ...commands.map((command) => `  ${command}`)]
}

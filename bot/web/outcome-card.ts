// One plugin on one host, on its repository's page: what users can do, and the findings of each copy.

import { isDeepStrictEqual } from 'node:util'
import { fileUrl, guideUrl } from '../../src/report/links.ts'
import { type Outcome, standingLabel, symbolsOf } from '../../src/report/outcome.ts'
import type { Finding, Place, Result } from '../../src/report/schema.ts'
import { gateOf, type Standing, standingOfCopy } from '../../src/report/standing.ts'
import type { CopyStatus, PluginStatus, RepositoryStatus } from '../../src/report/status.ts'
import {
  baselineSentence,
  entriesOf,
  placesOf,
  STAGE_MARKS,
  unmetSentence,
  usedSentence,
} from '../../src/report/wording.ts'
import { addCommand, addFromGitHubCommand } from '../../src/report/workarounds.ts'
import { copyable, outboundLink, outcomeLinks, pill, prose, tags } from './layout.ts'
import { type Content, html, type Markup } from './markup.ts'
import { anchorOf } from './site.ts'

const MEANINGS: Record<Standing, string> = {
  broken: 'What users can install fails on this host.',
  disabled: 'This host refuses to load what users can install, because its declarations do not cover the host.',
  unpublished: 'The default branch has the fix. Users get it when the author publishes.',
  'other-version': 'The version that npm installs by default does not work on this host, but another one does.',
  review: 'It passed, but uses something that this host lacks. A feature may be missing.',
  'needs-bump': 'It works, but its declarations do not cover this host.',
  untested: 'No run has confirmed it on this host.',
  compatible: 'What users can install passed on this host.',
}
/** Folders of a published package that its repository seldom holds. */
const BUILT = /(^|\/)(lib|dist|build|out|node_modules)\//

interface TitledCopy {
  title: Content
  copy: CopyStatus
  isOnNpm: boolean
}

type LinesOf = (finding: Finding) => Content[]

function fact(name: string, value: Content): Content {
  return value ? html`<dt>${name}</dt><dd>${value}</dd>` : undefined
}

function code(text: string | undefined): Content {
  return text && html`<code>${text}</code>`
}

function findingBlock(finding: Finding, dsh: string, lines: Content[]): Markup {
  const { severity, stage, message, symbol, successor, oldSignature, newSignature, cause, fix, log } = finding
  const guide = outboundLink(guideUrl(dsh, finding.guide), 'Upgrade guide')
  return html`<div class="finding stack ${severity}">
    <p class="row tight">
      <b class="tone">${severity === 'error' ? 'Error' : 'Warning'} in ${stage}</b>${symbol && html`<code><b>${symbol}</b></code>`}
      ${tags([finding.code, ...(finding.alsoOnBaseline ? ['not new with this host'] : [])])}
    </p>
    <pre>${message}</pre>
    <dl>
      ${fact(lines.length > 1 ? 'Lines' : 'Line', lines.length > 0 && html`<span class="row">${lines}</span>`)}
      ${fact('Successor', code(successor))}${fact('Before', code(oldSignature))}${fact('Now', code(newSignature))}
      ${fact('Cause', cause && prose(cause))}${fact('Fix', (fix || guide) && [prose(fix ?? ''), ' ', guide])}
    </dl>
    ${log && html`<details><summary>Output</summary><pre>${log}</pre></details>`}
  </div>`
}

function stageList({ stages }: Result): Markup {
  const items = stages.map(
    ({ name, status }) =>
      html`<li class="${status}"><span aria-hidden="true">${STAGE_MARKS[status]}</span> ${name}<span class="unseen">: ${status}</span></li>`,
  )
  return html`<ul class="row stages">${items}</ul>`
}

function resultBlock(result: Result, findings: Content): Markup {
  const { notChecked = [], accepted = [], reproduce, verdict } = result
  const [baseline, used] = [baselineSentence(result), usedSentence(result)]
  return html`
    <div class="row spread">${stageList(result)}${used && html`<p class="soft small">The check used ${used}.</p>`}</div>
    ${baseline && html`<p>${baseline}</p>`}
    ${findings}
    ${accepted.length > 0 && html`<p class="row tight soft small">The author has accepted the loss of ${accepted.map(code)}</p>`}
    ${notChecked.length > 0 && html`<details><summary>Not checked</summary>${notChecked.map((gap) => html`<p>${prose(gap)}</p>`)}</details>`}
    ${verdict !== 'compatible' && reproduce && html`<details><summary>Reproduce it</summary><pre>${reproduce}</pre></details>`}`
}

function copyLabel(copy: CopyStatus, standing: Standing): string {
  if (standing === 'untested' && copy.result) return 'inconclusive'
  if (standing === 'untested' && copy.silent) return 'the run never reported'
  return standingLabel({ standing, toReview: standing === 'review' ? symbolsOf(copy).length : undefined })
}

/** What the reader sees of the findings. Logs differ from run to run. */
function gistOf({ result }: CopyStatus): unknown[] {
  return result?.findings.map((finding) => [finding.severity, finding.message, finding.symbol, placesOf(finding)]) ?? []
}

function copyBlock({ title, copy }: TitledCopy, above: TitledCopy | undefined, linesOf: LinesOf): Markup {
  const { result, runUrl } = copy
  const [gate, standing] = [gateOf(copy), standingOfCopy(copy)]
  const isRepeat = above && gistOf(copy).length > 0 && isDeepStrictEqual(gistOf(copy), gistOf(above.copy))
  const findings = isRepeat
    ? html`<p class="soft">The same findings as above.</p>`
    : result && entriesOf(result).map((finding) => findingBlock(finding, result.dsh, linesOf(finding)))
  return html`<div class="stack">
    <div class="row">
      <h4>${title}</h4>${pill(standing, copyLabel(copy, standing))}<span class="small">${outboundLink(runUrl, 'Run')}</span>
    </div>
    ${!result && !gate.covered && html`<p class="soft">Not covered: <code>${unmetSentence(gate)}</code></p>`}
    ${result && resultBlock(result, findings)}
  </div>`
}

function copiesOf({ published, hosts }: PluginStatus, { dsh, pullRequest }: Outcome): TitledCopy[] {
  const host = hosts[dsh]
  if (!host) return []
  const onNpm = (copy: CopyStatus, version = copy.version): TitledCopy => {
    return { title: [`Version ${version} on npm`, copy.tag && tags([copy.tag])], copy, isOnNpm: true }
  }
  const inGit = (name: string, copy: CopyStatus): TitledCopy => {
    const details = [copy.result?.version ?? copy.version, copy.commit && `at ${copy.commit.slice(0, 7)}`]
    return { title: html`${name} <span class="soft">${details.join(' ')}</span>`, copy, isOnNpm: false }
  }
  return [
    ...(published ? [onNpm(host.installable, published)] : []),
    ...(host.alternative ? [onNpm(host.alternative)] : []),
    inGit('Default branch', published ? host.defaultBranch : host.installable),
    ...(host.pullRequest && pullRequest ? [inGit(`Pull request #${pullRequest.number}`, host.pullRequest)] : []),
  ]
}

/** A line of a published copy is linked to a tested commit with the same finding there, or else to its own. */
function lineLinks(copies: TitledCopy[], path: string, repositoryUrl: string): (own: TitledCopy) => LinesOf {
  const keyOf = ({ symbol }: Finding, { file, line }: Place): string => `${symbol} ${file}:${line}`
  const commits = new Map(
    copies
      .filter(({ isOnNpm }) => !isOnNpm)
      .toReversed()
      .flatMap(({ copy }) =>
        (copy.result?.findings ?? []).flatMap((one) =>
          placesOf(one, path).map((place) => [keyOf(one, place), copy.commit] as const),
        ),
      ),
  )
  return ({ copy, isOnNpm }) =>
    (finding) =>
      placesOf(finding, path).map((place) => {
        const { file, line } = place
        const commit = isOnNpm
          ? (commits.get(keyOf(finding, place)) ?? (!BUILT.test(file) && copy.commit))
          : copy.commit
        const text = code(`${file}:${line}`)
        return (commit && outboundLink(fileUrl(repositoryUrl, commit, file, line), text)) || text
      })
}

/** The version to install, or else a workaround. */
function advice({ plugin, install, command }: Outcome, repository: string, { path }: PluginStatus): Content {
  const fromGitHub = install?.commit && path === '.' ? addFromGitHubCommand(repository, install.commit) : undefined
  const add = install && (install.commit ? fromGitHub : addCommand('web', `${plugin}@${install.version}`))
  const sentence = install
    ? `To install ${install.version}${install.untested ? ', which covers this host but is not tested on it yet' : ''}:`
    : command?.startsWith('npm')
      ? 'Until it is fixed, users can go back to the last good host:'
      : 'As a workaround, users can run this at their own risk, then restart dsh:'
  const shown = install ? add : command
  return shown && html`<p>${sentence}</p>${copyable(shown, 'the command')}`
}

export function outcomeCard(outcome: Outcome, plugin: PluginStatus, { repository, url }: RepositoryStatus): Markup {
  const { standing, version, reason, dsh } = outcome
  const isPast = !(dsh in plugin.hosts) && !outcome.pending
  const isUnbuilt = plugin.unbuilt && standing === 'unpublished'
  const meaning = isPast
    ? 'As last seen: the repository no longer follows this host.'
    : (isUnbuilt && reason) || MEANINGS[standing]
  const copies = copiesOf(plugin, outcome)
  const linesFor = lineLinks(copies, plugin.path, url)
  return html`<article class="card divided" id="${anchorOf(outcome)}" tabindex="-1">
    <div class="stack">
      <div class="row spread"><h3>${outcome.plugin} ${version} <span class="soft">on dsh ${dsh}</span></h3>${pill(standing, standingLabel(outcome))}</div>
      <div class="row spread"><p class="soft">${prose(meaning)}</p>${outcomeLinks(outcome)}</div>
      ${isPast && reason && html`<pre>${reason}</pre>`}
      ${advice(outcome, repository, plugin)}
    </div>
    ${copies.map((copy, index) => copyBlock(copy, copies[index - 1], linesFor(copy)))}
  </article>`
}

// What is known of one plugin on one host: each copy that was tested, and its findings.
import type { Finding, Result } from '../../../src/report/schema.ts'
import { gateOf, type Outcome, type Standing, standingOfCopy } from '../../../src/report/standing.ts'
import type { Evidence, PluginStatus } from '../../../src/report/status.ts'
import { baselineSentence, STAGE_MARKS, unmetSentence } from '../../../src/report/wording.ts'
import { type Content, html, type Markup } from '../markup.ts'
import { anchorOf } from '../site.ts'
import { copyable, outboundLink, outcomeLinks, pill } from './parts.ts'

const MEANINGS: Record<Standing, string> = {
  broken: 'What users can install fails on this host.',
  disabled: 'This host refuses to load what users can install, because its declarations do not cover the host.',
  unpublished: 'The default branch has the fix. Users get it when the author publishes.',
  'needs-bump': 'It works, but its declarations do not cover this host.',
  untested: 'No run has confirmed it on this host.',
  compatible: 'What users can install passed on this host.',
}

/** A sentence from a report, with its `code spans` set as code. */
function prose(text: string): Content {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html`<code>${part}</code>` : part))
}

function findingBlock({ severity, stage, code, message, cause, fix, log }: Finding): Markup {
  return html`<div class="finding stack ${severity}">
    <p><b class="tone">${severity === 'error' ? 'Error' : 'Warning'} in ${stage}</b> <span class="tag">${code}</span></p>
    <pre>${message}</pre>
    ${cause && html`<p><b>Cause:</b> ${prose(cause)}</p>`}
    ${fix && html`<p><b>Fix:</b> ${prose(fix)}</p>`}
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

function resultBlock(result: Result): Markup {
  const { findings, notChecked = [], reproduce, verdict } = result
  const baseline = baselineSentence(result)
  return html`
    ${baseline && html`<p>${baseline}</p>`}
    ${findings.map(findingBlock)}
    ${notChecked.length > 0 && html`<details><summary>Not checked</summary>${notChecked.map((gap) => html`<p>${prose(gap)}</p>`)}</details>`}
    ${verdict !== 'compatible' && reproduce && html`<details><summary>Reproduce it</summary><pre>${reproduce}</pre></details>`}`
}

function copyBlock(title: string, evidence: Evidence): Markup {
  const { result, runUrl, silent } = evidence
  const gate = gateOf(evidence)
  const standing = standingOfCopy(evidence)
  const untested = result ? 'inconclusive' : silent ? 'the run never reported' : undefined
  return html`<div class="stack">
    <div class="row">
      <h4>${title}</h4>${pill(standing, standing === 'untested' ? untested : undefined)}
      <span class="small">${outboundLink(runUrl, 'Run')}</span>${result && stageList(result)}
    </div>
    ${!result && !gate.covered && html`<p class="soft">Not covered: <code>${unmetSentence(gate)}</code></p>`}
    ${result && resultBlock(result)}
  </div>`
}

function copyBlocks({ published, hosts }: PluginStatus, { dsh, pullRequest }: Outcome): Content {
  const host = hosts[dsh]
  return [
    host && published && copyBlock(`Version ${published} on npm`, host.installable),
    host && copyBlock('Default branch', published ? host.defaultBranch : host.installable),
    host?.pullRequest && pullRequest && copyBlock(`Pull request #${pullRequest.number}`, host.pullRequest),
  ]
}

export function evidenceCard(outcome: Outcome, plugin: PluginStatus): Markup {
  const { standing, command, reason, dsh } = outcome
  const isFollowed = dsh in plugin.hosts
  const meaning =
    isFollowed || outcome.pending ? MEANINGS[standing] : 'As last seen: the repository has moved on from this host.'
  return html`<article class="card divided" id="${anchorOf(outcome)}" tabindex="-1">
    <div class="stack">
      <div class="row spread"><h3>${outcome.plugin} <span class="soft">on dsh ${dsh}</span></h3>${pill(standing)}</div>
      <div class="row spread"><p class="soft">${meaning}</p>${outcomeLinks(outcome)}</div>
      ${!isFollowed && reason && html`<pre>${reason}</pre>`}
      ${command && html`<p>Meanwhile, users can run this at their own risk, then restart dsh:</p>${copyable(command, 'the command')}`}
    </div>
    ${copyBlocks(plugin, outcome)}
  </article>`
}

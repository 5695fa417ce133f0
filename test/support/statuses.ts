// Made-up statuses, in the shape that reconcile produces.
import type { Finding, Gate, Result, Verdict } from '../../src/report/schema.ts'
import type { CopyStatus, HostStatus, PluginStatus, RepositoryStatus } from '../../src/report/status.ts'

export const OLD = '0.2.1-rc.2'
export const NEW = '0.2.2-alpha.2'

/** Markup, mentions and terminators of every format that we write. */
export const HOSTILE =
  '<script>alert(1)</script>"><img src=x onerror=alert(2)> ]]> ]]> @everyone <!channel> <at user_id="all"></at> `*[x](https://evil.test)* &lt; \u0000\uffff\ud800'

const STAGES = ['declarations', 'install', 'boot', 'tools', 'turn', 'use', 'browser', 'code'] as const

export function missingExport(name = 'defineTool', plugin = 'dsh-greeter'): Finding {
  return {
    stage: 'boot',
    severity: 'error',
    code: 'missing-export',
    message: `${plugin}: The requested module '@deepseek-ai/dsh-tools' does not provide an export named '${name}'`,
    cause: `The plugin imports \`${name}\`, which this host does not export.`,
    fix: 'Import what replaced it.',
  }
}

export function lacking(symbol: string, rest: Partial<Finding> = {}): Finding {
  const message = `This host has no ${symbol}.`
  return { stage: 'code', severity: 'warning', code: 'symbol-gone', message, symbol, ...rest }
}

/** Without a verdict, nothing has reported on this copy. */
export function evidence(
  verdict?: Verdict,
  { covered = verdict !== 'needs-bump', enforced = true, ...extra }: any = {},
): CopyStatus {
  const gate: Gate = { covered, enforced, unmet: covered ? {} : { '@deepseek-ai/dsh-tools': OLD } }
  if (!verdict) return { gate }
  const findings: Finding[] = extra.findings ?? (verdict === 'broken' ? [missingExport()] : [])
  const errors = findings.filter(({ severity }) => severity === 'error').map(({ stage }) => stage)
  const stages = STAGES.map((name) => {
    const hasFailed = name === 'declarations' ? !covered : errors.includes(name)
    return { name, status: hasFailed ? 'failed' : 'passed', ms: 100 }
  })
  const result: Result = {
    plugin: 'dsh-greeter',
    version: '1.0.0',
    dsh: NEW,
    gate,
    verdict,
    stages,
    findings,
    ...extra,
  }
  return { gate, result, runUrl: 'https://github.test/acme/greeter/actions/runs/7' }
}

export function host(installable: CopyStatus, rest: Partial<HostStatus> = {}): HostStatus {
  return { installable, defaultBranch: installable, ...rest }
}

export function plugin(name: string, hosts: PluginStatus['hosts'], rest: Partial<PluginStatus> = {}): PluginStatus {
  return { name, path: '.', published: '1.0.0', hosts, ...rest }
}

export function status(
  repository: string,
  plugins: PluginStatus[],
  rest: Partial<RepositoryStatus> = {},
): RepositoryStatus {
  const url = `https://github.test/${repository}`
  const hosts = plugins.flatMap((each) => Object.values(each.hosts))
  return {
    repository,
    private: false,
    url,
    channels: ['latest', 'next', 'alpha'],
    plugins,
    ...(hosts.some((each) => each.pullRequest) && {
      pullRequest: { number: 12, url: `${url}/pull/12`, draft: false, hosts: [NEW] },
    }),
    ...(hosts.some((each) => each.defaultBranch.result?.verdict === 'broken') && {
      issue: { number: 13, url: `${url}/issues/13` },
    }),
    ...rest,
  }
}

/** A repository with one plugin, named after it. */
export function onNew(repository: string, onHost: HostStatus, rest: Partial<RepositoryStatus> = {}) {
  return status(repository, [plugin(`dsh-${repository.split('/')[1]}`, { [NEW]: onHost })], rest)
}

export const PASSING = host(evidence('compatible'))
export const AWAITED = host(evidence())
export const DISABLED = host(evidence('needs-bump'), { pullRequest: evidence('compatible') })
export const UNPUBLISHED = host(evidence('needs-bump'), { defaultBranch: evidence('compatible') })

export function toReview(...symbols: string[]) {
  return host(evidence('compatible', { findings: symbols.map((symbol) => lacking(symbol)) }))
}

export function brokenBy(...findings: Finding[]) {
  return host(evidence('broken', { findings, baseline: { dsh: OLD, outcome: 'regression' } }))
}

/** The `index`th repository of a release day: one in five needs a bump, and one in twenty is broken. */
export function typicalStatus(index: number) {
  const name = `dsh-plugin-${index}`
  const broken = brokenBy(missingExport(['defineTool', 'ToolError', 'renderText'][index % 3], name))
  const rare = { 0: broken, 1: UNPUBLISHED, 2: AWAITED }[index % 20]
  const hosts = { [OLD]: PASSING, [NEW]: rare ?? (index % 5 === 4 ? DISABLED : PASSING) }
  return status(`owner-${Math.floor(index / 5)}/plugin-${index}`, [plugin(name, hosts)])
}

const SYMBOLS = [
  ['settings.register'],
  ['settings.plugin.item', 'plugins.settings.section'],
  ['dsh-settings#settingsNamespace'],
  ['Session.events'],
  ['agent/session-start', 'agent/created'],
]

/** As `typicalStatus`, but each broken plugin names three symbols, and one in twenty has them to review. A few are common. */
export function statusWithSymbols(index: number) {
  const typical = typicalStatus(index)
  const picks = [(index % 7) % 3, 3 + ((index % 3) % 2), 5 + ((index * 7919) % 41) * (index % 3 || 1)]
  const findings = (severity: Finding['severity']) =>
    picks.map((pick) => {
      const [symbol, successor] = SYMBOLS[pick] ?? [`dsh-client-ui#Icon${pick}`, `dsh-client-ui#Icon${pick}Regular`]
      return lacking(symbol!, {
        severity,
        successor,
        guide: pick % 3 === 1 ? `docs/upgrade-guide/${pick}/guide.md` : undefined,
      })
    })
  const onHost = {
    0: brokenBy(...findings('error')),
    3: host(evidence('compatible', { findings: findings('warning') })),
  }[index % 20]
  return onHost
    ? status(typical.repository, [plugin(`dsh-plugin-${index}`, { [OLD]: PASSING, [NEW]: onHost })])
    : typical
}

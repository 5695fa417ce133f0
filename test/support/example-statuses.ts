// Example repositories with every kind of result, for the tests of the pages and for docs/status-page.png.
import type { Finding } from '../../src/report/schema.ts'
import { evidence, host, lacking, NEW, OLD, plugin, status } from './statuses.ts'

export const COMMIT = '4f9c2d1e8b7a6053c4d2e1f0a9b8c7d6e5f40312'
export const GUIDE = `docs/upgrade-guide/v${OLD}/session-start/guide.md`
const used = { tools: 3, routes: 2, components: 4 }

const RENAMED = lacking('agent/session-start', {
  stage: 'use',
  severity: 'error',
  code: 'regression',
  message: `The listener for "agent/session-start" ran on dsh ${OLD}, and never runs on this host.`,
  fix: 'Listen to `agent/created` as well, to keep older hosts working.',
  file: 'src/index.ts',
  line: 42,
  successor: 'agent/created',
  guide: GUIDE,
})
const GONE = lacking('Session.events', {
  fix: 'Use what replaced it. If the loss is known and harmless, list the symbol under `accept`.',
  file: 'src/history.ts',
  line: 17,
  otherPlaces: [{ file: 'src/export.ts', line: 88 }],
  oldSignature: 'readonly events: readonly SessionEvent[]',
  screenshot: '/home/runner/work/_temp/dsh-lockstep/page.png',
})

function copy(version: string, findings: Finding[] = [], fields = {}) {
  const isBroken = findings.some(({ severity }) => severity === 'error')
  const baseline = isBroken ? { dsh: OLD, outcome: 'regression' } : undefined
  return { ...evidence(isBroken ? 'broken' : 'compatible', { version, findings, used, baseline }), version, ...fields }
}

function published(version: string, findings: Finding[] = []) {
  return host(copy(version, findings), { defaultBranch: copy(version, findings, { commit: COMMIT }) })
}

export const SEARCH = status('example/dsh-search', [
  plugin('dsh-search', { [OLD]: published('2.3.1'), [NEW]: published('2.3.1', [RENAMED]) }, { published: '2.3.1' }),
])

const withNext = {
  ...published('0.5.0'),
  installable: { ...evidence('needs-bump', { version: '0.4.0', used }), version: '0.4.0' },
  alternative: copy('0.5.0-beta.1', [], { tag: 'next' }),
}
export const TOOLBOX = status('example/toolbox', [
  plugin(
    '@example/history',
    { [OLD]: published('1.2.0'), [NEW]: published('1.2.0', [GONE]) },
    { published: '1.2.0', path: 'packages/history' },
  ),
  plugin(
    '@example/sidebar',
    { [OLD]: published('0.4.0'), [NEW]: withNext },
    { published: '0.4.0', path: 'packages/sidebar' },
  ),
])

const inGit = host(copy('2.4.0', [], { commit: COMMIT }))
export const FORK = status('another/dsh-search', [
  plugin(
    'dsh-search',
    { [OLD]: inGit, [NEW]: inGit },
    { published: undefined, namesake: { repository: SEARCH.repository } },
  ),
])

const skipped = host({ ...evidence(), skipped: true })
export const UNCHECKED = status('example/dsh-notes', [plugin('dsh-notes', { [OLD]: skipped, [NEW]: skipped })], {
  obstacle: 'The repository has no workflow that runs the check. `dsh-lockstep init` adds one.',
})

export const EXAMPLES = [SEARCH, TOOLBOX, FORK, UNCHECKED]

// The built Action on the real host, from a folder with no node_modules.

import { chmodSync, cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import which from 'which'
import { withSection } from '../../src/github/markers.ts'
import { openReports } from '../../src/github/sealed-report.ts'
import { annotationsIn } from '../stand-ins/github/workflows.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { runAction, type StepOptions } from '../stand-ins/runner.ts'
import { builtAction } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { outcome } from '../support/plugins.ts'

const HOST = '0.1.0-rc.8'

function checkout(sample: string, files = {}, below = '.') {
  const root = folder({ '.git/HEAD': '', ...files })
  cpSync(join('test/plugins', sample), join(root, below), { recursive: true, force: false })
  return root
}

const step = (workspace: string, inputs = {}, event?: StepOptions['event']) =>
  runAction({ action: builtAction(), workspace, inputs, event })
const reportIn = (log: string) => openReports(annotationsIn(log).map(({ message }) => message))
const request = (fields = {}) => ({ format: 1, checks: [{ hosts: [HOST], paths: ['.'] }], ...fields })

it('passes a plugin with a browser half, with outputs and a summary, and no report for a bot', async () => {
  const { code, outputs, summary, results, log } = await step(checkout('ui-ok'), { dsh: HOST })
  expect(code, log).toBe(0)
  expect(outputs).toMatchObject({ verdict: 'compatible', hosts: `["${HOST}"]` })
  expect(results[0]!.stages).toContainEqual(expect.objectContaining({ name: 'browser', status: 'passed' }))
  expect(summary).toContain(`| \`${HOST}\` | ✅ compatible |`)
  expect(annotationsIn(log)).toEqual([])
})

it('fails on an uncovered host, and points at the declaration', async () => {
  const root = checkout('stale-pin', {}, 'packages/pin')
  const { code, outputs, log } = await step(root, { dsh: HOST })
  expect({ code, verdict: outputs.verdict }).toEqual({ code: 1, verdict: 'needs-bump' })
  const { path, line, level } = annotationsIn(log)[0]!
  expect({ path, level }).toEqual({ path: 'packages/pin/package.json', level: 'failure' })
  expect(readFileSync(join(root, path!), 'utf8').split('\n')[line! - 1]).toContain('0.1.0-rc.6')
})

it("lets a plugin's output forge no annotation, and obeys fail-on", async () => {
  const forged = '\n::notice::forged\n  ::error::forged ##[error]forged'
  const code = `export function apply() { console.log(${JSON.stringify(forged)}); throw new Error(${JSON.stringify(forged)}) }`
  const run = await step(checkout('apply-throws', { 'index.js': code }), { dsh: HOST, 'fail-on': 'none' })
  expect(run).toMatchObject({ code: 0, outputs: { verdict: 'broken' } })
  expect(annotationsIn(run.log)).toMatchObject([{ level: 'warning', path: 'index.js' }])
  expect(run.log).not.toContain('##[')
})

it.runIf(process.platform === 'linux').each([
  ['github-hosted', /sysctl --write kernel.apparmor_restrict_unprivileged_userns=0/, { tools: 1 }],
  ['self-hosted', /^$/, {}],
])('on a %s runner whose bubblewrap is denied its namespaces, sudo runs %s', async (runner, commands, used) => {
  const bin = folder({
    sudo: '#!/bin/sh\necho "$@" >> "$(dirname "$0")/calls"\n',
    bwrap: `#!/bin/sh\n[ -s "\${0%/*}/calls" ] && exec ${which.sync('bwrap')} "$@"\necho 'bwrap: setting up uid map: Permission denied'\n`,
    calls: '',
  })
  for (const name of ['sudo', 'bwrap']) chmodSync(join(bin, name), 0o755)
  const env = { PATH: `${bin}:${process.env.PATH}`, RUNNER_ENVIRONMENT: runner }
  const { results } = await runAction({
    action: builtAction(),
    workspace: checkout('tool-ok'),
    inputs: { dsh: HOST },
    env,
  })
  expect(readFileSync(join(bin, 'calls'), 'utf8')).toMatch(commands)
  expect([results[0]!.verdict, results[0]!.used]).toEqual(['compatible', used])
})

describe('for reconcile', () => {
  it('takes the targets of our pull request from its body, and reports in annotations', async () => {
    const repo = { id: 1 }
    const body = withSection('', request({ bump: true }), 'Hello')
    const payload = { pull_request: { body, head: { ref: 'dsh-lockstep-bump', repo }, base: { repo } } }
    const manifest = JSON.parse(readFileSync('test/plugins/stale-pin-broken/package.json', 'utf8'))
    const bumped = { ...manifest, peerDependencies: { '@deepseek-ai/dsh-tools': HOST } }
    const root = checkout('stale-pin-broken', { 'package.json': bumped })
    const { code, log } = await step(root, { dsh: 'no-such-tag' }, { name: 'pull_request', payload })
    expect(code).toBe(1)
    expect(reportIn(log)).toMatchObject([
      { path: '.', dsh: HOST, verdict: 'broken', findings: [{ code: 'missing-export' }] },
    ])

    payload.pull_request.head.repo = { id: 2 }
    const forks = await step(root, { dsh: 'no-such-tag' }, { name: 'pull_request', payload })
    expect(forks.log).toContain('"no-such-tag" is not a published version')
  })

  it("tests npm's copy, without the calls of a newer version", async () => {
    const registry = await startRegistry()
    onTestFinished(() => registry.close())
    const sample = (file: string) => readFileSync(join('test/plugins/config-only', file), 'utf8')
    const manifest = { ...JSON.parse(sample('package.json')), name: '@ada/greeter' }
    registry.publish({ ...manifest, version: '0.9.0' }, { 'cordis.patch.yml': sample('cordis.patch.yml') })
    const root = checkout('config-only', {
      'package.json': manifest,
      '.npmrc': `@ada:registry=${registry.url}\n`,
      '.github/dsh-lockstep.yml': 'plugins:\n  - calls: [{ tool: unpublished }]\n',
    })
    const checks = [{ hosts: [HOST], paths: [], npm: [['.', '0.9.0']] }]
    const results = reportIn((await step(root, { request: JSON.stringify(request({ checks })) })).log)
    expect(results).toMatchObject([{ version: '0.9.0', verdict: 'compatible' }])
    expect(results![0]!.path).toBeUndefined()
  })

  it('waits for the host and the copy that a mirror lacks, and checks the rest', async () => {
    const checks = [
      { hosts: [HOST, '0.9.0'], paths: ['.'] },
      { hosts: [HOST], paths: [], npm: [['.', '7.0.0']] },
    ]
    const { code, log } = await step(checkout('config-only'), { request: JSON.stringify(request({ checks })) })
    expect(code, log).toBe(0)
    expect(reportIn(log)!.map(outcome)).toEqual([
      'compatible',
      'inconclusive install/host-half-published',
      'inconclusive install/registry-error',
    ])
    expect(reportIn(log)!.flatMap(({ findings }) => findings.filter(({ actionable }) => actionable))).toEqual([])
  })

  it('reports settings that cannot be used, and leaves a dispatched run green', async () => {
    const root = checkout('tool-ok', { '.github/dsh-lockstep.yml': 'plugins:\n  - patch: missing.yml\n' })
    const { code, log } = await step(root, { request: JSON.stringify(request()) })
    expect(code, log).toBe(0)
    const findings = [{ actionable: true, message: expect.stringContaining('missing.yml') }]
    expect(reportIn(log)).toMatchObject([{ verdict: 'inconclusive', findings }])
  })
})

it.each([
  [{ mode: 'chek' }, 'Did you mean "check"?'],
  [{ 'fail-on': 'broke' }, 'Did you mean "broken"?'],
  [{ request: '{"format":2}' }, 'The input "request"'],
  [{}, 'no dsh plugin here'],
])('says what is wrong with %j in one annotation', async (inputs, message) => {
  const { code, log } = await step(folder(), inputs)
  expect(code).toBe(1)
  expect(annotationsIn(log)).toMatchObject([{ level: 'failure', message: expect.stringContaining(message) }])
  expect(log).not.toContain('main.js')
})

// What the public is told of a repository: which copy users get, and which version they should install.
import { describe, expect, it } from 'vitest'
import { WORKFLOW_FILE } from '../../src/github/workflows.ts'
import { badgeOf } from '../../src/render/badge.ts'
import { summarize } from '../../src/report/outcome.ts'
import type { Judge } from '../stand-ins/runner.ts'
import { github, NEW, OLD, plugin, type Scene, SETTINGS, scene } from './scene.ts'

const WIDE = `>=${OLD}`
const covered = (fields = {}, files = {}) => scene({ 'package.json': plugin('greeter', WIDE, fields), ...files })
const summary = (s: Scene) => summarize(s.last!.status!)
const outcome = (s: Scene, host = NEW) => summary(s).outcomes.find(({ dsh }) => dsh === host)!
const badge = (s: Scene) => badgeOf(summary(s), s.channels).message
/** Version 1.0.0 on npm declares only OLD. */
const stale: Judge = ({ path, version }) => (!path && version === '1.0.0' ? 'needs-bump' : 'compatible')

async function released(s: Scene, judge = stale) {
  await s.release(NEW)
  await s.settle(judge)
}

describe('a package on npm with the same name', () => {
  it.each([
    ['names no repository', {}],
    ['has the same author', { author: { name: 'Acme' } }],
    ['names a mirror', { repository: 'https://gitee.com/acme/greeter.git' }],
  ])('is what users get when it %s', async (_, fields) => {
    const s = await covered({ author: 'acme <team@acme.test>' })
    s.registry.publish(plugin('greeter', OLD, fields))
    await released(s)
    expect(badge(s)).toBe('fixed, not yet published')
    expect(outcome(s).install).toBeUndefined()
  })

  it('is what users get when it names the address from before a rename', async () => {
    const s = await covered()
    const former = s.repo.fullName
    s.repo.rename(`${s.repo.state.name}-renamed`)
    await s.changed()
    s.publish(plugin(), `github:${former}`)
    await released(s)
    expect(outcome(s)).toMatchObject({ standing: 'unpublished', source: 'npm' })
  })

  it.each([
    ['names another repository', { repository: 'github:acme/original' }],
    ['names one that is gone', { repository: 'github:acme/gone' }],
    ['has its home page in another', { homepage: 'https://github.com/acme/original#readme' }],
    ['has another author', { author: 'Example' }],
    ['is no plugin', { dsh: undefined, peerDependencies: undefined }],
  ])("is marked as someone else's when it %s", async (_, fields) => {
    const s = await covered({ author: 'Acme' })
    s.registry.publish(plugin('greeter', OLD, fields))
    await released(s)
    expect(outcome(s)).toMatchObject({ standing: 'compatible', source: 'repository', namesake: true })
    expect(outcome(s).install).toEqual({ version: '1.0.0', commit: s.repo.head() })
    await s.sync()
    expect(github.requests).toEqual([])
  })
  github.createRepository('acme/original', { 'package.json': plugin() }, { install: false })
})

it.each([
  ['works, not yet published', 'its build is not committed', {}, {}],
  ['compatible', 'its build is committed', {}, { 'lib/index.js': '' }],
  ['compatible', 'an install builds it', { scripts: { prepare: 'tsc' } }, {}],
])('a plugin that is not on npm is "%s" when %s', async (message, _, fields, files) => {
  expect(badge(await covered({ main: './lib/index.js', ...fields }, files))).toBe(message)
})

describe('the version to install', () => {
  async function withNext(latestRange: string) {
    const s = await covered()
    s.publish(plugin('greeter', latestRange))
    s.publish(plugin('greeter', WIDE, { version: '1.1.0' }))
    s.publish(plugin('greeter', WIDE, { version: '1.2.0', deprecated: 'Do not use.' }))
    s.registry.tag('latest', '1.0.0', 'greeter')
    s.registry.tag('next', '1.1.0', 'greeter')
    return s
  }
  const add = (version: string) => `dsh plugin --profile web add greeter@${version}`

  it('is a fix under another dist-tag, which is checked', async () => {
    const s = await withNext(OLD)
    await s.release(NEW)
    expect(outcome(s)).toMatchObject({ standing: 'disabled', install: { version: '1.1.0', untested: true } })
    await s.settle(stale)
    expect(badge(s)).toBe('works in 1.1.0')
    expect(outcome(s)).toMatchObject({ version: '1.0.0', command: add('1.1.0'), pending: undefined })
    expect(outcome(s).install).toEqual({ version: '1.1.0', tag: 'next' })
  })

  it('is that fix for a crash too, once it has passed', async () => {
    const s = await withNext(WIDE)
    await s.release(NEW)
    const judge: Judge = ({ path, version }) => (!path && version === '1.0.0' ? 'broken' : 'compatible')
    await s.answer(judge)
    expect(outcome(s)).toMatchObject({ standing: 'broken', install: undefined, pending: true })
    await s.settle(judge)
    expect(outcome(s)).toMatchObject({ standing: 'other-version', command: add('1.1.0') })
  })

  it('is none when that version fails, which opens no issue', async () => {
    const s = await withNext(OLD)
    await released(s, (asked) => (asked.version === '1.1.0' ? 'broken' : stale(asked)))
    expect(outcome(s)).toMatchObject({ standing: 'unpublished', install: undefined })
    expect(s.repo.issues).toEqual([])
  })

  it('is an older one on each host that the newest has dropped', async () => {
    const newest = plugin('greeter', '0.2.1-rc.1', { version: '2.0.0' })
    const s = await scene({ 'package.json': newest })
    s.publish(plugin('greeter', OLD, { version: '1.4.0' }))
    s.publish(plugin('greeter', NEW, { version: '1.5.0' }))
    s.publish(newest)
    await s.release(NEW, 'next')
    await s.settle()
    expect([outcome(s, OLD).command, outcome(s, NEW).command]).toEqual([add('1.4.0'), add('1.5.0')])
    expect(badge(s)).toBe('works in 1.4.0')
  })

  it('is not an early version that declared nothing, on a new host', async () => {
    const s = await covered()
    s.publish(plugin('greeter', '*', { version: '0.1.0' }))
    s.publish(plugin())
    await s.release(NEW)
    expect(outcome(s)).toMatchObject({ install: undefined, command: undefined })
    await s.settle(stale)
    expect(outcome(s).command).toContain('allow-version greeter@1.0.0')
  })
})

describe('why nothing is tested', () => {
  it.each([
    ['no workflow', { [WORKFLOW_FILE]: undefined }, 'no workflow'],
    ['a slip in the settings', { [SETTINGS]: 'chanels: [latest]\n' }, 'Did you mean "channels"?'],
    ["a slip in a channel's name", { [SETTINGS]: 'channels: [lastest]\n' }, 'has a release: lastest'],
  ])('is told for %s', async (_, files, words) => {
    const s = await covered({}, files)
    expect(s.last!.status!.obstacle).toContain(words)
    expect(badge(s)).toBe('not tested yet')
  })

  it("is each plugin's reason, until it is mended", async () => {
    const s = await covered()
    s.repo.push({ [SETTINGS]: 'chanels: [latest]\n' })
    await s.changed()
    expect(outcome(s, OLD)).toMatchObject({ standing: 'untested', reason: expect.stringContaining('chanels') })
    s.repo.push({ [SETTINGS]: null })
    await s.changed()
    await s.settle()
    expect([s.last!.status!.obstacle, badge(s)]).toEqual([undefined, 'compatible'])
  })
})

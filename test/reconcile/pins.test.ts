// The pull request for a host that the gate covers already.
import { expect, it } from 'vitest'
import { BRANCH, github, NEW, NEWER, OLD, plugin, type Scene, SETTINGS, scene, TOOLS } from './scene.ts'

const pinned = (range = `>=${OLD}`) => plugin('greeter', range, { devDependencies: { [TOOLS]: OLD } })
const covered = (files = {}) => scene({ 'package.json': pinned(), ...files })
const pinOf = (s: Scene, ref?: string) => JSON.parse(s.repo.read('package.json', ref)!).devDependencies[TOOLS]

it('moves the pins and the lockfile with `latest` and `next`, in one pull request', async () => {
  const packages = { '': pinned(), [`node_modules/${TOOLS}`]: { version: OLD, dev: true } }
  const s = await covered({ 'package-lock.json': { lockfileVersion: 3, packages } })
  expect(s.repo.pulls).toEqual([])
  for (const [host, tag] of [
    [NEW, 'latest'],
    [NEWER, 'next'],
  ] as const) {
    await s.release(host, tag)
    expect(s.repo.pulls).toMatchObject([{ draft: true, title: `Build against dsh ${host}` }])
    const lock = JSON.parse(s.repo.read('package-lock.json', BRANCH)!)
    expect([pinOf(s, BRANCH), lock.packages[`node_modules/${TOOLS}`].version]).toEqual([host, host])
    await s.settle()
    expect([s.pull.draft, s.host(host).installable.result?.verdict]).toEqual([false, 'compatible'])
    // npm refuses a prerelease of another version, so the second also gains a term in its peer range.
    expect(s.pull.body).toContain(host === NEW ? 'Users need no new version' : 'npm publish')
  }
  s.repo.merge(s.pull)
  await s.changed()
  await s.settle()
  await s.sync()
  expect([s.repo.pulls.length, github.requests]).toEqual([1, []])
})

it.each([
  ['`alpha` alone', {}, 'alpha'],
  ['`dev-pins: false`', { [SETTINGS]: 'dev-pins: false\n' }, 'latest'],
  ['a channel that is not followed', { [SETTINGS]: 'channels: [latest]\n' }, 'next'],
])('opens none, and reads nothing, for %s', async (_, files, tag) => {
  const s = await covered(files)
  await s.release(NEW, tag)
  expect([s.repo.pulls, github.reads]).toEqual([[], 0])
})

it('becomes the bump of the declarations when a release needs one', async () => {
  const s = await scene({ 'package.json': pinned(`>=${OLD} <=${NEW}`) })
  await s.release(NEW)
  await s.release(NEWER)
  expect(s.repo.pulls).toMatchObject([{ title: `Support dsh ${NEWER}` }])
  expect(s.pull.body).toMatch(/publish a new version:\*\*\n\n```sh\nnpm version patch && npm publish\n```\n\n<sub>/)
})

it('stays a draft when only the new pins fail, and the default branch keeps its pass', async () => {
  const s = await covered()
  await s.release(NEW)
  await s.settle(({ dsh, read }) => (dsh === NEW && read('package.json')!.includes(NEW) ? 'broken' : 'compatible'))
  expect([s.pull.draft, s.host(NEW).installable.result?.verdict]).toEqual([true, 'compatible'])
  expect(s.issue.body).toContain('in the bump')
})

it('is not opened again after a person closes it, and keeps its host after they push to it', async () => {
  const s = await covered()
  await s.release(NEW)
  s.repo.close(s.pull)
  await s.changed()
  expect(s.repo.pulls).toHaveLength(1)
  await s.release(NEWER)
  s.repo.push({ 'index.js': 'mine' }, { branch: s.pull.head.ref })
  await s.changed()
  await s.settle()
  expect(s.pull).toMatchObject({ draft: false, title: `Build against dsh ${NEWER}` })
})

it('is closed when the author moves the pins', async () => {
  const s = await covered()
  await s.release(NEW)
  s.repo.push({ 'package.json': s.repo.read('package.json', BRANCH) })
  await s.changed()
  expect(s.repo.pulls).toMatchObject([{ state: 'closed' }])
})

it('carries a changeset, and names a pin in a workflow and the missing engines.dsh', async () => {
  const ci = `on: push\njobs:\n  test:\n    steps:\n      - run: npm install -g @deepseek-ai/dsh@${OLD}\n`
  const s = await scene({ 'package.json': pinned(OLD), '.changeset/config.json': {}, '.github/workflows/ci.yml': ci })
  await s.release(NEW)
  const changeset = Object.keys(s.repo.files(BRANCH)).find((file) => file.endsWith('.md'))!
  expect(s.repo.read(changeset, BRANCH)).toContain('"greeter": patch')
  expect(s.pull.body).toContain(`This has a changeset: \`${changeset}\``)
  const notes = s.pull.body.split('Only you can change these:\n\n')[1]!.split('\n\n')[0]
  expect(notes).toMatch(/engines\.dsh.*\n.*workflows\/ci\.yml line 5/)
  expect(s.pull.body).not.toContain('npm publish')
})

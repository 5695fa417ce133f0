import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { pinLags, pinnedHosts } from '../../src/bump/pinned-hosts.ts'
import { loadRepository } from '../../src/plugin/repository.ts'
import { memoryFiles } from '../support/memory-files.ts'
import { bump, CORDIS, GONE, hostRegistry, minutesAgo, NEW, OLD, OLDEST, plugin, SETTINGS, TOOLS } from './fixtures.ts'

const BOTH = `${OLD} || ${NEW}`
const one = (fields: Record<string, unknown>, options?: Parameters<typeof bump>[1]) =>
  bump({ 'package.json': plugin(fields) }, options)
const pinned = { peerDependencies: { [TOOLS]: OLD }, devDependencies: { [TOOLS]: OLD } }

describe('supported ranges', () => {
  const claims = {
    version: OLD,
    description: `For dsh ${OLD}`,
    engines: { node: '>=22', dsh: OLD },
    dsh: {
      bundle: {},
      engines: { dsh: `>=${OLD} <0.2.2-0` },
      compatibility: { dsh: OLD, dshReleases: { [OLD]: 'compatible' } },
    },
    dshWorkshop: { compatibility: { dshVersions: [OLD] } },
    peerDependencies: { [TOOLS]: OLD, [CORDIS]: '~4.0.1', react: OLD },
  }

  test('move together, and nothing else does', async () => {
    const plan = await one(claims)
    expect(plan.json()).toEqual(
      plugin({
        ...claims,
        engines: { node: '>=22', dsh: BOTH },
        dsh: {
          bundle: {},
          engines: { dsh: `>=${OLD} <0.3.0-0` },
          compatibility: { dsh: BOTH, dshReleases: { [OLD]: 'compatible', [NEW]: 'compatible' } },
        },
        dshWorkshop: { compatibility: { dshVersions: [OLD, NEW] } },
        peerDependencies: { [TOOLS]: BOTH, [CORDIS]: '~4.0.1 || ~4.1.0', react: OLD },
      }),
    )
    expect([plan.outcomes, plan.left]).toEqual([['bumped'], []])
    expect((await bump(plan.after)).changes).toEqual([])
  })

  test('drop the old host everywhere under replace', async () => {
    const plan = await one(claims, { strategy: 'replace' })
    expect(plan.json().dsh.compatibility).toEqual({ dsh: NEW, dshReleases: { [NEW]: 'compatible' } })
    expect(plan.json().dshWorkshop.compatibility.dshVersions).toEqual([NEW])
  })

  test("respect the author's verdict on a host", async () => {
    const dshReleases = { [OLD]: 'compatible', [NEW]: 'unknown', '0.2.3-rc.1': 'incompatible' }
    const fields = { engines: { dsh: '^0.1.0' }, dsh: { bundle: {}, compatibility: { dshReleases } } }
    const { json } = await one(fields)
    expect(json().engines.dsh).toBe(`^0.1.0 || ${NEW}`)
    expect(json().dsh.compatibility.dshReleases).toEqual({ ...dshReleases, [NEW]: 'compatible' })
    expect((await one(fields, { hosts: ['0.2.3-rc.1'] })).reasons).toEqual(['marked-incompatible'])
  })

  test('take several targets, and skip one that is below the floor', async () => {
    const plan = await one(pinned, { hosts: [OLDEST, '0.2.1-rc.5', NEW] })
    expect(plan.json()).toMatchObject({
      peerDependencies: { [TOOLS]: `${OLD} || 0.2.1-rc.5 || ${NEW}` },
      devDependencies: { [TOOLS]: NEW },
    })
    expect([plan.outcomes, plan.reasons]).toEqual([['below-floor', 'bumped', 'bumped'], ['below-floor']])
  })

  test('never newly admit a host that is known to be broken', async () => {
    const plan = await one(
      { peerDependencies: { [TOOLS]: '^0.1.0-rc.6' } },
      { hosts: [OLD, NEW], broken: { '.': [NEW] } },
    )
    expect(plan.json().peerDependencies[TOOLS]).toBe(`^0.1.0-rc.6 || ${OLD}`)
  })

  test.each([
    ['a published third party', '@deepseek-ai/dsh-theirs', '^1.0.0', 'third-party'],
    ['an unpublished third party', '@deepseek-ai/dsh-from-git', '^0.1.0', 'third-party'],
    ['a link', SETTINGS, 'link:../dsh/settings', 'local-spec'],
    ['a dist-tag', SETTINGS, 'latest', 'not-a-range'],
  ])('name %s as something that a bump cannot fix', async (_, name, spec, reason) => {
    const registry = await hostRegistry()
    registry.publish({ name: '@deepseek-ai/dsh-theirs', version: '1.0.0', repository: 'someone/theirs' })
    registry.publish({ name: '@deepseek-ai/dsh', version: '0.0.1', repository: 'deepseek-ai/deepseek-harness' })
    const plan = await one({ peerDependencies: { [TOOLS]: OLD, [name]: spec } }, { registry })
    expect(plan.json().peerDependencies).toEqual({ [TOOLS]: BOTH, [name]: spec })
    expect([plan.outcomes, plan.reasons]).toEqual([['cannot-fix'], [reason]])
  })

  test('ask nothing of the registry when there is nothing to do', async () => {
    const registry = await hostRegistry()
    const plan = await one(
      { peerDependencies: { [TOOLS]: `^${OLD}` }, dependencies: { [SETTINGS]: OLD } },
      { registry },
    )
    expect([plan.outcomes, plan.reasons, plan.changes, registry.requests]).toEqual([
      ['covered'],
      ['shadows-host'],
      [],
      [],
    ])
  })
})

describe('pins', () => {
  test('move when they are at the newest host named, and stay when lower', async () => {
    const devDependencies = {
      [TOOLS]: `^${OLD}`,
      [SETTINGS]: OLDEST,
      old: `npm:${TOOLS}@${OLD}`,
      [GONE]: 'link:../dsh',
      [CORDIS]: '4.0.1',
    }
    const plan = await one({ peerDependencies: { [TOOLS]: `${OLDEST} || ${OLD}` }, devDependencies })
    expect(plan.json().devDependencies).toEqual({
      ...devDependencies,
      [TOOLS]: `^${NEW}`,
      old: `npm:${TOOLS}@${NEW}`,
      [CORDIS]: '4.1.0',
    })
    expect(plan.reasons).toEqual(['lower-pin', 'local-spec'])
    expect((await bump(plan.after)).changes).toEqual([])
  })

  test('move in every form of override', async () => {
    const overridesOn = (host: string) => ({
      overrides: { [TOOLS]: { '.': host, other: OLD }, parent: { [SETTINGS]: host }, [SETTINGS]: `$${SETTINGS}` },
      pnpm: { overrides: { [`parent@>1>${TOOLS}`]: host, [`${SETTINGS}@>=0.1.0`]: host, [`${TOOLS}>other`]: OLD } },
      resolutions: { [`**/${TOOLS}`]: host, [`${TOOLS}/other`]: OLD },
    })
    expect((await one(overridesOn(OLD))).json()).toEqual(plugin(overridesOn(NEW)))
  })

  test('follow the peer where npm needs an override to equal it', async () => {
    const { json } = await one({ peerDependencies: { [TOOLS]: OLD }, overrides: { [TOOLS]: OLD } })
    expect([json().peerDependencies, json().overrides]).toEqual([{ [TOOLS]: BOTH }, { [TOOLS]: BOTH }])
  })

  test('wait an hour for a package before it is called removed, and its peer is widened either way', async () => {
    const fields = { peerDependencies: { [GONE]: OLD }, devDependencies: { [TOOLS]: OLD, [GONE]: OLD } }
    const early = await one(fields, { registry: await hostRegistry(59) })
    expect(early.json()).toEqual(plugin({ ...fields, peerDependencies: { [GONE]: BOTH } }))
    expect([early.waitingFor, early.reasons]).toEqual([[`${GONE}@${NEW}`], ['not-published', 'not-published']])

    const late = await one(fields, { registry: await hostRegistry(61) })
    expect(late.json()).toEqual(
      plugin({ peerDependencies: { [GONE]: BOTH }, devDependencies: { [TOOLS]: NEW, [GONE]: OLD } }),
    )
    expect([late.waitingFor, late.reasons]).toEqual([[], ['removed', 'removed']])
  })

  test('call nothing removed while the release is not whole', async () => {
    const registry = await hostRegistry(600)
    registry.halfPublish(NEW, [SETTINGS])
    expect((await one({ devDependencies: { [GONE]: OLD } }, { registry })).waitingFor).toEqual([`${GONE}@${NEW}`])
  })

  test('stay, while the ranges move, when the host is not listed or the registry is down', async () => {
    const registry = await hostRegistry(null)
    const unlisted = await one(pinned, { registry })
    registry.fail(503)
    const down = await one(pinned, { registry })
    for (const plan of [unlisted, down])
      expect(plan.json()).toEqual(plugin({ ...pinned, peerDependencies: { [TOOLS]: BOTH } }))
    expect([unlisted.reasons, down.reasons]).toEqual([['not-published'], ['registry-down']])
    expect(down.registryError).toContain('503')
  })

  test.each(['widen', 'replace'] as const)('catch up when an early bump is resumed, under %s', async (strategy) => {
    const fields = { ...pinned, devDependencies: { [TOOLS]: OLD, [SETTINGS]: OLDEST } }
    const early = await one(fields, { strategy, registry: await hostRegistry(null) })
    const resumed = await bump(early.after, { strategy, resumes: true })
    expect(resumed.json().devDependencies).toEqual({ [TOOLS]: NEW, [SETTINGS]: OLDEST })
    expect(resumed.after).toEqual((await one(fields, { strategy })).after)
  })

  test('stay when the settings say so, or a patch depends on them', async () => {
    const off = await bump({
      'package.json': plugin(pinned),
      '.github/dsh-lockstep.yml': 'dev-pins: false\nstrategy: replace',
    })
    expect([off.reasons, off.json().peerDependencies[TOOLS]]).toEqual([['dev-pins-off'], NEW])
    const patched = await one({ ...pinned, pnpm: { patchedDependencies: { [`${TOOLS}@${OLD}`]: 'tools.patch' } } })
    expect([patched.reasons, patched.json().devDependencies[TOOLS]]).toEqual([['patched'], OLD])
  })
})

describe('workspaces', () => {
  const workspace = {
    'package.json': { private: true, devDependencies: { [SETTINGS]: OLD } },
    'pnpm-workspace.yaml': `packages: [packages/*, test/*]\ncatalog:\n  '${TOOLS}': ${OLD}\n  '${GONE}': ${OLD}\ncatalogs:\n  peers:\n    '${TOOLS}': ${OLD}\n`,
    'packages/a/package.json': plugin({
      name: 'a',
      engines: { dsh: OLD },
      peerDependencies: { [TOOLS]: 'catalog:peers' },
      devDependencies: { [TOOLS]: 'catalog:' },
    }),
    'packages/b/package.json': plugin({ name: 'b', peerDependencies: { [TOOLS]: 'catalog:peers' } }),
    'packages/c/package.json': plugin({
      name: 'c',
      peerDependencies: { [TOOLS]: OLD },
      dependencies: { '@deepseek-ai/dsh-kit': OLD },
    }),
    'packages/kit/package.json': { name: '@deepseek-ai/dsh-kit', version: OLD, peerDependencies: { [TOOLS]: OLD } },
    'test/sample/package.json': plugin({ name: 'sample', ...pinned }),
    'node_modules/other/package.json': plugin(pinned),
  }

  test('edit the catalogs, the root and the libraries, and leave samples and siblings', async () => {
    const plan = await bump(workspace)
    expect(plan.changes.map(({ path }) => path).sort()).toEqual([
      'package.json',
      'packages/a/package.json',
      'packages/c/package.json',
      'packages/kit/package.json',
      'pnpm-workspace.yaml',
    ])
    expect(plan.after['pnpm-workspace.yaml']).toBe(
      `packages: [packages/*, test/*]\ncatalog:\n  '${TOOLS}': ${NEW}\n  '${GONE}': ${OLD}\ncatalogs:\n  peers:\n    '${TOOLS}': ${BOTH}\n`,
    )
    expect(plan.json('packages/c/package.json').dependencies).toEqual({ '@deepseek-ai/dsh-kit': OLD })
    expect(plan.outcomes).toEqual(['bumped', 'bumped', 'bumped'])
  })

  test('move what is shared only when all its users pass', async () => {
    const plan = await bump(workspace, { broken: { 'packages/b': [NEW] } })
    expect(plan.after['pnpm-workspace.yaml']).toContain(`peers:\n    '${TOOLS}': ${OLD}\n`)
    expect(plan.json().devDependencies[SETTINGS]).toBe(OLD)
    expect(plan.json('packages/kit/package.json').peerDependencies[TOOLS]).toBe(BOTH)
    expect(plan.left).toContainEqual(expect.objectContaining({ key: `catalogs.peers.${TOOLS}`, reason: 'shared' }))
  })

  test('name a peer on a sibling as something that a bump cannot fix', async () => {
    const plan = await bump({
      'package.json': { workspaces: ['*'] },
      'a/package.json': plugin({ peerDependencies: { [TOOLS]: OLD, '@deepseek-ai/dsh-kit': 'workspace:^' } }),
      'kit/package.json': { name: '@deepseek-ai/dsh-kit', version: '3.0.0' },
    })
    expect([plan.outcomes, plan.reasons]).toEqual([['cannot-fix'], ['workspace-sibling']])
  })

  test("edit bun's catalog in package.json", async () => {
    const plan = await bump({
      'package.json': { workspaces: { packages: ['a'], catalog: { [TOOLS]: OLD } } },
      'a/package.json': plugin({ peerDependencies: { [TOOLS]: 'catalog:' }, devDependencies: { [TOOLS]: 'catalog:' } }),
    })
    expect(plan.json().workspaces.catalog).toEqual({ [TOOLS]: BOTH })
  })

  test('ask for each package once, however many plugins name it', async () => {
    const registry = await hostRegistry()
    const members = Array.from({ length: 200 }, (_, index) => [
      `p/${index}/package.json`,
      plugin({ name: `p${index}`, ...pinned }),
    ])
    const plan = await bump({ 'package.json': { workspaces: ['p/*'] }, ...Object.fromEntries(members) }, { registry })
    expect(plan.changes).toHaveLength(200)
    expect(registry.requests.sort()).toEqual(['GET @deepseek-ai/dsh', `GET ${TOOLS}`])
  })
})

describe('when the gate is covered already', () => {
  const covered = { peerDependencies: { [TOOLS]: `^${OLD}` }, devDependencies: { [TOOLS]: OLD } }

  test('pins move only to the hosts that are chosen for them, or that are newly covered', async () => {
    const moved = await one(covered, { hosts: [NEW, '0.2.3-alpha.1'], pinHosts: [NEW] })
    expect(moved.json()).toMatchObject({
      peerDependencies: { [TOOLS]: `^${OLD} || ^${NEW}` },
      devDependencies: { [TOOLS]: NEW },
    })
    expect(moved.results.map(({ outcome, pinsMoved }) => [outcome, pinsMoved])).toEqual([
      ['covered', true],
      ['covered', undefined],
    ])
    expect((await one(covered, { pinHosts: [] })).changes).toEqual([])
    expect((await one(pinned, { pinHosts: [] })).results).toMatchObject([{ outcome: 'bumped', pinsMoved: true }])
  })

  test.each([
    [OLD, {}, true],
    [NEW, {}, false],
    [`^${OLD}`, {}, true],
    ['^0.2.2-alpha.1', {}, false],
    ['^0.2.2-alpha.1', { 'yarn.lock': '' }, true],
    [`>=${OLD}`, {}, false],
    ['link:../dsh', {}, false],
    [OLD, { '.github/dsh-lockstep.yml': 'dev-pins: false' }, false],
  ])('a stored value tells whether the pin %s lags (%j)', async (pin, files, lags) => {
    const manifest = plugin({ devDependencies: { [TOOLS]: pin, '@deepseek-ai/dsh-theirs': '^1.0.0' } })
    const stored = await pinnedHosts(
      await loadRepository(memoryFiles({ 'package.json': JSON.stringify(manifest), ...files })),
    )
    expect(pinLags(stored['.'], NEW)).toBe(lags)
  })

  test.each([
    [`>=${OLD}`, `>=${OLD} || ^${NEW}`],
    [`~${OLD}`, `~${OLD} || ~${NEW}`],
    [`>=${OLD} <0.2.3-0`, `>=${OLD} <0.2.3-0 || ${NEW}`],
    ['*', '*'],
  ])('the peer %s gets a term for npm only beside a lockfile or pins', async (range, mended) => {
    const fields = { peerDependencies: { [SETTINGS]: range, [GONE]: range } }
    const locked = await bump({ 'package.json': plugin(fields), 'yarn.lock': '' })
    for (const plan of [locked, await one({ ...fields, devDependencies: { [TOOLS]: OLD } })]) {
      expect(plan.json().peerDependencies).toEqual({ [SETTINGS]: mended, [GONE]: range })
    }
    expect((await one(fields)).changes).toEqual([])
  })
})

test('a package that a mirror lacks is removed only if the host no longer names it', async () => {
  const [registry, slots] = [await hostRegistry(), '@deepseek-ai/dsh-slots']
  const fields = { peerDependencies: { [slots]: OLD }, devDependencies: { [slots]: OLD } }
  registry.publish({ name: TOOLS, version: NEW, dependencies: { [slots]: NEW } })
  expect(await one(fields, { registry })).toMatchObject({ reasons: ['not-published'], waitingFor: [`${slots}@${NEW}`] })
  // The host installs without it, so after a day the ranges go ahead.
  registry.publish({ name: TOOLS, version: NEW, devDependencies: { [slots]: `^${NEW}` } })
  expect(await one(fields, { registry, now: minutesAgo(-24 * 60) })).toMatchObject({
    reasons: ['not-published'],
    waitingFor: [],
  })
  registry.publish({ name: TOOLS, version: NEW })
  expect((await one(fields, { registry })).reasons).toEqual(['removed', 'removed'])
})

test('for any ranges and pins, a second bump changes nothing, and one that was early is finished', async () => {
  const [registry, early] = [await hostRegistry(), await hostRegistry(null)]
  const pin = fc.constantFrom(OLD, OLDEST, `^${OLD}`, `^${OLDEST}`, `~${OLD}`, `${OLDEST} || ${OLD}`)
  const range = fc.oneof(
    pin,
    fc.constantFrom(`>=${OLDEST}`, `>=${OLDEST} <=${OLD}`, `>=${OLDEST} <0.2.2-0`, '0.1.x', '*'),
  )
  const specs = (spec: fc.Arbitrary<string>) => fc.record({ [TOOLS]: spec, [SETTINGS]: spec }, { requiredKeys: [] })
  const fields = fc.record({ peerDependencies: specs(range), devDependencies: specs(pin) })
  const property = fc.asyncProperty(
    fields,
    fc.constantFrom('widen' as const, 'replace' as const),
    async (given, strategy) => {
      const options = { strategy, registry, resumes: true }
      const { after } = await one(given, options)
      expect((await bump(after, options)).edits).toEqual([])
      expect((await bump((await one(given, { ...options, registry: early })).after, options)).after).toEqual(after)
    },
  )
  await fc.assert(property, { seed: 4, numRuns: 150 })
})

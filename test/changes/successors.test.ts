import { expect, test } from 'vitest'
import { allChanges, lossFinding } from '../../src/changes/findings.ts'
import { AFTER, BEFORE, inApply, inFactory, KIT, read, WIDGETS } from './made-up-hosts.ts'

const server = (body: string) => ({ 'index.js': inApply(body) })
const page = (body: string) => ({ 'client.js': inFactory(`return { apply(ctx) { ${body} } }`) })

async function findingOf(files: Record<string, string>) {
  const { losses } = await read(files)
  expect(losses).toHaveLength(1)
  return lossFinding(losses[0]!, AFTER.dsh, BEFORE.dsh)
}

test.each([
  ['an export with the same code', server(`require('${KIT}').makeThing`), 'dsh-kit#buildThing'],
  ['an export in another module', server(`require('${KIT}').travel`), 'dsh-extras#travel'],
  ['a module with the same exports', server("require('@deepseek-ai/dsh-attic').store"), '@deepseek-ai/dsh-loft'],
  ['a module that is only loaded', server("require('@deepseek-ai/dsh-attic')"), '@deepseek-ai/dsh-loft'],
  ['one of a renamed family', page(`require('${WIDGETS}').GlyphSun12`), 'dsh-widgets#GlyphSunPlain'],
  ['a method with the same code', server('ctx.notes.wipe()'), 'notes.erase'],
  ['a service with the same members', server('ctx.ledger.credit()'), 'accounts'],
  ['an event with the same payload', server("ctx.on('chat/opened', go)"), 'chat/began'],
  ['a slot that is declared alike', page("ctx.slots.inject('desk.drawer', go)"), 'desk.tray'],
])('the successor of %s is known', async (_, files, successor) =>
  expect(await findingOf(files)).toMatchObject({ successor, fix: expect.stringContaining(successor) }),
)

test.each([
  ['a method with other code', server('ctx.notes.archive()'), 'archived'],
  ['an event with another payload', server("ctx.on('note/pinned', go)"), 'note/pinning'],
  ['a field that became a method', server("ctx.on('chat/closed', ({ session }) => session.events)"), 'readEvents'],
  ['a class with another hash', page("find('.Qw7rTy_banner')"), 'Zx9cVb_banner'],
])('%s and a like name is only a hint', async (_, files, hint) =>
  expect(await findingOf(files)).toMatchObject({
    successor: undefined,
    fix: expect.stringContaining(`may be \`${hint}\``),
  }),
)

test.each([
  ['an export', server(`require('${KIT}').dropped`)],
  ['a service', server('ctx.vault')],
  ['a slot', page("ctx.slots.inject('wall.hook', go)")],
])('%s that is just gone has neither', async (_, files) =>
  expect(await findingOf(files)).toMatchObject({ successor: undefined, fix: expect.not.stringContaining('may be') }),
)

test('a finding has both signatures, and the guide that names its symbol', async () => {
  expect(await findingOf(server('ctx.notes.wipe()'))).toMatchObject({
    oldSignature: expect.stringContaining('wipe(value)'),
    newSignature: expect.stringContaining('erase(value)'),
    guide: undefined,
  })
  expect((await findingOf(server('ctx.notes.pin()'))).guide).toBe(Object.keys(AFTER.guides)[0])
})

test("a wait that neither host answers has no symbol, since it may be another plugin's", async () => {
  const found = await findingOf(server("ctx.on('theirs/ready', go)"))
  expect([found.code, found.symbol]).toEqual(['never-provided', undefined])
})

test('all changes between two hosts are listed, and none between a host and itself', () => {
  const lines = allChanges(BEFORE, AFTER).map(({ side, change, kind, symbol, successor }) =>
    [side, change, kind, symbol, successor].join(' ').trim(),
  )
  expect(lines).toEqual(
    expect.arrayContaining([
      'server removed export dsh-kit#makeThing dsh-kit#buildThing',
      'server added export dsh-kit#buildThing',
      'server removed member notes.archive',
      'server removed event chat/opened chat/began',
      'server removed endpoint notes.purge',
      'page removed slot desk.drawer desk.tray',
    ]),
  )
  expect(lines.filter((line) => /stay|notes\.open|desk\.top/.test(line))).toEqual([])
  expect(allChanges(AFTER, AFTER)).toEqual([])
})

// A release that nobody has seen: the real host, with four of its names changed to invented ones.
import { globSync, readFileSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { startRegistry } from '../stand-ins/registry.ts'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { withRealHosts } from '../support/host-cache.ts'
import { NEW_HOST } from '../support/hosts.ts'
import { inSlot, outcome, pluginFiles } from '../support/plugins.ts'

const UNSEEN = '0.7.0'
const RENAMES = {
  validateArgs: 'vetInput',
  executionMode: 'howItRuns',
  'agent/turn-stopping': 'agent/winding-down',
  'sidebar.footer.action': 'rail.bottom.deed',
}
const INDEX = `import { validateArgs } from '@deepseek-ai/dsh-tools'
export const inject = ['tools']
export function apply(ctx) {
  validateArgs({}, {})
  ctx.tools.executionMode({ name: 'none', arguments: {} })
  ctx.on('agent/turn-stopping', () => {})
}
`

test('findings, successors and repairs come from the two hosts alone', { timeout: 400_000 }, async () => {
  const source = globSync('src/**/*.ts').map((file) => readFileSync(file, 'utf8'))
  expect(Object.entries(RENAMES).flatMap((names) => names.filter((name) => source.join().includes(name)))).toEqual([])

  const registry = await startRegistry({ upstream: true })
  onTestFinished(registry.close)
  const old = new RegExp(`\\b(${Object.keys(RENAMES).map(RegExp.escape).join('|')})\\b`, 'g')
  await registry.republish(NEW_HOST, UNSEEN, (_, files) => {
    for (const path of Object.keys(files).filter((one) => /\.(js|d\.ts)$/.test(one)))
      files[path] = String(files[path]).replace(old, (name) => RENAMES[name as keyof typeof RENAMES])
  })
  const env = await withRealHosts(registry, [NEW_HOST])
  const manifest = { peerDependencies: { '@deepseek-ai/dsh-tools': `${NEW_HOST} || ${UNSEEN}` } }
  const root = folder(pluginFiles('mine', { index: INDEX, client: inSlot('sidebar.footer.action'), manifest }))

  const found = await lockstep(['changes', root, '--dsh', UNSEEN, '--json'], { env })
  const lines = found.json.results[0].findings.map(
    ({ file, line, symbol, successor }: any) => `${file}:${line} ${symbol} ${successor}`,
  )
  expect(lines.sort()).toEqual([
    'client.js:3 sidebar.footer.action rail.bottom.deed',
    'index.js:1 dsh-tools#validateArgs dsh-tools#vetInput',
    'index.js:5 tools.executionMode tools.howItRuns',
    'index.js:6 agent/turn-stopping agent/winding-down',
  ])

  // It keeps a repair only when the check bears it out on both hosts.
  const run = await lockstep(['repair', root, '--dsh', UNSEEN, '--json'], { env })
  const [result] = run.json.results
  expect([result.refused, result.repairs.length, outcome(result), run.code]).toEqual([[], 4, 'compatible', 0])
})

import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { pluginFiles } from '../support/plugins.ts'
import { insert, profileOf, snapshot } from './profiles.ts'

test("--smoke runs each installed bundle on the real host, never with the user's configuration or credentials, and writes nothing to the profile", async () => {
  const picky = 'profiles/web/node_modules/picky'
  const home = folder({
    ...profileOf(['works', 'fails', 'picky', 'keyed']),
    ...pluginFiles(
      'keyed',
      { index: 'export const apply = () => void process.env.SAMPLE_KEY.trim()' },
      'profiles/web/node_modules/keyed/',
    ),
    [`${picky}/package.json`]: {
      name: 'picky',
      version: '1.0.0',
      type: 'module',
      main: 'index.js',
      dsh: { bundle: { patch: './p.yml' } },
    },
    [`${picky}/p.yml`]: insert({ id: 'picky', name: 'picky' }),
    [`${picky}/index.js`]: 'export function apply(_, config) { if (config?.port !== 3) throw new Error("no port") }',
    'cordis.patch.yml': '- id: picky\n  config:\n    port: !!js 1 + 2\n- insert: [{ id: mine, name: not-installed }]\n',
  })
  for (const [name, sample] of Object.entries({ works: 'tool-ok', fails: 'missing-export' })) {
    cpSync(new URL(`../plugins/${sample}`, import.meta.url), join(home, 'profiles/web/node_modules', name), {
      recursive: true,
    })
  }
  const before = snapshot(home)
  const { code, json } = await lockstep(['preflight', '--dsh', '0.1.0-rc.8', '--smoke', '--json'], {
    env: { DSH_HOME: home, SAMPLE_KEY: 's3cret' },
  })
  expect(json.results.map(({ verdict, disabled }: any) => [verdict, disabled])).toEqual([
    ['compatible', false],
    ['broken', false],
    ['inconclusive', false],
    ['inconclusive', false],
  ])
  expect([code, snapshot(home)]).toEqual([1, before])
})

// Profiles that the real `dsh plugin add` made, and the printed commands run as a user would paste them.
import { exec } from 'node:child_process'
import { chmodSync, existsSync, globSync, readFileSync, rmSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { packageManager } from '../../src/registry/package-managers.ts'
import { openRegistry } from '../../src/registry/registry.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { lockstep } from '../support/command.ts'
import { folder } from '../support/folder.ts'
import { withRealHosts } from '../support/host-cache.ts'
import { NEW_HOST, OLD_HOST } from '../support/hosts.ts'
import { pluginFiles, toolSource } from '../support/plugins.ts'
import { snapshot } from './profiles.ts'

const LATER = '0.2.1-rc.3'
const registry = await startRegistry({ upstream: true })
afterAll(registry.close)
const access = await withRealHosts(registry)
const tools = await Promise.all(['npm', 'pnpm@12'].map((name) => packageManager(name, openRegistry(registry.config))))
const [host] = globSync(
  join(access.DSH_LOCKSTEP_CACHE, 'hosts-*/*', NEW_HOST, 'node_modules/@deepseek-ai/dsh/lib/bin.js'),
)

function publish(name: string, version: string, range: string, index = 'export function apply() {}') {
  const manifest = { version, peerDependencies: { '@deepseek-ai/dsh-tools': range } }
  const { 'package.json': published, ...files }: any = pluginFiles(name, { index, manifest })
  registry.publish(published, files, new Date('2026-01-01'))
}
const sample = (name: string) => readFileSync(join('test/field', name, 'index.js'), 'utf8')

/** A user who has dsh 0.2.1-rc.2 on the PATH, and has added these plugins with it. */
async function userWith(...specs: string[]) {
  const home = folder({ '.npmrc': `registry=${registry.url}\n`, 'before/dsh': `#!/bin/sh\nexec node "${host}" "$@"\n` })
  chmodSync(join(home, 'before/dsh'), 0o755)
  const bins = [
    join(home, 'global/bin'),
    join(home, 'before'),
    ...tools.map(({ bin }) => bin),
    dirname(process.execPath),
  ]
  const env = {
    ...access,
    HOME: home,
    DSH_HOME: join(home, '.dsh'),
    DSH_TELEMETRY_DISABLED: '1',
    PATH: [...bins, process.env.PATH].join(delimiter),
    npm_config_prefix: join(home, 'global'),
    npm_config_ignore_scripts: 'true',
    npm_config_audit: 'false',
    npm_config_loglevel: 'error',
  }
  const shell = (command: string) => promisify(exec)(command, { cwd: home, env })
  for (const spec of specs) await shell(`dsh plugin --profile web add ${spec}`)
  return { home, shell, preflight: (...args: string[]) => lockstep(['preflight', ...args], { env }) }
}

for (const name of ['clash', 'clash-ok', 'neighbour-ok'])
  publish(`@sample/${name}`, '1.0.0', NEW_HOST, sample(`two-plugins-${name}`))
publish('@sample/bystander', '1.0.0', '*', toolSource())

test('two plugins that pass alone and fail together are named, with what they clash on', async () => {
  const { home, preflight } = await userWith('@sample/clash', '@sample/bystander', '@sample/neighbour-ok')
  const before = snapshot(home)
  const { code, stdout } = await preflight('--dsh', NEW_HOST, '--smoke')
  expect(stdout).toMatch(/✓ @sample.bystander.*@sample.clash and @sample.neighbour-ok clash: [^\n]*lookup.*Wait: /s)
  expect([code, snapshot(home)]).toEqual([1, before])
})

test('two that get along pass', async () => {
  const { preflight } = await userWith('@sample/clash-ok', '@sample/neighbour-ok')
  const { code, json } = await preflight('--dsh', NEW_HOST, '--smoke', '--json')
  expect([code, json.summary[0].answer, json.newestSafe]).toEqual([
    0,
    'upgrade',
    { dsh: NEW_HOST, channels: ['latest'] },
  ])
})

test('a use of what is gone is found with no code run, and the newest version without it is named, under any dist-tag', async () => {
  const ran = join(folder(), 'ran')
  const telling = (name: string) =>
    `(await import('node:fs')).writeFileSync(${JSON.stringify(ran)}, '')\n${sample(name)}`
  publish('@sample/tally', '1.0.0', '*', telling('field-undefined-ok'))
  const { home, preflight } = await userWith('@sample/tally', '@sample/bystander')
  publish('@sample/tally', '1.1.0-beta.1', '*', telling('both-events'))
  publish('@sample/tally', '1.2.0', '*', telling('field-undefined-ok'))
  registry.tag('beta', '1.1.0-beta.1', '@sample/tally')
  const args = ['--dsh', NEW_HOST, '--from', OLD_HOST, '--json']
  const { code, json } = await preflight(...args)
  const tally = { plugin: '@sample/tally', lost: true, findings: [{ symbol: 'Session.events', file: 'index.js' }] }
  expect(json.results).toMatchObject([
    { ...tally, coveredBy: '1.1.0-beta.1' },
    { plugin: '@sample/bystander', lost: false },
  ])
  expect([code, json.summary[0].answer, existsSync(ran)]).toEqual([1, 'upgrade-after-commands', false])

  rmSync(join(home, '.dsh/profiles/web/node_modules/@sample/bystander'), { recursive: true })
  registry.fail(503)
  onTestFinished(() => registry.fail())
  const { json: partial } = await preflight(...args)
  expect(partial.warnings).toContainEqual(expect.stringContaining('@sample/bystander is not installed'))
  expect(partial.results).toMatchObject([{ ...tally }])
})

test('after the commands that it prints, nothing is lost', { timeout: 400_000 }, async () => {
  publish('@sample/updated', '1.0.0', NEW_HOST)
  publish('@sample/abandoned', '1.0.0', NEW_HOST, toolSource())
  const { shell, preflight } = await userWith('@sample/updated', '@sample/abandoned')
  await registry.republish(NEW_HOST, LATER)
  registry.tag('next', LATER)
  publish('@sample/updated', '1.1.0', LATER)

  const { code, stdout } = await preflight('--dsh', 'next', '--smoke')
  expect([code, stdout]).toEqual([1, expect.stringMatching(`from dsh ${NEW_HOST} to ${LATER}`)])
  expect(stdout).toContain(`you lose nothing is dsh ${NEW_HOST} (latest)`)
  const commands = stdout.split('then restart it.\n')[1]!.trim().split(/\n +/)
  expect(commands).toEqual([
    `npm install -g @deepseek-ai/dsh@${LATER}`,
    'dsh plugin --profile web add @sample/updated@1.1.0',
    `dsh plugin --profile web allow-version @sample/abandoned@1.0.0 --dsh-version ${LATER} --accept-risk`,
  ])
  for (const command of commands) await shell(command)

  const { json } = await preflight('--dsh', 'next', '--json')
  expect(json.results).toMatchObject([
    { plugin: '@sample/updated', version: '1.1.0', from: LATER, lost: false },
    { plugin: '@sample/abandoned', exempted: true, lost: false },
  ])
  expect(json.summary[0].answer).toBe('upgrade')
})

// Lints every workflow with actionlint, then plays a release through the serverless one under act, on the real host.
// It needs Linux, and `act` and `actionlint` on the PATH. Run it with `npm run test:act`.
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { BUMP_BRANCH } from '../../src/github/request.ts'
import { BADGE_BRANCH, botWorkflow, WORKFLOW_FILE } from '../../src/github/workflows.ts'
import { startGitHub } from '../stand-ins/github/index.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { relay } from './relay.ts'

const HOST = '0.1.0-rc.8'
/** act is given a folder for it, and has no network. */
const USES = 'example/action@v1'
const PLUGIN = 'test/plugins/stale-pin'
const scratch = mkdtempSync(join(tmpdir(), 'lockstep-act-'))
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }))
const at = (...names: string[]) => join(scratch, ...names)
const run = (command: string, ...args: string[]) => execFileSync(command, args, { stdio: 'inherit' })

run(process.execPath, 'scripts/bundle.ts', at('action/action/dist'))
cpSync('action.yml', at('action/action.yml'))
cpSync('.github', at('action/.github'), { recursive: true })
run('git', 'init', '--quiet', at('action'))
cpSync(PLUGIN, at('plugin'), { recursive: true })
run('git', 'init', '--quiet', '--initial-branch=main', at('plugin'))
run(
  'git',
  '-C',
  at('plugin'),
  '-c',
  'user.name=Test',
  '-c',
  'user.email=test@example.com',
  'commit',
  '--allow-empty',
  '-qm',
  'Start',
)
run(process.execPath, at('action/action/dist/dsh-lockstep.js'), 'init', at('plugin'), '--uses', USES)
writeFileSync(at('bot.yml'), botWorkflow({ uses: USES }))
writeFileSync(at('bot-notify.yml'), botWorkflow({ uses: USES, notify: true }))
run(
  'actionlint',
  at('plugin', WORKFLOW_FILE),
  at('bot.yml'),
  at('bot-notify.yml'),
  at('action/.github/workflows/ci.yml'),
  at('action/.github/workflows/hosts.yml'),
)

const [github, registry] = await Promise.all([startGitHub(), startRegistry({ upstream: true })])
registry.tag('latest', HOST)
const files = [...readdirSync(PLUGIN), WORKFLOW_FILE].map((file) => [file, readFileSync(at('plugin', file))])
const settings = { '.github/dsh-lockstep.yml': 'channels: [latest]\n' }
const repo = github.createRepository('ada/greeter', { ...Object.fromEntries(files), ...settings }, { install: false })

// act gets a network of its own with only loopback, and reaches the stand-ins through these sockets.
const ports = [github.url, registry.url].map((url) => new URL(url).port)
const sockets = ports.map((port) => relay({ path: at(port) }, { port: Number(port), host: '127.0.0.1' }))
const checkouts = createServer(async (request, response) => {
  const { folder, ref } = (await json(request)) as { folder: string; ref: string }
  response.end(repo.checkout(folder, ref || undefined))
}).listen(at('checkout'))

async function act() {
  mkdirSync(at('home'), { recursive: true })
  const actions = {
    [USES]: at('action'),
    'actions/checkout@v5': join(import.meta.dirname, 'checkout'),
    'actions/setup-node@v5': join(import.meta.dirname, 'setup-node'),
  }
  const variables = {
    ...registry.env,
    GITHUB_API_URL: github.url,
    GITHUB_REPOSITORY: repo.fullName,
    DSH_LOCKSTEP_CACHE: at('cache'),
    CHECKOUT_SOCKET: at('checkout'),
  }
  const args = [
    ...[
      'schedule',
      '-C',
      at('plugin'),
      '-P',
      'ubuntu-latest=-self-hosted',
      '-s',
      `GITHUB_TOKEN=${github.githubToken(repo)}`,
    ],
    ...['--no-cache-server', '--action-offline-mode', '--container-daemon-socket', '-', '--no-skip-checkout'],
    ...Object.entries(actions).flatMap(([name, folder]) => ['--local-repository', `${name}=${folder}`]),
    ...Object.entries(variables).flatMap(([name, value]) => ['--env', `${name}=${value}`]),
  ]
  const inside = [process.execPath, join(import.meta.dirname, 'isolated.ts'), scratch, ports.join(), 'act', ...args]
  const env = { PATH: process.env.PATH, HOME: at('home'), ACT_DISABLE_VERSION_CHECK: '1' }
  const [code] = await once(
    spawn('unshare', ['--map-root-user', '--net', ...inside], { stdio: 'inherit', env }),
    'exit',
  )
  assert.equal(code, 0, 'act failed')
}

try {
  await act()
  assert.deepEqual(
    repo.pulls.map(({ draft, head }) => [draft, head.ref]),
    [[false, BUMP_BRANCH]],
  )
  assert.match(repo.pulls[0]!.body, /✅ compatible/)
  assert.match(repo.read('badge.svg', BADGE_BRANCH)!, new RegExp(`dsh ${HOST}: works, needs a bump`))
  github.requests.length = 0
  await act()
  assert.equal(github.writes, 0, 'the second run wrote something')
  console.log(
    `\n${repo.pulls[0]!.body}\n\nThe workflows are clean, the release went through, and a second run wrote nothing.`,
  )
} finally {
  for (const server of [...sockets, checkouts]) server.close()
  await Promise.all([github.close(), registry.close()])
}

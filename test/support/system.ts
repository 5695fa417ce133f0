// Installs the programs that the tests and the demo need, and that npm cannot bring.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import pLimit from 'p-limit'
import which from 'which'
import { findBrowser } from '../../src/system/chrome.ts'
import { findPostgres } from './postgres.ts'

/** By Debian's name for each. */
const IS_INSTALLED = {
  chromium: findBrowser,
  postgresql: findPostgres,
  bubblewrap: () => process.platform !== 'linux' || which.sync('bwrap', { nothrow: true }),
  'python3-pip': () => spawnSync('python3', ['-m', 'pip', '--version']).status === 0,
}
const oneAtATime = pLimit(1)
let isUpdated = false

async function aptGet(...args: string[]) {
  const [command, ...prefix] = [...(process.getuid?.() === 0 ? [] : ['sudo']), 'env', 'DEBIAN_FRONTEND=noninteractive']
  const [code] = await once(
    spawn(command!, [...prefix, 'apt-get', '-qq', ...args], { stdio: ['inherit', 'ignore', 'inherit'] }),
    'close',
  )
  if (code !== 0) throw new Error(`apt-get ${args.join(' ')} failed.`)
}

export async function installPrograms(programs: (keyof typeof IS_INSTALLED)[]) {
  const missing = programs.filter((program) => !IS_INSTALLED[program]())
  if (missing.length === 0) return
  await oneAtATime(async () => {
    if (!which.sync('apt-get', { nothrow: true }))
      throw new Error(`Install ${missing.join(' and ')}, then run this again.`)
    console.log(`Installing ${missing.join(' and ')} with apt-get`)
    if (!isUpdated) await aptGet('update')
    isUpdated = true
    await aptGet('install', '-y', '--no-install-recommends', ...missing)
  })
}

// Installs the two programs that the tests need and npm cannot bring.
import { execFileSync } from 'node:child_process'
import which from 'which'
import { findBrowser } from '../../src/check/browser/find.ts'
import { findPostgres } from './postgres.ts'

export function installMissingPrograms() {
  const missing = [...(findBrowser() ? [] : ['chromium']), ...(findPostgres() ? [] : ['postgresql'])]
  if (missing.length === 0) return
  if (!which.sync('apt-get', { nothrow: true }))
    throw new Error(`The tests need ${missing.join(' and ')}. Install, then run them again.`)
  console.log(`Installing ${missing.join(' and ')} with apt-get`)
  const [command, ...prefix] = [
    ...(process.getuid?.() === 0 ? [] : ['sudo']),
    'env',
    'DEBIAN_FRONTEND=noninteractive',
    'apt-get',
    '-qq',
  ]
  for (const args of [['update'], ['install', '-y', '--no-install-recommends', ...missing]]) {
    execFileSync(command!, [...prefix, ...args], { stdio: ['inherit', 'ignore', 'inherit'] })
  }
}

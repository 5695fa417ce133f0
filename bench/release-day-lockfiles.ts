// Projects with 300 locked packages, made by the real npm and pnpm from the stand-in registry.
import assert from 'node:assert/strict'
import { execFile } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { mkdtempDisposable } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { loadNpmConfig } from '../src/registry/npm-config.ts'
import { packageManager } from '../src/registry/package-managers.ts'
import { openRegistry } from '../src/registry/registry.ts'
import type { RegistryStandIn } from '../test/stand-ins/registry.ts'
import { PEER } from '../test/support/plugin-repository.ts'

const PACKAGES = 300
/** Each of them brings the rest of its share with it. */
const DIRECT = 20
const MANAGERS = [
  { name: 'npm', lockfile: 'package-lock.json', flag: '--package-lock-only', packageManager: undefined },
  { name: 'pnpm@10', lockfile: 'pnpm-lock.yaml', flag: '--lockfile-only', packageManager: 'pnpm@10.34.11' },
] as const

const libraries = (from: number, step: number, count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`library-${from + index * step}`, '^1.0.0']))

/** For each package manager, a function from a plugin's manifest to its files. */
export async function lockedProjects(registry: RegistryStandIn, host: string) {
  for (let index = 0; index < PACKAGES; index++) {
    const dependencies = index < DIRECT ? libraries(index + DIRECT, DIRECT, PACKAGES / DIRECT - 1) : {}
    registry.publish({ name: `library-${index}`, version: '1.0.0', dependencies }, {}, new Date(0))
  }
  const devDependencies = { [PEER]: host, ...libraries(0, 1, DIRECT) }
  const projects = MANAGERS.map(async ({ name, lockfile, flag, ...fields }) => {
    await using scratch = await mkdtempDisposable(join(tmpdir(), 'lockstep-bench-'))
    const manifest = { name: 'NAME', version: '1.0.0', peerDependencies: { [PEER]: host }, devDependencies }
    writeFileSync(join(scratch.path, 'package.json'), JSON.stringify(manifest))
    // This also puts the package manager in the cache, where the bot finds it.
    const { command, args } = await packageManager(name, openRegistry(loadNpmConfig()))
    const env = { PATH: process.env.PATH, HOME: scratch.path, ...registry.env, npm_config_audit: 'false' }
    await promisify(execFile)(command, [...args, 'install', flag], { cwd: scratch.path, env })
    const text = readFileSync(join(scratch.path, lockfile), 'utf8')
    return (plugin: { name: string }) => ({
      'package.json': { ...plugin, ...fields, devDependencies },
      [lockfile]: text.replaceAll('"NAME"', `"${plugin.name}"`),
    })
  })
  return Promise.all(projects)
}

/** The lockfile has moved to the host, and has lost no package. */
export function assertLockedOn(files: Record<string, string>, host: string, pullBody: string) {
  const text = MANAGERS.map(({ lockfile }) => files[lockfile]).find(Boolean)!
  const locked = new RegExp(`${PEER}(@|": \\{\\s+"version": ")${host}`)
  assert.ok(locked.test(text), `The lockfile did not move:\n${pullBody}`)
  assert.equal(new Set(text.match(/library-\d+/g)).size, PACKAGES)
}

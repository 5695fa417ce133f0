// The package managers that we bring, each fetched once at a pinned version and integrity.

import { chmodSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { stringify } from 'ini'
import { cachedFolder, cachePath, discard, isIntact } from '../system/cache.ts'
import { proxyEnvironment } from '../system/environment.ts'
import { platformName } from '../system/platform.ts'
import type { Finished, Launch } from '../system/process.ts'
import { runChild } from '../system/process.ts'
import { isRegistryDown } from './installer-output.ts'
import type { NpmConfig } from './npm-config.ts'
import { registryFor } from './npm-config.ts'
import type { Registry } from './registry.ts'
import { tarballPath } from './registry.ts'
import { MAX_REQUESTS_AT_ONCE } from './release.ts'

export type PackageManagerName = 'pnpm@10' | 'pnpm@11' | 'pnpm@12' | 'npm' | 'yarn@1' | 'yarn@3' | 'yarn@4' | 'bun'

export interface PackageManager {
  command: string
  args: string[]
  /** A folder to put on the PATH, for programs that call it by name. */
  bin: string
}

interface Pin {
  name: string
  version: string
  integrity: string
  /** The JavaScript entry point. A native build has none. */
  script?: string
  /** The program of a native build, unless it is `pnpm`. */
  program?: string
}

const SCRIPTS = {
  'pnpm@10': {
    name: 'pnpm',
    version: '10.34.11',
    script: 'bin/pnpm.cjs',
    integrity: 'sha512-vE6MJGPURhc+Y5rsOoGCyRxCDFTxaEOMa18VRwZ6YKYs5+Egll88TSwNZChktsiDpz6yz7O9b+aavi2oNgaGbA==',
  },
  'pnpm@11': {
    name: 'pnpm',
    version: '11.29.2',
    script: 'bin/pnpm.mjs',
    integrity: 'sha512-OKXuRj6kdIsjJGm0DCRMFUSY9IcpDZK0pLuPUwWqqG8bIZjfyFNMi3zfJCCfCyaHVqTHUFG2KRWAv5UlCwJ1iA==',
  },
  npm: {
    name: 'npm',
    version: '11.19.1',
    script: 'bin/npm-cli.js',
    integrity: 'sha512-ztsxKxt/kkIaAs+2i0GU6I+DRmUdrNasxTZKJe9TCdSjKxlhah/4r/hl5ygMD6XAg1qZ9c2TNomR4qgOydp10g==',
  },
  'yarn@1': {
    name: 'yarn',
    version: '1.22.22',
    script: 'bin/yarn.js',
    integrity: 'sha512-prL3kGtyG7o9Z9Sv8IPfBNrWTDmXB4Qbes8A9rEzt6wkJV8mUvoirjU0Mp3GGAU06Y0XQyA3/2/RQFVuK7MTfg==',
  },
  'yarn@3': {
    name: '@yarnpkg/cli-dist',
    version: '3.8.7',
    script: 'bin/yarn.js',
    integrity: 'sha512-YMoAlLR9f+kxXjK72ggBIidi3ulQQrQpMSxzrLUt0OUk9Xdst2v26LBSYFlzOm+7KRNWgYIJpFjA8uRnCgB5xQ==',
  },
  'yarn@4': {
    name: '@yarnpkg/cli-dist',
    version: '4.19.0',
    script: 'bin/yarn.js',
    integrity: 'sha512-jjv4NIPlz974CUxGIdQDuK7mRb1f26BFIdkCkuFcM/64LT9tTRVj7/UqEv9bcB8DKFvtUw680CVo71bEBsHjuA==',
  },
}

const BUN = '1.5.0'
/** By Bun's names for the platforms. */
const BUN_BUILDS: Record<string, string> = {
  'darwin-aarch64': '4TxAYZCfVYcbjWLSCJQHnSHy6MO+XcVeyntguKYiUZfuYsQAVb3M0urLb4e6GkUosL6r3hfbZUwvjKTiG3uNNQ==',
  'darwin-x64': '89GflEv5byPV6J6z+Zxu0l6HOxoNp69bY1gDezNp9Cxjb1Oy+ZHf8+9XrOfEdPxgAItKGsQBzaJTGtHdFYEJRg==',
  'linux-aarch64': '2wuCl4uzDRyEcce91YcO/znzgCJPHNQ4tWp8tA24hreFW0jVlOwochNZ4ikPQ7rLFuh13ZpnWj766m3JcrVYhQ==',
  'linux-aarch64-musl': 'uHMFw7IYa4SdOzGx2VOspHzhfnokhjDzijTBIXmLDLMlhruztINa8fPrglLXcO+NW72EczF1u/Uh6mFKs+tizQ==',
  'linux-x64': 'D42dKQKqEJGGJ7ECSHkF8BV2M/nTP6ZJPr1p1ph3LHo79R4WPicLRDewd9O7yLRnExExNmr033YebWE8INHAPg==',
  'linux-x64-musl': 'GMoAjsyAqgmE/8oOvyzs836TnfCbdzm3lH1ydY8W3SfttCw8WyfgrN/NSGep9umWH9wNYsjxHNv/IBXpDgTarA==',
  'windows-aarch64': 'ggpDqzEelHMQ3oEQXE+oRcOozstKZdDe9UJVZMsvCzZSIVQXSHAfv36xOZfIk9tj2y2nm0wBaiJfCQxgInEQeg==',
  'windows-x64': '9iCXtcNoh0fpbjttB6ee1m2nAJ2RNQSWbL4gW9DYW5NQfn61Twx/y3E3Ht5vlyD5eN3DKd5DaNJjkhy/IZ3+Fg==',
}

const PNPM_12 = '12.31.0'
const PNPM_12_BUILDS: Record<string, string> = {
  'darwin-arm64': '3lh5EZ3/x7mqcmhMcPeQNesUEP7cshw/xi2hiC7Agsv0MtFXaDuEYXSBafADmVjh04zKNQSbDoM3sLvnujHSiw==',
  'darwin-x64': 'n42JtIdYRR2a+hjSscRH18q0igZPhr5mX8DOyRpRBX48pRwgRftlarqQwZZQ4etadE17+NHJX3rlS77940fWCQ==',
  'linux-arm64': 'zsHXvsTqMDcydOY6DGD4JeNqWJD74IGPk+UodofXCAqBQza1BKnatmJJgoryqP6Mspnc4+cIdGXSlykB4mwbHg==',
  'linux-arm64-musl': 'LNjpKM5x3Nu2LqIHfn1QBD6CssAPcpUeOlnwPW8+hTEl9SXm+X0GIm749YiI4e8ZEKCvUgnkJCtNjA3CRCMAlg==',
  'linux-x64': 'FbXjzFxWxRxmNgeD6M6/YIHQuA+z3/hyvlPqCvrfe8aN0vekv+QUp7FrutIwqd2iqhOSuZWQHCTulRdCV/Qz6g==',
  'linux-x64-musl': '50WiKd0HLE2qx21OzK+l1WBGOxJJlyE7d/Cg++UH6WLxIxptK7RNbHbF7pgz0qXtOtZP5pUKLf/W1CpK3iRlMg==',
  'win32-arm64': 'wb17+z33doGg4urel6mlxqF+DeA7nuD05fgtRrXt+zDZeXDkyReEh5t16S4SiKt9bPcixhRO2CcxXkSlvpSkHA==',
  'win32-x64': 'Nhj88NukbtfxL4tkH7S050ALVyNWASRIUnWaWccd4QRcDEansWbirYajrm/FeZt+VLz4gmi9lUGNi78wl0vT6Q==',
}

function pinOf(manager: PackageManagerName): Pin {
  if (manager === 'bun') return bunPin()
  if (manager !== 'pnpm@12') return SCRIPTS[manager]
  const digest = PNPM_12_BUILDS[platformName()]
  // pnpm 11 reads the same settings and lockfiles, and runs wherever Node does.
  if (!digest) return SCRIPTS['pnpm@11']
  return { name: `@pnpm/exe.${platformName()}`, version: PNPM_12, integrity: `sha512-${digest}` }
}

function bunPin(): Pin {
  const platform = platformName().replace('arm64', 'aarch64').replace('win32', 'windows')
  const digest = BUN_BUILDS[platform]
  if (!digest) throw new Error(`Bun has no build for ${platformName()}`)
  return { name: `@oven/bun-${platform}`, version: BUN, integrity: `sha512-${digest}`, program: 'bin/bun' }
}

/** Where a package manager is, or will be, in the cache. */
export function packageManagerFolder(manager: PackageManagerName): string {
  const { name, version } = pinOf(manager)
  return cachePath('tools', `${name.replace(/^@/, '').replace('/', '-')}-${version}`)
}

const verified = new Set<string>()

export async function packageManager(manager: PackageManagerName, registry: Registry): Promise<PackageManager> {
  const { name, version, integrity, script, program = 'pnpm' } = pinOf(manager)
  const folder = packageManagerFolder(manager)
  const executable = process.platform === 'win32' ? `${program}.exe` : program
  if (!verified.has(folder) && !isIntact(folder)) discard(folder)
  verified.add(folder)
  await cachedFolder(folder, async (staging) => {
    const tarball = registryFor(registry.config, name) + tarballPath(name, version)
    const [bytes, { unpackProgram }] = await Promise.all([
      registry.tarball({ name, version, dist: { tarball, integrity } }),
      import('./tarball.ts'),
    ])
    await unpackProgram(bytes, staging)
    if (script) writeLaunchers(join(staging, '.bin'), manager.replace(/@.*/, ''), script)
    else chmodSync(join(staging, executable), 0o755)
  })
  return script
    ? { command: process.execPath, args: [join(folder, script)], bin: join(folder, '.bin') }
    : { command: join(folder, executable), args: [], bin: dirname(join(folder, executable)) }
}

function writeLaunchers(bin: string, name: string, script: string): void {
  mkdirSync(bin)
  writeFileSync(join(bin, name), `#!/bin/sh\nexec node "$(dirname "$0")/../${script}" "$@"\n`, { mode: 0o755 })
  writeFileSync(join(bin, `${name}.cmd`), `@node "%~dp0..\\${script.replaceAll('/', '\\')}" %*\r\n`)
}

export function pnpmForMajor(major: number): PackageManagerName {
  return major <= 10 ? 'pnpm@10' : major === 11 ? 'pnpm@11' : 'pnpm@12'
}

/** Settings under both spellings: pnpm 11 and later read only their own. */
export function pnpmSettings(settings: Record<string, string | boolean | number>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(settings).flatMap(([name, value]) =>
      ['npm', 'pnpm'].map((tool) => [`${tool}_config_${name}`, String(value)]),
    ),
  )
}

/**
 * Lets a package manager in `home` reach the user's registry. Dispose of it before any plugin code runs: the file
 * that it writes may hold a token.
 */
export function registryAccess(home: string, config: NpmConfig): Disposable & { env: Record<string, string> } {
  const npmrc = join(home, '.npmrc')
  writeFileSync(npmrc, stringify(config), { mode: 0o600 })
  const settings = pnpmSettings({
    registry: config.registry,
    store_dir: cachePath('pnpm-store'),
    cache_dir: cachePath('pnpm-metadata'),
    network_concurrency: MAX_REQUESTS_AT_ONCE,
    // A hard link would let a plugin that edits its own files change the store.
    package_import_method: 'clone-or-copy',
    // On release day, everything is minutes old.
    minimum_release_age: 0,
    block_exotic_subdeps: false,
    strict_dep_builds: false,
    update_notifier: false,
    fetch_retry_mintimeout: 200,
    fetch_retry_maxtimeout: 2000,
  })
  // pnpm looks the registry up for each connection, and waits for every answer before it exits. glibc would ask again
  // for a lost one only after five seconds. This is as patient in all.
  const resolver = { RES_OPTIONS: 'timeout:2 attempts:5' }
  return {
    env: { ...proxyEnvironment(), ...resolver, ...settings },
    [Symbol.dispose]: () => rmSync(npmrc, { force: true }),
  }
}

const INSTALL_LIMIT_MS = 10 * 60_000
/** pnpm itself retries neither a cut or corrupt download, nor for as long as a rate limit lasts. */
const RETRY_AFTER_MS = [500, 3000]

/** Runs a package manager again while the registry is what fails, and at last from its store alone. */
export async function runInstaller(launch: Launch): Promise<Finished> {
  for (let tries = 0; ; tries++) {
    const finished = await runChild(launch, INSTALL_LIMIT_MS)
    if (finished.code === 0 || finished.timedOut || !isRegistryDown(finished.output)) return finished
    const wait = RETRY_AFTER_MS[tries]
    if (wait) await setTimeout(wait)
    else {
      const offline = await runChild(
        { ...launch, env: { ...launch.env, ...pnpmSettings({ offline: true }) } },
        INSTALL_LIMIT_MS,
      )
      return offline.code === 0 ? offline : finished
    }
  }
}

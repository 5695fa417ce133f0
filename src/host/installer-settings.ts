import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { stringify } from 'ini'
import { cachePath } from '../cache.ts'
import type { NpmConfig } from '../releases/npm-config.ts'
import { proxyEnvironment } from './environment.ts'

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
  return { env: { ...proxyEnvironment(), ...settings }, [Symbol.dispose]: () => rmSync(npmrc, { force: true }) }
}

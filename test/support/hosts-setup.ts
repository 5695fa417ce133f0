// For the slow tests: the programs that they run, and one registry and cache in which both real hosts are installed once.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import type { TestProject } from 'vitest/node'
import { cachePath } from '../../src/system/cache.ts'
import { startRegistry } from '../stand-ins/registry.ts'
import { installPrograms } from './system.ts'

declare module 'vitest' {
  interface ProvidedContext {
    realHosts: Record<string, string>
  }
}

export default async function setup(project: TestProject) {
  await installPrograms(['chromium', 'postgresql', 'bubblewrap'])
  const registry = await startRegistry({ upstream: true })
  // Not in the temporary folder, which the host's own sandbox hides from Code Mode.
  mkdirSync(cachePath(), { recursive: true })
  const cache = mkdtempSync(cachePath('tests-'))
  project.provide('realHosts', { ...registry.env, DSH_LOCKSTEP_CACHE: cache })
  return async () => {
    await registry.close()
    rmSync(cache, { recursive: true, force: true })
  }
}

import { execFileSync } from 'node:child_process'
import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { TestProject } from 'vitest/node'

declare module 'vitest' {
  interface ProvidedContext {
    builtAction: string
  }
}

export default async function setup(project: TestProject) {
  if (Number.parseInt(process.versions.node, 10) < 24) throw new Error('The tests need Node 24: run `npm ci` first.')
  // Tests drive the built command and the built Action, as users do.
  const action = mkdtempSync(join(tmpdir(), 'lockstep-action-'))
  execFileSync(process.execPath, ['scripts/bundle.ts', 'dist'], { stdio: 'inherit' })
  cpSync('dist', action, { recursive: true })
  // A bump runs it, and takes it from the cache where a stand-in registry lacks it.
  await (await import('./package-managers.ts')).fetchManager('npm')
  project.provide('builtAction', action)
  return () => rmSync(action, { recursive: true })
}

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { patchFilesOf } from '../../plugin/patches.ts'
import type { Manifest } from '../../registry/manifest.ts'
import { isRecord } from '../../system/values.ts'

/** Conditions that neither Node nor the page resolves. */
const UNUSED_CONDITIONS = /^(types|source|development)/

function targetsOf(exports: unknown): string[] {
  if (typeof exports === 'string') return [exports]
  if (!isRecord(exports)) return Array.isArray(exports) ? exports.flatMap(targetsOf) : []
  return Object.entries(exports).flatMap(([key, inner]) => (UNUSED_CONDITIONS.test(key) ? [] : targetsOf(inner)))
}

/** The files that a manifest names and its folder lacks. Their absence means that it has not been built. */
export function missingEntryPoints({ manifest, folder }: { manifest: Manifest; folder: string }): string[] {
  const named = [...targetsOf(manifest.main), ...targetsOf(manifest.exports), ...patchFilesOf(manifest)]
  return named.filter(
    (file) => !file.includes('*') && !['', '.js'].some((ending) => existsSync(join(folder, file + ending))),
  )
}

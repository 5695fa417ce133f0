// Bundles the command into dist/, or the Action into action/dist/ (or a given folder).
import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type BuildOptions, build } from 'rolldown'

/** The bot's libraries load data files and workers from their own folders. */
const UNBUNDLED = [/^(probot|pg-boss|pg|pino)$/, /^@electric-sql\//, /^@prometheus-io\//]

const [target, folder] = process.argv.slice(2)
const isAction = target === 'action'
const dir = folder ?? (isAction ? 'action/dist' : 'dist')

function bundle(input: Record<string, string>, format: 'esm' | 'iife' = 'esm'): BuildOptions {
  return {
    input,
    platform: 'node',
    external: UNBUNDLED,
    // Its main entry is UMD, whose inner requires cannot be followed.
    resolve: { alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' } },
    logLevel: 'silent',
    output: { dir, format, minify: isAction, chunkFileNames: '[name].chunk.js' },
  }
}

rmSync(dir, { recursive: true, force: true })
await build([
  bundle({ main: isAction ? 'action/main.ts' : 'src/cli/main.ts' }),
  // These are loaded by path, each as one file.
  bundle({ 'package-worker': 'src/host/package-worker.ts' }),
  bundle({ probe: 'src/smoke/probe/main.ts' }),
  bundle({ 'page-tour': 'src/smoke/browser/page-tour.ts' }, 'iife'),
])
if (isAction) writeFileSync(join(dir, 'package.json'), '{ "type": "module" }\n')

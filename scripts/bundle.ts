// Bundles the Action and the command, which share their chunks, into the given folder.
// action/dist is committed, so that neither a workflow nor an install from git has anything to build.
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type BuildOptions, build } from 'rolldown'

/** The bot's libraries load data files and workers from their own folders. */
const UNBUNDLED = [/^(probot|pg|pino)$/, /^@electric-sql\//, /^@prometheus-io\//]

const dir = process.argv[2]
if (!dir) throw new Error('Usage: node scripts/bundle.ts <folder>')

function bundle(input: Record<string, string>, format: 'esm' | 'iife' = 'esm'): BuildOptions {
  return {
    input,
    platform: 'node',
    external: UNBUNDLED,
    // Its main entry is UMD, whose inner requires cannot be followed.
    resolve: { alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' } },
    logLevel: 'silent',
    output: { dir, format, minify: true, chunkFileNames: '[name].chunk.js' },
  }
}

/** The licence of each library that has code in the bundle. */
function licences(modules: string[]): string {
  const folders = modules.flatMap((id) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id.replaceAll('\\', '/'))?.[0] ?? [])
  const notices = [...new Set(folders)].map((folder) => {
    const { name, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
    const file = readdirSync(folder)
      .sort()
      .find((entry) => /^licen[cs]e/i.test(entry))
    return `${name} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8').replaceAll('\r', '').trim() : ''}\n`
  })
  return [...new Set(notices)].sort().join('\n---\n\n')
}

rmSync(dir, { recursive: true, force: true })
const bundles = await build([
  bundle({ main: 'action/main.ts', 'dsh-lockstep': 'src/cli/launch.ts' }),
  // These are loaded by path, each as one file.
  bundle({ probe: 'src/check/probe/main.ts' }),
  bundle({ page: 'src/check/page/tour.ts' }, 'iife'),
])
const chunks = bundles.flatMap(({ output }) => output).filter((file) => file.type === 'chunk')
writeFileSync(join(dir, 'licenses.txt'), licences(chunks.flatMap(({ moduleIds }) => moduleIds)))
writeFileSync(join(dir, 'package.json'), '{ "type": "module" }\n')
copyFileSync('app.yml', join(dir, 'app.yml'))
chmodSync(join(dir, 'dsh-lockstep.js'), 0o755)

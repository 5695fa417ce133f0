// What an installed host can do, read from the host itself, so that a release we have never seen is no special case.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'
import gte from 'semver/functions/gte.js'
import type { Manifest } from '../registry/manifest.ts'
import type { Gate } from '../report/schema.ts'
import { runChild } from '../system/process.ts'
import { type Host, versionOnHost } from './host.ts'
import type { NodeRuntime } from './node.ts'

function entryOf(host: Host, name: string): { file: string; source: string } | undefined {
  try {
    const file = createRequire(host.bin).resolve(name)
    return { file, source: readFileSync(file, 'utf8') }
  } catch {
    return undefined
  }
}

/** The value of `DSH_TOOLS_MODE` that turns Code Mode on. Later hosts call it PTC. */
export function codeModeName(host: Host): 'code' | 'ptc' {
  return /const\(["']code["']\)|["']native["'],\s*["']code["']/.test(
    entryOf(host, '@deepseek-ai/dsh-tools')?.source ?? '',
  )
    ? 'code'
    : 'ptc'
}

/** Earlier hosts refuse `--no-open`. */
export function acceptsNoOpen({ version }: Host): boolean {
  return gte(version, '0.1.0-rc.8')
}

/** Until it had a plugin manager, `dsh plugin` ran pnpm through a shell on Windows, and quoted no argument. */
export function runsPnpmInShell(host: Host): boolean {
  return process.platform === 'win32' && !versionOnHost(host, '@deepseek-ai/dsh-plugin-manager')
}

const ASK_GATE = `
const [url, manifest] = process.argv.slice(1)
const { evaluatePluginCompatibility } = await import(url)
let gate
try {
  const issue = evaluatePluginCompatibility(JSON.parse(manifest))
  gate = { covered: !issue, enforced: true, unmet: issue?.requirements ?? issue?.peers ?? {} }
} catch (error) {
  gate = { covered: false, enforced: true, unmet: {}, invalid: error.message }
}
if (evaluatePluginCompatibility) console.log('gate ' + JSON.stringify(gate))`

/** The answer of the host's own gate function, when it exports one. */
export async function askHostGate(host: Host, node: NodeRuntime, manifest: Manifest): Promise<Gate | undefined> {
  const boot = entryOf(host, '@deepseek-ai/dsh-app-boot')
  if (!boot?.source.includes('evaluatePluginCompatibility')) return undefined
  const { name, version, engines, peerDependencies, peerDependenciesMeta, dependencies, dsh } = manifest
  // Windows caps a command line, so only what a gate could read is sent.
  const declared = JSON.stringify({ name, version, engines, peerDependencies, peerDependenciesMeta, dependencies, dsh })
  const args = ['--input-type=module', '--eval', ASK_GATE, pathToFileURL(boot.file).href, declared]
  const { output } = await runChild({ command: node.path, args, cwd: host.folder, env: {} }, 20_000)
  const answer = /^gate (.+)$/m.exec(output)?.[1]
  return answer ? JSON.parse(answer) : undefined
}

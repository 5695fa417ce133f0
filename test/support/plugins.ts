// Small plugins written in place, and a way to check many of them in one run.
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parse } from 'yaml'
import { lockstep } from './command.ts'
import { writeFiles } from './folder.ts'
import { OLD_HOST } from './hosts.ts'
import { packFiles } from './tarball.ts'

export interface Sketch {
  /** The server half. */
  index?: string
  /** The body of the browser half's `apply(ctx)`, with `h` for `createElement`. */
  client?: string
  manifest?: Record<string, unknown>
  patch?: string
  files?: Record<string, unknown>
  settings?: Record<string, unknown>
}

export function pluginFiles(name: string, { index, client, manifest, patch, files }: Sketch = {}, under = '') {
  const browserHalf = client !== undefined && {
    exports: { '.': './index.js', './client': './client.js', './package.json': './package.json' },
  }
  const dsh = { bundle: { patch: './cordis.patch.yml' }, ...(browserHalf && { client: { platform: 'web' } }) }
  const all = {
    'package.json': { name, version: '1.0.0', type: 'module', main: 'index.js', dsh, ...browserHalf, ...manifest },
    'cordis.patch.yml': patch ?? `- insert:\n    - { id: '${name}', name: '${name}' }\n`,
    'index.js': index ?? 'export function apply() {}\n',
    ...(browserHalf && {
      'client.js': `window.__ModuleLoader__.load({ id: '${name}', factory(require) {
        const h = require('react').createElement
        return { inject: ['slots'], apply(ctx) { ${client} } }
      } })`,
    }),
    ...files,
  }
  return Object.fromEntries(Object.entries(all).map(([path, content]) => [under + path, content]))
}

/** The source of a plugin with one tool, `greet`. Each of `fields` replaces a part of its definition. */
export function toolSource(fields = '', more = '') {
  return `import { defineTool } from '@deepseek-ai/dsh-tools'
export const inject = ['tools']
export function apply(ctx, config) {
  ctx.tools.register(defineTool({
    name: 'greet',
    description: 'Greet someone.',
    parameters: { who: { type: 'string', required: true } },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    execute: async ({ who }) => 'Hello, ' + who,
    ${fields}
  }))
  ${more}
}`
}

export const GREET = { tool: 'greet', arguments: { who: 'Ada' }, expect: 'Hello, Ada' }

export const CRASH = "() => { throw new Error('no such icon') }"

/** A browser half's line that puts a component in a slot. */
export function inSlot(slot: string, options = "id: 'mine'", component = "() => h('p', null, 'Mine')") {
  return `ctx.slots.inject('${slot}', () => ctx.slots.register({ name: '${slot}', ${options} }, ${component}))`
}

export function packedSketch(name: string, sketch: Sketch) {
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-test-'))
  const files: any = pluginFiles(name, sketch)
  writeFileSync(
    join(folder, 'package.tgz'),
    packFiles({ ...files, 'package.json': JSON.stringify(files['package.json']) }),
  )
  return { file: join(folder, 'package.tgz'), remove: () => rmSync(folder, { recursive: true }) }
}

/** Checks a repository of plugins, each in a folder, and returns each one's result by its folder. */
async function checkRepository(plugins: object[], fill: (root: string) => void, dsh: string, env = {}) {
  const root = mkdtempSync(join(tmpdir(), 'lockstep-test-'))
  writeFiles(root, { '.github/dsh-lockstep.yml': { plugins } })
  fill(root)
  const run = await lockstep(['check', root, '--dsh', dsh, '--json'], { env })
  rmSync(root, { recursive: true })
  if (!run.stdout) throw new Error(run.stderr)
  return Object.fromEntries(run.json.results.map((result: any) => [result.path, result])) as Record<string, any>
}

export function checkSketches(sketches: Record<string, Sketch>, { dsh = OLD_HOST, env = {}, files = {} } = {}) {
  const entries = Object.entries(sketches)
  const plugins = entries.map(([name, { settings }]) => ({ path: name, ...settings }))
  const sources = entries.map(([name, sketch]) => pluginFiles(name, sketch, `${name}/`))
  return checkRepository(plugins, (root) => writeFiles(root, Object.assign({}, files, ...sources)), dsh, env)
}

/** Each sample is checked with its own settings. */
export function checkSamples(parent: string, names: string[], dsh: string) {
  const plugins = names.map((name) => {
    const file = join(parent, name, '.github/dsh-lockstep.yml')
    return { ...(existsSync(file) && parse(readFileSync(file, 'utf8')).plugins[0]), path: name }
  })
  const copy = (root: string) => names.map((name) => cpSync(join(parent, name), join(root, name), { recursive: true }))
  return checkRepository(plugins, copy, dsh)
}

export function readTable(file: string) {
  return readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split('\t'))
}

export function outcomes(results: Record<string, any>) {
  return Object.fromEntries(Object.entries(results).map(([name, result]) => [name, outcome(result)]))
}

/** A result in one line: the verdict, then `stage/code` of each finding. */
export function outcome({ verdict, findings }: any) {
  return [verdict, ...findings.map(({ stage, code }: any) => `${stage}/${code}`)].join(' ')
}

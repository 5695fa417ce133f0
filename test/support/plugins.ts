// Small plugins written in place, and a way to check many of them in one run.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { lockstep } from './command.ts'
import { writeFiles } from './folder.ts'

export const HOST = '0.1.0-rc.8'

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
    'cordis.patch.yml': patch ?? `- insert:\n    - { id: ${name}, name: ${name} }\n`,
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

/** Checks the sketches as one repository, and returns each one's result by name. */
export async function checkSketches(sketches: Record<string, Sketch>, { dsh = HOST, env = {}, files = {} } = {}) {
  const root = mkdtempSync(join(tmpdir(), 'lockstep-test-'))
  const entries = Object.entries(sketches)
  const plugins = entries.map(([name, { settings }]) => ({ path: name, ...settings }))
  const sources = entries.map(([name, sketch]) => pluginFiles(name, sketch, `${name}/`))
  writeFiles(root, Object.assign({ '.github/dsh-lockstep.yml': { plugins } }, files, ...sources))
  const run = await lockstep(['check', root, '--dsh', dsh, '--json'], { env })
  rmSync(root, { recursive: true })
  if (!run.stdout) throw new Error(run.stderr)
  return Object.fromEntries(run.json.results.map((result: any) => [result.plugin, result])) as Record<string, any>
}

/** A result in one line: the verdict, then `stage/code` of each finding. */
export function outcome({ verdict, findings }: any) {
  return [verdict, ...findings.map(({ stage, code }: any) => `${stage}/${code}`)].join(' ')
}

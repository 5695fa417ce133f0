// Findings as annotations, each on the line of package.json that it is about.
import { readFileSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import { error, warning } from '@actions/core'
import { findNodeAtLocation, parseTree } from 'jsonc-parser'
import { ENGINES_KEY } from '../src/plugin/gate.ts'
import type { Finding, Result } from '../src/report/schema.ts'
import { oneLine, printable } from '../src/system/text.ts'

/** The declaration that the finding names, or else the field that its stage loads. */
function fieldsOf({ gate }: Result, { stage, message }: Finding): string[][] {
  const unmet = stage === 'declarations' ? Object.keys(gate.unmet) : []
  const named = message.match(/@deepseek-ai\/[\w-]+/)?.[0]
  const declarations = [...unmet, ...(named && ['declarations', 'install'].includes(stage) ? [named] : [])]
  return [
    ...declarations.flatMap((name) =>
      name === ENGINES_KEY ? [name.split('.')] : ['peerDependencies', 'dependencies'].map((field) => [field, name]),
    ),
    ['dsh', stage === 'browser' ? 'client' : 'bundle'],
  ]
}

function lineOf(text: string, fields: string[][]): number {
  const tree = parseTree(text)
  const node = fields.map((field) => tree && findNodeAtLocation(tree, field)).find(Boolean)
  return text.slice(0, node?.parent?.offset ?? 0).split('\n').length
}

/** `root` is the checkout's. Only what fails the step is an error. */
export function annotate(result: Result, root: string | undefined, fails: boolean): void {
  const manifest = root && result.path !== undefined ? join(root, result.path, 'package.json') : undefined
  const text = manifest && readFileSync(manifest, 'utf8').replace(/^\uFEFF/, '')
  for (const finding of result.findings) {
    const { severity, code, message, cause, fix } = finding
    const place = manifest && {
      file: relative(root ?? '.', manifest).replaceAll(sep, '/'),
      startLine: lineOf(text ?? '', fieldsOf(result, finding)),
    }
    const title = oneLine(`${result.plugin} on dsh ${result.dsh}: ${code}`)
    const words = printable([message, cause, fix && `Fix: ${fix}`].filter(Boolean).join('\n'))
    const post = fails && (severity === 'error' || result.verdict !== 'broken') ? error : warning
    post(words, { title, ...place })
  }
}

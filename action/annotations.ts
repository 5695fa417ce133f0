// Findings as annotations, on their source lines, or else on the line of package.json that they are about.
import { existsSync, readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { error, warning } from '@actions/core'
import { findNodeAtLocation, parseTree } from 'jsonc-parser'
import { ENGINES_KEY } from '../src/plugin/gate.ts'
import type { Finding, Place, Result } from '../src/report/schema.ts'
import { entriesOf, placesOf } from '../src/report/wording.ts'
import { clip, oneLine, plural, printable } from '../src/system/text.ts'
import { log } from './log.ts'

/** GitHub keeps ten of each level in a step. One error is the step's own, and the notices carry the sealed report. */
const MAX_ANNOTATIONS = { error: 9, warning: 10 }
const MAX_MESSAGE_CHARACTERS = 4000

interface Annotation {
  level: 'error' | 'warning'
  title: string
  message: string
  place?: Place
}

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

/** Empty for a plugin that is not in the checkout. */
function placesIn(root: string | undefined, result: Result, finding: Finding): Place[] {
  if (root === undefined || result.path === undefined) return []
  const isInCheckout = ({ file }: Place): boolean => !file.startsWith('../') && existsSync(join(root, file))
  const places = placesOf(finding, result.path).filter(isInCheckout)
  if (places.length > 0) return places
  const file = posix.join(result.path, 'package.json')
  const text = readFileSync(join(root, file), 'utf8').replace(/^\uFEFF/, '')
  return [{ file, line: lineOf(text, fieldsOf(result, finding)) }]
}

function messageFor({ message, successor, oldSignature, newSignature, cause, fix }: Finding): string {
  const labelled = Object.entries({ Successor: successor, Before: oldSignature, Now: newSignature, Fix: fix })
  const lines = [message, cause, ...labelled.map(([label, text]) => text && `${label}: ${text}`)]
  return clip(printable(lines.filter(Boolean).join('\n')), MAX_MESSAGE_CHARACTERS)
}

/** In the order of their worth: each finding's first line before any second one, and one for all hosts. */
function annotationsOf(results: Result[], failed: Result[], root: string | undefined): Annotation[] {
  const all = results.flatMap((result) =>
    entriesOf(result).flatMap((finding) => {
      // Only what fails the step is an error.
      const isError = failed.includes(result) && (finding.severity === 'error' || result.verdict !== 'broken')
      const places = placesIn(root, result, finding)
      const level: Annotation['level'] = isError ? 'error' : 'warning'
      return (places.length > 0 ? places : [undefined]).map((place, rank) => ({ result, finding, level, place, rank }))
    }),
  )
  const alike = Map.groupBy(
    all.toSorted((a, b) => a.rank - b.rank || a.finding.severity.localeCompare(b.finding.severity)),
    ({ result, finding, level, place }) =>
      JSON.stringify([result.plugin, finding.symbol ?? finding.message, level, place]),
  )
  return [...alike.values()].flatMap((same) =>
    same.slice(0, 1).map(({ result, finding, level, place }) => {
      const hosts = [...new Set(same.map((one) => one.result.dsh))].join(', ')
      const title = clip(oneLine(`${result.plugin} on dsh ${hosts}: ${finding.symbol ?? finding.code}`), 255)
      return { level, title, message: messageFor(finding), place }
    }),
  )
}

/** `root` is the checkout's. */
export function annotate(results: Result[], failed: Result[], root: string | undefined): void {
  for (const [level, all] of Map.groupBy(annotationsOf(results, failed, root), ({ level }) => level)) {
    for (const { title, message, place } of all.slice(0, MAX_ANNOTATIONS[level])) {
      const post = level === 'error' ? error : warning
      post(message, { title, file: place?.file, startLine: place?.line })
    }
    const omitted = all.length - MAX_ANNOTATIONS[level]
    if (omitted > 0) log(`GitHub has no room for ${plural(omitted, `more ${level}`)}. The job summary has every line.`)
  }
}

// The host's names that a plugin spells out in text: in selectors, in comparisons and in its patch files.

import { packageOf } from '../plugin/patches.ts'
import { HOST_SCOPE } from '../registry/versions.ts'
import { remembered, valueAt } from '../system/values.ts'
import { nodeAt } from './definitions.ts'
import { attributeOf, CLASS, DISPATCH, PROVIDED, SLOT } from './host-files.ts'
import type { Node } from './parse.ts'
import type { PluginCode, PluginFile } from './plugin-code.ts'
import type { Use } from './reader.ts'
import type { Root } from './snapshot.ts'

const NOT_MIME = '(?!(?:image|text|application|audio|video|font|multipart)/)'
const TYPE_NAME = `["'\`](${NOT_MIME}[a-z][\\w-]*(?:/[\\w-]+)+)["'\`]`
const SESSION_EVENT = new RegExp(`(?:\\btype\\s*[!=]==?|\\bcase)\\s*${TYPE_NAME}`, 'dg')
/** Some minifiers put the constant first. */
const SESSION_EVENT_FIRST = new RegExp(`${TYPE_NAME}\\s*[!=]==?\\s*[\\w$.?]{0,80}\\btype\\b`, 'dg')
/** In a list or a constant, which a type is compared with elsewhere. */
const SESSION_EVENT_KEPT = new RegExp(`(?:[[,]|[^=!<>]=)\\s*${TYPE_NAME}(?=\\s*(?:[\\],;\\n]|as\\b))`, 'dg')
/** Also on a context that the reader lost track of. */
const LISTENED = /\bon(?:ce)?\(\s*["'`]([\w.-]+\/[\w./-]+)["'`]/dg
const CLASS_NAME = `(${CLASS.source.replace(/^\(\?<=.*?\]\)/, '')})(?![\\w(])`
const CLASS_SELECTOR = new RegExp(`(?<![\\w)\\]?]|\\.\\.)\\.${CLASS_NAME}`, 'dg')
/** After a tag or another class. A key such as "menu.delete_all" looks the same, but for the capital or digit of a hash. */
const JOINED_CLASS = new RegExp(`\\.(?<=[\\w)\\]]\\.)(?=_|[a-z-]{0,7}[A-Z\\d])${CLASS_NAME}`, 'dg')
const CLASS_PART = /\[class[*$^]=\\?["']?([\w-]{4,})/dg
const ATTRIBUTE_SELECTOR = /\[(data-[a-z][\w-]*)(?=[\]=^*$~])/dg
const SLOT_SELECTOR = /\[data-slot=\\?["']?([\w.-]+)/dg

/** The last is the types of node that may hold the string. */
type Pattern = [RegExp, Root['kind'], Partial<Use>?, RegExp?]
const GUESS = { isGuess: true, isWait: true }
const IN_CODE: Pattern[] = [
  [SESSION_EVENT, 'session event', GUESS],
  [SESSION_EVENT_FIRST, 'session event', GUESS],
  [SESSION_EVENT_KEPT, 'session event', GUESS, /^(ArrayExpression|VariableDeclarator|TSAsExpression|TSEnumMember)$/],
  [LISTENED, 'event', GUESS],
]
const IN_PAGE: Pattern[] = [
  [CLASS_SELECTOR, 'class', { isWait: true }],
  [JOINED_CLASS, 'class', GUESS],
  [CLASS_PART, 'class', GUESS],
  [ATTRIBUTE_SELECTOR, 'attribute', GUESS],
  [SLOT_SELECTOR, 'slot', GUESS],
]
/** What a YAML key is given, outside a comment. */
const yamlValue = (key: string, value: string): RegExp =>
  new RegExp(`\\b${key}(?<!(?:^|\\s)#.*)["']?:\\s*["']?(${value})(?![\\w-])`, 'dgm')
const IN_PATCH: Pattern[] = [
  [yamlValue('name', '@deepseek-ai/[\\w./-]+'), 'module'],
  [/\bctx\.(?<=^[^#\n]*!!js .*)(\w+)/dgm, 'service', { isGuess: true }],
]

export function namedUses(code: PluginCode, rows: { inserted: string[]; changed: string[] }): Use[] {
  return code.files.flatMap((file) => {
    const isPatch = /\.(ya?ml|json)$/.test(file.path)
    const rowPatterns = Object.entries(rows).flatMap(([how, ids]) =>
      ids.map((id): Pattern => [yamlValue('id', RegExp.escape(id)), 'row', { isWrite: how === 'inserted' }]),
    )
    const patterns = isPatch
      ? [...IN_PATCH, ...rowPatterns]
      : [...(file.script ? IN_CODE : []), ...(file.side === 'page' ? IN_PAGE : [])]
    // A CSS module's classes get a hash of their own, but for those in `:global`.
    const isScoped = file.path.endsWith('.module.css')
    return patterns.flatMap(([pattern, kind, more, holder]) =>
      [...file.text.matchAll(pattern)].flatMap(({ 1: name = '', indices }): Use[] => {
        const [start = 0, end = 0] = indices?.[1] ?? []
        const node = textAt(file, start, end)
        return node && (!holder || holder.test(node.parent?.parent.type))
          ? [{ file, node, path: { root: { kind, name }, steps: [] }, ...more, ...(isScoped && GUESS) }]
          : []
      }),
    )
  })
}

/** In code, a name counts only inside a string: a comment may well speak of an older host. */
function textAt(file: PluginFile, start: number, end: number): Node | undefined {
  const literal = file.script && nodeAt(file, start)
  if (file.script && literal?.type !== 'Literal' && literal?.type !== 'TemplateElement') return undefined
  const before = file.text.slice(Math.max(literal?.start ?? 0, start - 2000), start)
  const isInCssComment = file.side === 'page' && before.lastIndexOf('/*') > before.lastIndexOf('*/')
  return isInCssComment ? undefined : { type: 'Text', start, end, parent: literal }
}

/** Whether the plugin itself sends this event, provides this service, declares this slot or gives an element this name. */
export function ownNames({ files, manifest }: PluginCode): (root: Root) => boolean {
  const found = (pattern: RegExp): Set<string> =>
    new Set(files.flatMap(({ text }) => [...text.matchAll(pattern)].map((match) => match[1] ?? attributeOf(match[0]))))
  const lists = new Map<string, Set<string>>()
  const patterns: Partial<Record<Root['kind'], RegExp>> = {
    event: DISPATCH,
    service: PROVIDED,
    slot: SLOT,
    // A CSS module's classes share their hash, and a bundler drops the unused ones from its table.
    class: /(?<=["'` ])(_?[\w-]{1,40}?_)[\w-]{1,80}(?=["'` $\\])/g,
    attribute: /(?<!\[)\bdata-[a-z][\w-]*(?=["'`]?\s*[:=,/>])|\.dataset\.\w+(?=\s*=[^=])/g,
  }
  return ({ kind, name }) => {
    const pattern = patterns[kind]
    // A package that it depends on comes with it.
    if (kind === 'module')
      return (
        name.startsWith(HOST_SCOPE) &&
        (packageOf(name) === manifest.name || !!valueAt(manifest.dependencies, packageOf(name)))
      )
    return (
      !!pattern &&
      remembered(lists, kind, () => found(pattern)).has(
        kind === 'class' ? (/^_?[\w-]+?_/.exec(name)?.[0] ?? name) : name,
      )
    )
  }
}

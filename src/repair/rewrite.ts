// The text that takes the place of each use in one file, in the file's own style.
import { newlineOf, type Splice } from '../bump/edit/splice.ts'
import { bare, calleeName } from '../changes/definitions.ts'
import { isFunction, type Node } from '../changes/parse.ts'
import type { PluginFile } from '../changes/plugin-code.ts'
import type { Use } from '../changes/reader.ts'
import { remembered } from '../system/values.ts'

const HOLDS_ANY_EXPRESSION =
  /^(VariableDeclarator|Property(Definition)?|ReturnStatement|ExportDefaultDeclaration|Assignment\w+|(Array|Sequence|ArrowFunction)Expression|JSXExpressionContainer)$/

export interface Export {
  module: string
  name: string
}

export type Rename =
  | { kind: 'export'; use: Use; from: Export; to: Export }
  /** `wait` is the name of an event or of a slot. */
  | { kind: 'module' | 'wait' | 'member'; use: Use; from: string; to: string }

/** Undefined when one of the uses is written in a way that we have no edit for. */
export function rewrite(file: PluginFile, renames: Rename[]): Splice[] | undefined {
  const writer = new Writer(file)
  return renames.every((rename) => writer.add(rename)) ? writer.splices() : undefined
}

class Writer {
  readonly #file: PluginFile
  readonly #isTyped: boolean
  readonly #quote: string
  readonly #semicolon: string
  /** The last of the file's first run of imports, after which new statements go. Without one, the file is no ES module. */
  readonly #lastImport: Node
  readonly #splices: Splice[] = []
  readonly #imports: string[] = []
  readonly #statements: string[] = []
  /** The variables that we have declared, by what they hold. */
  readonly #variables = new Map<string, string>()
  readonly #dropped = new Set<Node>()

  constructor(file: PluginFile) {
    this.#file = file
    this.#isTyped = /\.[cm]?tsx?$/.test(file.path)
    this.#quote = /(["'])@deepseek-ai\//.exec(file.text)?.[1] ?? /[(=:,[] ?(["'])/.exec(file.text)?.[1] ?? "'"
    const body: Node[] = file.script?.program.body ?? []
    this.#lastImport = body.find(({ source }, index) => source && !body[index + 1]?.source)
    this.#semicolon = file.text[(this.#lastImport?.end ?? 0) - 1] === ';' ? ';' : ''
  }

  add(rename: Rename): boolean {
    const { node } = rename.use
    if (rename.kind === 'export') return this.#export(node, rename.from, rename.to)
    if (rename.kind === 'module') return this.#module(node, rename.from, rename.to)
    return rename.kind === 'wait'
      ? this.#wait(node, rename.from, rename.to)
      : this.#member(node, rename.from, rename.to)
  }

  splices(): Splice[] {
    const { text } = this.#file
    const removals = [...Map.groupBy(this.#dropped, ({ parent }) => parent)].flatMap(
      ([statement, dropped]): Splice[] => {
        const all: Node[] = statement.specifiers
        const lineEnd = /^[ \t]*\r?\n/.exec(text.slice(statement.end, statement.end + 80))?.[0] ?? ''
        if (dropped.length === all.length)
          return [
            {
              start: statement.start,
              end: statement.end + (statement === this.#lastImport ? 0 : lineEnd.length),
              text: '',
            },
          ]
        const lastKept = all.findLastIndex((one) => !this.#dropped.has(one))
        return dropped.map((one) => {
          const index = all.indexOf(one)
          // A name with a line of its own takes that line, and leaves the comments around it.
          const lineStart = text.lastIndexOf('\n', one.start) + 1
          const rest = /^,?[ \t]*\r?\n/.exec(text.slice(one.end, one.end + 80))?.[0]
          if (rest && !text.slice(lineStart, one.start).trim())
            return { start: lineStart, end: one.end + rest.length, text: '' }
          return index < lastKept
            ? { start: one.start, end: all[index + 1].start, text: '' }
            : { start: all[index - 1].end, end: one.end, text: '' }
        })
      },
    )
    const newline = newlineOf(text)
    const added = [this.#imports, this.#statements].map((lines) =>
      lines.map((line) => line + this.#semicolon).join(newline),
    )
    const isLastGone = removals.some(({ start }) => start === this.#lastImport.start)
    const block = `${added[0] && !isLastGone ? newline : ''}${added[0]}${added[1] && (added[0] || !isLastGone) ? newline.repeat(2) : ''}${added[1]}`
    const at = this.#lastImport?.end + (/^[ \t]*\/\/.*/.exec(text.slice(this.#lastImport?.end))?.[0].length ?? 0)
    return [...this.#splices, ...removals, ...(block ? [{ start: at, end: at, text: block }] : [])]
  }

  #text({ start, end }: Node): string {
    return this.#file.text.slice(start, end)
  }

  #string(value: string): string {
    return this.#quote + value + this.#quote
  }

  /** A name that the file does not use. */
  #freeName(wanted: string): string {
    const taken = [...this.#variables.values()]
    for (let count = 1; ; count++) {
      const name = count === 1 ? wanted : wanted + count
      const pattern = new RegExp(`(?<![\\w$/-]|[^.]\\.)${RegExp.escape(name)}(?![\\w$/-])`)
      if (!taken.includes(name) && !pattern.test(this.#file.text)) return name
    }
  }

  #variable(key: string, wanted: string, declare: (name: string) => void): string {
    return remembered(this.#variables, key, () => {
      const name = this.#freeName(wanted)
      declare(name)
      return name
    })
  }

  /** A compiler knows only one of the two hosts, and `Reflect.get` takes a name that it does not know. */
  #read(holder: string, name: string): string {
    return this.#isTyped ? `Reflect.get(${holder}, ${this.#string(name)})` : `${holder}.${name}`
  }

  /** The page loads modules only through `require`. */
  #load(module: string, otherwise: string): string {
    if (this.#file.side === 'server' && this.#lastImport)
      return `await ${this.#import(module)}.catch(() => ${otherwise || '({})'})`
    if (this.#isTyped && this.#lastImport)
      remembered(this.#variables, 'require', () =>
        String(this.#statements.unshift('declare const require: (name: string) => any')),
      )
    return `(() => { try { return require(${this.#string(module)}) } catch { return ${otherwise || '{}'} } })()`
  }

  #import(module: string): string {
    return `import(${this.#string(module)}${this.#isTyped ? ' as string' : ''})`
  }

  /** With `end` at the node's start, the text goes before it. */
  #replace(node: Node, text: string, end: number = node.end): true {
    let top = node
    while (top.parent.start === node.start && top.parent.type !== 'Program' && !top.type.endsWith('Statement'))
      top = top.parent
    // Without semicolons, a line that starts with a bracket would call the line before it.
    const list = [top.parent.body, top.parent.consequent].find(Array.isArray)
    const previous = top.type === 'ExpressionStatement' && list?.[list.indexOf(top) - 1]
    const needsSemicolon = /^[([]/.test(text) && previous && this.#file.text[previous.end - 1] !== ';'
    this.#splices.push({ start: node.start, end, text: (needsSemicolon ? ';' : '') + text })
    return true
  }

  #export(node: Node, from: Export, to: Export): boolean {
    const newHolder = (holder: string): string => {
      if (to.module === from.module) return holder
      if (!this.#lastImport) return this.#load(to.module, '')
      return this.#variable(`load ${to.module}`, lastWord(to.module), (name) =>
        this.#statements.push(`const ${name} = ${this.#load(to.module, '')}`),
      )
    }
    const either = (holder: string): string =>
      `${this.#read(newHolder(holder), to.name)} ?? ${this.#read(holder, from.name)}`
    switch (node.type) {
      case 'MemberExpression': {
        if (node.optional || !isPlain(node.object)) return false
        const value = either(this.#text(node.object))
        return this.#replace(node, standsAlone(node) ? value : `(${value})`)
      }
      case 'JSXMemberExpression': {
        if (!node.object.variable?.mentions[0]?.parent.type.startsWith('Import')) return false
        const value = either(this.#text(node.object))
        return this.#replace(
          node,
          this.#variable(value, from.name, (name) => this.#statements.push(`const ${name} = ${value}`)),
        )
      }
      case 'Property': {
        if (!isDeclared(node)) return false
        if (to.module !== from.module)
          return this.#replace(node, `${this.#text(node)} = ${this.#read(newHolder(''), to.name)}`)
        return this.#inPattern(node, to.name)
      }
      case 'ImportSpecifier':
      case 'ExportSpecifier': {
        if (node.parent.specifiers[0].type === 'ImportDefaultSpecifier') return false
        const holder = this.#variable(from.module, lastWord(from.module), (name) =>
          this.#imports.push(`import * as ${name} from ${this.#string(from.module)}`),
        )
        const value = either(holder)
        this.#statements.push(
          node.exported ? `export const ${node.exported.name} = ${value}` : `const ${node.local.name} = ${value}`,
        )
        return !!this.#dropped.add(node)
      }
      default:
        return false
    }
  }

  /** A pattern takes the new name too, as the default of the old. */
  #inPattern(property: Node, key: string): true {
    const name = this.#variable(`${property.start}`, key, () => {})
    return this.#replace(property, `${name === key ? name : `${key}: ${name}`}, ${this.#text(property)} = ${name}`)
  }

  #module({ parent }: Node, from: string, to: string): boolean {
    if (parent?.type === 'ImportExpression')
      return this.#replace(parent, `${this.#import(to)}.catch(() => ${this.#import(from)})`)
    if (parent?.type === 'CallExpression') {
      const load = `${this.#text(parent.callee)}(${this.#string(to)})`
      return this.#replace(parent, `(() => { try { return ${load} } catch { return ${this.#text(parent)} } })()`)
    }
    const values: Node[] =
      parent?.type === 'ImportDeclaration'
        ? parent.specifiers.filter(({ importKind }: Node) => importKind !== 'type')
        : []
    if (values.length === 0 || values.some(({ type }) => type === 'ImportDefaultSpecifier')) return false
    const names = values.map(({ imported, local }) =>
      !imported || imported.name === local.name ? local.name : `${imported.name}: ${local.name}`,
    )
    const old = this.#file.side === 'server' ? this.#import(from) : `require(${this.#string(from)})`
    const load = this.#load(to, old)
    this.#statements.push(`const ${values[0].imported ? `{ ${names.join(', ')} }` : names[0]} = ${load}`)
    for (const specifier of values) this.#dropped.add(specifier)
    // An import with only types left in braces still loads its module.
    if (values.length < parent.specifiers.length) {
      this.#splices.push({ start: parent.start, end: parent.start + 'import'.length, text: 'import type' })
      for (const { start, imported } of parent.specifiers.filter((one: Node) => !values.includes(one)))
        this.#splices.push({ start, end: imported.start, text: '' })
    }
    return true
  }

  /** The whole call is made once for each name, and a host answers only the one that it has. */
  #wait(node: Node, from: string, to: string): boolean {
    let call: Node
    for (let at = node; at.parent; at = at.parent)
      if (at.type === 'CallExpression' && this.#text(at.arguments[0] ?? at) === this.#text(node)) call = at
    if (!call || !node.type.endsWith('Literal') || call.parent.object === call) return false
    const name = this.#variable(from, from.includes('/') ? 'eventName' : 'slotName', () => {})
    remembered(this.#variables, `${call.start} loop`, () => {
      const names = `[${this.#string(to)}, ${this.#string(from)}]`
      const typed = `${names} as ${this.#string(to)}[]`
      if (call.parent.type === 'ExpressionStatement')
        return String(this.#replace(call, `for (const ${name} of ${this.#isTyped ? typed : names}) `, call.start))
      this.#replace(call, `${this.#isTyped ? `(${typed})` : names}.map((${name}) => `, call.start)
      // Each call gives a function that undoes it, and the plugin expects one.
      const joined = isDropped(call) ? '' : '.reduce((first, second) => () => (first?.(), second?.()))'
      return String(this.#splices.push({ start: call.end, end: call.end, text: `)${joined}` }))
    })
    return this.#replace(node, name)
  }

  #member(node: Node, from: string, to: string): boolean {
    // A compiler that knows one host refuses the other's name in a pattern.
    if (node.type === 'Property') return !this.#isTyped && isDeclared(node) && this.#inPattern(node, to)
    if (node.type !== 'MemberExpression' || !isPlain(node.object)) return false
    const holder = this.#text(node.object)
    const key = `${this.#string(to)} in ${holder} ? ${this.#string(to)} : ${this.#string(from)}`
    // Where the holder is absent, the key is not computed either.
    const mayBeAbsent = node.optional || (this.#isTyped && holder.includes('?.'))
    return this.#replace(node, `${this.#isTyped ? `(${holder} as any)` : holder}${mayBeAbsent ? '?.' : ''}[${key}]`)
  }
}

/** Nothing uses the expression's value. */
function isDropped(node: Node): boolean {
  const { type, expressions, right, test } = node.parent
  if (type === 'SequenceExpression' && expressions.at(-1) !== node) return true
  const isPassedOn =
    /^(Sequence|Chain)Expression$/.test(type) ||
    (type === 'LogicalExpression' && right === node) ||
    (type === 'ConditionalExpression' && test !== node)
  return isPassedOn ? isDropped(node.parent) : type === 'ExpressionStatement'
}

/** The property's pattern declares its variables, so it can declare one more. */
function isDeclared(property: Node): boolean {
  let top = property
  while (/^(Property|\w+Pattern)$/.test(top.parent.type)) top = top.parent
  return property.value.type === 'Identifier' && (top.parent.id === top || isFunction(top.parent))
}

/** `a ?? b` can take its place with no parentheses. */
function standsAlone(node: Node): boolean {
  const { type, callee, test, operator, computed } = node.parent
  if (/^(Call|New)Expression$/.test(type)) return callee !== node
  if (type === 'ConditionalExpression') return test !== node
  return operator === '??' || (!computed && HOLDS_ANY_EXPRESSION.test(type))
}

/** It can be evaluated twice. */
function isPlain(given: Node): boolean {
  const node = bare(given)
  if (node.type === 'CallExpression') {
    const isLookup = calleeName(node) === 'get' && node.arguments.length === 1 && isPlain(node.callee)
    return node.callee.name === 'require' || (isLookup && node.arguments[0].type.endsWith('Literal'))
  }
  return (
    /^(Identifier|ThisExpression)$/.test(node.type) ||
    (node.type === 'MemberExpression' && !node.computed && isPlain(node.object))
  )
}

function lastWord(module: string): string {
  return `dsh${(/[a-z]+(?=\/client$|$)/.exec(module)?.[0] ?? 'module').replace(/^./, (letter) => letter.toUpperCase())}`
}

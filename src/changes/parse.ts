// Parses JavaScript, TypeScript and JSX with Acorn, and resolves each identifier to its variable as it goes.

import { tsPlugin } from '@sveltejs/acorn-typescript'
import { Parser } from 'acorn'
import jsx from 'acorn-jsx'
import type { Untyped } from '../system/values.ts'
import { firstAbove } from '../system/values.ts'

/**
 * The tree of a large bundle takes fifty times its size, and most of it is libraries that never meet the host. So
 * there, the body of each function is dropped once it is read, and is read again when a value of the host's enters it.
 */
const LARGE_FILE = 300_000
const FOLDED_SIZES = [80, 100_000] as const
/** Acorn's flags for the scopes in which `var` stops: the file, a function, a static block, a TypeScript module. */
const HOLDS_VAR = 1 | 2 | 256 | (1 << 20)
const BIND_VAR = 1

/** An ESTree node. An identifier has its `variable`, and every node its `parent`. */
export type Node = Untyped

export interface Variable {
  name: string
  /** Each identifier that names it, where it is declared too. A folded body stands for those inside it. */
  mentions: Node[]
}

export interface Script {
  path: string
  text: string
  program: Node
  /** Reads a folded body again, in place. */
  unfold(body: Node): void
}

function withScopes(Base: Untyped): Untyped {
  return class extends Base {
    /** The names that the last scope to end left unresolved. */
    free: Node[] = []
    folds = false

    enterScope(flags: number): void {
      super.enterScope(flags)
      this.currentScope().mentions = this.pending ?? []
      this.pending = undefined
    }

    declareName(name: string, bindingType: number): void {
      const scope =
        bindingType === BIND_VAR
          ? this.scopeStack.findLast(({ flags }: Untyped) => flags & HOLDS_VAR)
          : this.currentScope()
      scope.variables ??= new Map()
      if (!scope.variables.has(name)) scope.variables.set(name, { name, mentions: [] })
    }

    checkLocalExport(): void {}

    /** A folded constructor is read again as a plain function. */
    get allowDirectSuper(): boolean {
      return true
    }

    /** The plugin refuses `<T>() =>` in every file, where TypeScript does so only in some. */
    reportReservedArrowTypeParam(): void {}

    /** Acorn calls this for each identifier that names a variable. */
    checkUnreserved(node: Node): void {
      this.currentScope().mentions.push(node)
    }

    jsx_parseIdentifier(): Node {
      const node = super.jsx_parseIdentifier()
      if (/^[A-Z]/.test(node.name) || this.type.label === '.') this.checkUnreserved(node)
      return node
    }

    /** An arrow's parameters are read before its scope opens. */
    parseArrowExpression(node: Node, ...rest: unknown[]): Node {
      const { mentions } = this.currentScope()
      this.pending = mentions.splice(mentions.findLastIndex(({ start }: Node) => start < node.start) + 1)
      return super.parseArrowExpression(node, ...rest)
    }

    exitScope(): void {
      this.free = this.resolve(this.currentScope())
      super.exitScope()
      const { mentions } = this.currentScope()
      for (const node of this.free) mentions.push(node)
    }

    resolve({ mentions, variables }: Untyped): Node[] {
      if (!variables) return mentions
      return mentions.filter((node: Node) => {
        node.variable = variables.get(node.name)
        return !node.variable?.mentions.push(node)
      })
    }

    parseFunctionBody(node: Node, ...rest: unknown[]): void {
      const own = this.currentScope()
      super.parseFunctionBody(node, ...rest)
      const { start, end, type } = node.body ?? {}
      if (!this.folds || type !== 'BlockStatement' || end - start < FOLDED_SIZES[0] || end - start > FOLDED_SIZES[1])
        return
      const body: Node = { type: 'Folded', start, end, standIns: [] }
      const { mentions } = this.currentScope()
      const free: Node[] = mentions.splice(mentions.length - this.free.length)
      const names = new Set<string>()
      for (const mention of free) {
        if (mention.start < start) mentions.push(mention)
        else names.add(mention.name)
      }
      for (const name of names) body.standIns.push({ name, start, folded: body })
      for (const standIn of body.standIns) mentions.push(standIn)
      // Parameters outlive the body, so they let go of their mentions in it.
      for (const variable of own.variables?.values() ?? []) {
        const outside = variable.mentions.filter((mention: Node) => mention.start < start)
        if (outside.length === 0 || outside.length === variable.mentions.length) continue
        const standIn = { name: variable.name, start, folded: body, variable }
        body.standIns.push(standIn)
        variable.mentions = [...outside, standIn]
      }
      node.body = body
    }
  }
}

const LENIENT = {
  ecmaVersion: 'latest',
  allowHashBang: true,
  allowReturnOutsideFunction: true,
  allowSuperOutsideMethod: true,
  checkPrivateFields: false,
}
const DIALECTS = {
  js: withScopes(Parser.extend(jsx())),
  ts: withScopes(Parser.extend(tsPlugin())),
  tsx: withScopes(Parser.extend(tsPlugin({ jsx: true }))),
}

/** Throws SyntaxError. */
export function parseScript(path: string, text: string): Script {
  const dialect = /\.[cm]?ts$/.test(path) ? 'ts' : path.endsWith('.tsx') ? 'tsx' : 'js'
  function parseAs(sourceType: string, source: string, folds: boolean): Node {
    const parser = new DIALECTS[dialect]({ ...LENIENT, sourceType, locations: dialect !== 'js' }, source)
    parser.folds = folds
    const program = parser.parse()
    program.unresolved = parser.resolve(parser.currentScope())
    return program
  }
  const folds = dialect === 'js' && text.length > LARGE_FILE
  let [sourceType, program]: [string, Node] = ['module', undefined]
  try {
    program = parseAs(sourceType, text, folds)
  } catch (error) {
    // Old CommonJS can use what a module may not, such as `with`.
    sourceType = 'script'
    program = /^\s*(import|export)\b/m.test(text) ? undefined : parseAs(sourceType, text, folds)
    if (!program) throw error
  }
  link(program)

  function unfold(body: Node): void {
    if (body.type !== 'Folded') return
    const head = `(${body.parent.async ? 'async ' : ''}function${body.parent.generator ? '*' : ''}()`
    const {
      body: [{ expression }],
      unresolved,
    } = parseAs(sourceType, `${head}${text.slice(body.start, body.end)})`, false)
    const variables = new Map<string, Variable | undefined>(
      body.standIns.map(({ name, variable }: Node) => [name, variable]),
    )
    for (const node of unresolved) {
      node.variable = variables.get(node.name)
      node.variable?.mentions.push(node)
    }
    link(expression.body, body.start - head.length)
    Object.assign(body, expression.body)
    for (const statement of body.body) statement.parent = body
  }
  return { path, text, program, unfold }
}

const NOT_CHILDREN = new Set([
  'parent',
  'variable',
  'standIns',
  'unresolved',
  'loc',
  'typeAnnotation',
  'typeArguments',
  'typeParameters',
  'returnType',
])

/** Each node below this one, itself included. `enters` can keep the walk out of a node. */
export function* descendants(top: Node, enters: (node: Node) => boolean = () => true): Generator<Node> {
  for (const pending = [top]; pending.length > 0; ) {
    const node = pending.pop()
    yield node
    if (node === top || enters(node)) forEachChild(node, (child) => pending.push(child))
  }
}

function forEachChild(node: Node, visit: (child: Node) => void): void {
  for (const key in node) {
    const value = node[key]
    if (typeof value !== 'object' || value === null || NOT_CHILDREN.has(key)) continue
    if (!Array.isArray(value)) value.type && visit(value)
    else for (const child of value) if (child?.type) visit(child)
  }
}

/** A long list of statements is searched by halves. */
export function childAt(node: Node, offset: number): Node | undefined {
  const covers = (child: Node): boolean => child?.start <= offset && offset < child.end
  const list = [node.body, node.declarations, node.properties].find(Array.isArray)
  const inList = list?.[firstAbove<Node>(list, ({ end }) => end > offset)]
  let found = covers(inList) ? inList : undefined
  if (!list) {
    forEachChild(node, (child) => {
      if (covers(child)) found = child
    })
  }
  return found
}

function link(top: Node, shift = 0): void {
  for (const pending = [top]; pending.length > 0; ) {
    const node = pending.pop()
    node.start += shift
    node.end += shift
    // Acorn tells us of a shorthand's key, and it is the value that names the variable.
    if (node.shorthand) (node.value.left ?? node.value).variable = node.key.variable
    forEachChild(node, (child) => {
      // A shorthand's key and value can be one node.
      if (child.parent === node) return
      child.parent = node
      pending.push(child)
    })
  }
}

/** Each identifier that names the variable, in folded bodies too. */
export function mentionsOf(script: Script, variable: Variable): Node[] {
  for (const { folded } of variable.mentions.filter((mention) => mention.folded)) script.unfold(folded)
  return variable.mentions
    .filter((mention) => !mention.folded && mention.parent)
    .map((mention) => (mention.parent.shorthand ? (mention.parent.value.left ?? mention.parent.value) : mention))
}

export function isFunction(node: Node): boolean {
  return /^(Arrow)?Function(Expression|Declaration)$/.test(node?.type)
}

/** The value of a key, or of a member's name, where it is written out. */
export function nameOf(node: Node): string | undefined {
  const key = node.type === 'TSEnumMember' ? node.id : (node.key ?? node.property)
  if (!node.computed && key?.name) return key.type === 'PrivateIdentifier' ? `#${key.name}` : key.name
  return key && textOf(key)
}

/** The text of a string, also through a constant. */
export function textOf(node: Node, depth = 0): string | undefined {
  if (typeof node?.value === 'string') return node.value
  if (node?.type === 'TemplateLiteral') return node.expressions.length === 0 ? node.quasis[0].value.cooked : undefined
  if (/^TS(As|Satisfies)Expression$/.test(node?.type)) return textOf(node.expression, depth)
  const value = depth < 3 && node?.type === 'Identifier' && initialValue(node)
  return value ? textOf(value, depth + 1) : undefined
}

/** What a variable is declared as: its initial value, its function, its class, or its import. */
export function initialValue(identifier: Node): Node | undefined {
  for (const mention of identifier.variable?.mentions ?? []) {
    const { parent } = mention
    // A type or an overload can have the name too.
    if (/^TS(?!Enum)/.test(parent?.type)) continue
    if (parent?.id === mention) return parent.type === 'VariableDeclarator' ? (parent.init ?? undefined) : parent
    if (parent?.type.startsWith('Import') && parent.local === mention) return parent
  }
  return undefined
}

// Finds what an expression of the plugin's own stands for: a function, a class, an object or a text, also in another file.
import { remembered } from '../system/values.ts'
import { childAt, initialValue, isFunction, mentionsOf, type Node, nameOf, type Script, textOf } from './parse.ts'
import type { PluginCode, PluginFile } from './plugin-code.ts'

const MAX_DEPTH = 8
const DEFINITIONS = /^((Object|Array)Expression|Program|TSEnumDeclaration|(Template)?Literal)$/
/** These wrap a value and give it back. */
export const WRAPPERS =
  /^(Await|Chain|Parenthesized|TSAs|TSSatisfies|TSNonNull|TSInstantiation)Expression$|^TSTypeAssertion$/

export interface Located {
  file: PluginFile
  node: Node
}

export function isClass(node: Node): boolean {
  return /^Class(Declaration|Expression)$/.test(node?.type)
}

/** Without `await`, type assertions, and the `(0, f)` of bundlers. */
export function bare(node: Node): Node {
  if (node?.type === 'SequenceExpression') return bare(node.expressions.at(-1))
  return WRAPPERS.test(node?.type) ? bare(node.expression ?? node.argument) : node
}

/** The last name of what a call calls. */
export function calleeName(call: Node): string | undefined {
  const callee = bare(call.callee)
  return callee?.type === 'MemberExpression' ? nameOf(callee) : callee?.name
}

/** The class or object whose `this` a node sees. */
export function selfOf(node: Node): Node | undefined {
  for (let at = node; at; at = at.parent) {
    if (at.type === 'ClassBody') return at.parent
    if (at.type === 'FunctionExpression' && at.parent.type === 'Property') return at.parent.parent
  }
  return undefined
}

export function definitionOf(code: PluginCode, { file, node: given }: Located, depth = 0): Located | undefined {
  const node = bare(given)
  const follow = (next: Node, inFile = file): Located | undefined =>
    next ? definitionOf(code, { file: inFile, node: next }, depth + 1) : undefined
  if (!node || depth > MAX_DEPTH) return undefined
  if (isFunction(node) || isClass(node) || DEFINITIONS.test(node.type)) return { file, node }
  switch (node.type) {
    case 'Identifier':
    case 'JSXIdentifier': {
      const property = node.variable?.mentions.find(
        ({ parent }: Node) => parent?.parent?.type === 'ObjectPattern',
      )?.parent
      const owner = property && follow(property.parent.parent.init)
      return owner ? memberOf(code, owner, nameOf(property) ?? '', depth) : follow(heldBy(node))
    }
    case 'ImportExpression': {
      const other = code.imported(file, textOf(node.source) ?? '')
      return follow(other?.script?.program, other)
    }
    case 'ThisExpression':
      return follow(selfOf(node))
    case 'NewExpression':
      return follow(/^(Set|Map)$/.test(node.callee.name) ? node.arguments[0] : node.callee)
    case 'ImportNamespaceSpecifier':
    case 'ImportDefaultSpecifier':
    case 'ImportSpecifier': {
      const other = code.imported(file, node.parent.source.value)
      const module = follow(other?.script?.program, other)
      return module && node.type !== 'ImportNamespaceSpecifier'
        ? memberOf(code, module, node.imported?.name ?? 'default', depth)
        : module
    }
    case 'MemberExpression': {
      const owner = follow(node.object)
      return owner && memberOf(code, owner, nameOf(node) ?? '', depth)
    }
    case 'CallExpression': {
      const [first] = node.arguments
      const required = calleeName(node) === 'require' && code.imported(file, textOf(first) ?? '')
      if (required) return follow(required.script?.program, required)
      if (calleeName(node) === 'bind') return follow(bare(node.callee).object)
      // A function of the plugin's gives what it returns. Any other, such as `memo` or `defineTool`, gives its argument.
      const called = follow(node.callee)
      const given = called && isFunction(called.node) ? follow(returnedBy(called), called.file) : follow(first)
      return given?.node.type.endsWith('Literal') ? undefined : given
    }
    default:
      return undefined
  }
}

/** What a variable is declared as or, when that is nothing yet, what it is first given. */
function heldBy(identifier: Node): Node | undefined {
  const initial = initialValue(identifier)
  if (!isEmpty(initial) || identifier.variable?.mentions[0]?.parent?.type !== 'VariableDeclarator') return initial
  const gives = (mention: Node): boolean =>
    mention.parent?.operator === '=' &&
    mention.parent.left === mention &&
    /Expression$/.test(mention.parent.right.type) &&
    !isEmpty(mention.parent.right)
  return identifier.variable.mentions.find(gives)?.parent.right
}

function isEmpty(node: Node): boolean {
  return !node || node.raw === 'null' || node.name === 'undefined' || node.operator === 'void'
}

/** What a class's constructor gives to `this.<name>`. */
function setByConstructor({ file, node }: Located, name: string): Node | undefined {
  const body = entriesOf(node).find(({ kind, value }) => kind === 'constructor' && value.body)?.value.body
  if (body) file.script?.unfold(body)
  const sets = ({ expression }: Node): boolean =>
    expression?.left?.object?.type === 'ThisExpression' && nameOf(expression.left) === name
  return body?.body.find(sets)?.expression.right
}

export function returnedBy({ file, node: { body } }: Located): Node | undefined {
  file.script?.unfold(body)
  return body.type === 'BlockStatement'
    ? body.body.findLast(({ type }: Node) => type === 'ReturnStatement')?.argument
    : body
}

/** The properties of an object, or the members of a class. */
export function entriesOf(node: Node): Node[] {
  return node.properties ?? node.members ?? (isClass(node) ? node.body.body : [])
}

/** The expression that an object or a class gives a name, also through a spread. */
export function propertyOf(code: PluginCode, { file, node }: Located, name: string, depth = 0): Located | undefined {
  const entries = entriesOf(node)
  const entry = entries.find((one) => nameOf(one) === name && one.value?.type !== 'TSDeclareMethod')
  const value = entry?.value ?? entry?.initializer ?? setByConstructor({ file, node }, name)
  if (value) return { file, node: value }
  for (const from of [node.superClass, ...entries.map(({ argument }) => argument).reverse()].filter(Boolean)) {
    const base = definitionOf(code, { file, node: from }, depth + 1)
    const found = base && propertyOf(code, base, name, depth + 2)
    if (found) return found
  }
  return undefined
}

export function memberOf(code: PluginCode, { file, node }: Located, name: string, depth = 0): Located | undefined {
  const follow = (next: Node, inFile = file): Located | undefined =>
    definitionOf(code, { file: inFile, node: next }, depth + 1)
  if (node.type !== 'Program') {
    const value = propertyOf(code, { file, node }, name, depth)
    return value && follow(value.node, value.file)
  }
  for (const statement of depth > MAX_DEPTH ? [] : node.body) {
    const { type, declaration, specifiers = [], source, expression } = statement
    const other = source && type.startsWith('Export') ? code.imported(file, source.value) : undefined
    const inOther = (inner: string): Located | undefined =>
      other?.script && memberOf(code, { file: other, node: other.script.program }, inner, depth + 1)
    const specifier = specifiers.find(({ exported }: Node) => exported?.name === name)
    const declared = [declaration, ...(declaration?.declarations ?? [])].find((one) => one?.id?.name === name)
    const assigned =
      expression?.left?.type === 'MemberExpression' &&
      /exports$/.test(file.text.slice(expression.left.object.start, expression.left.object.end)) &&
      nameOf(expression.left) === name
    if (type === 'ExportDefaultDeclaration' && name === 'default') return follow(declaration)
    if (specifier) return other ? inOther(specifier.local.name) : follow(specifier.local)
    if (declared) return follow(declared.init ?? declared.id)
    const whole =
      expression?.left?.object?.name === 'module' && nameOf(expression.left) === 'exports' && follow(expression.right)
    if (whole) return name === 'default' ? whole : memberOf(code, whole, name, depth + 1)
    const found = type === 'ExportAllDeclaration' ? inOther(name) : assigned ? follow(expression.right) : undefined
    if (found) return found
  }
  return undefined
}

/** The text of a string, also where it is joined from constants. */
export function textAt(code: PluginCode, { file, node: given }: Located, depth = 0): string | undefined {
  const at = definitionOf(code, { file, node: given }) ?? { file, node: bare(heldBy(bare(given) ?? {}) ?? given) }
  const { type, operator, left, right, quasis, expressions } = at.node ?? {}
  const written = textOf(bare(given)) ?? textOf(at.node)
  if (written !== undefined || depth > 2 || !(quasis || (type === 'BinaryExpression' && operator === '+')))
    return written
  const parts: (string | undefined)[] = (expressions ?? [left, right]).map((node: Node) =>
    textAt(code, { file: at.file, node }, depth + 1),
  )
  if (parts.includes(undefined)) return undefined
  return quasis ? String.raw({ raw: quasis.map(({ value }: Node) => value.cooked) }, ...parts) : parts.join('')
}

/** The function that runs when this is called or constructed. */
export function functionOf(code: PluginCode, located: Located): Located | undefined {
  let found = definitionOf(code, located)
  if (found?.node.type === 'Program') found = memberOf(code, found, 'default')
  if (found && isClass(found.node)) return memberOf(code, found, 'constructor')
  return found && isFunction(found.node) ? found : undefined
}

/** Without TypeScript's `this`. */
export function parametersOf(callee: Node): Node[] {
  return callee.params.filter(({ name }: Node) => name !== 'this')
}

/** The call of which this is the callee. */
export function callOf(node: Node): Node | undefined {
  const { parent } = node
  if (WRAPPERS.test(parent.type) || parent.type === 'SequenceExpression') return callOf(parent)
  return parent.callee === node ? parent : undefined
}

/** Each identifier that names the same variable, also in the files that import it. */
export function mentionsAcross(code: PluginCode, { file, node }: Located): Located[] {
  const own = node?.variable ? mentionsOf(file.script as Script, node.variable) : []
  const imported = own.flatMap((mention) => importsOf(code, file, exportedAs(mention)))
  return [...own.map((mention) => ({ file, node: mention })), ...imported]
}

/** The identifier that declares an imported variable, in the file that it comes from. */
export function exportedVariable(code: PluginCode, { file, node }: Located): Located | undefined {
  const { imported, parent } = initialValue(node) ?? {}
  const other = imported && code.imported(file, parent.source.value)
  const declarators: Node[] =
    other?.script?.program.body.flatMap((one: Node) => one.declaration?.declarations ?? []) ?? []
  const found = declarators.find(({ id }) => id.name === imported.name)
  return found && { file: other, node: found.id }
}

function exportedAs({ parent, name, start }: Node): string | undefined {
  if (parent.type === 'ExportSpecifier') return parent.exported.name
  if (parent.type === 'ExportDefaultDeclaration') return 'default'
  const statement = parent.id?.start === start && (parent.type === 'VariableDeclarator' ? parent.parent : parent).parent
  if (statement?.type === 'ExportDefaultDeclaration') return 'default'
  return statement?.type === 'ExportNamedDeclaration' ? name : undefined
}

/** Each mention of a file's export in the files that import it. */
export function importsOf(code: PluginCode, from: PluginFile, name: string | undefined, depth = 0): Located[] {
  if (!name || depth > MAX_DEPTH) return []
  return code.importersOf(from).flatMap(({ file, node: { type, specifiers = [] } }) => {
    if (type === 'ExportAllDeclaration') return importsOf(code, file, name, depth + 1)
    return specifiers.flatMap(({ type: kind, imported, local, exported }: Node) => {
      if (exported) return local.name === name ? importsOf(code, file, exported.name, depth + 1) : []
      const isWhole = kind === 'ImportNamespaceSpecifier'
      const isIt = isWhole || (kind === 'ImportDefaultSpecifier' ? 'default' : imported?.name) === name
      return (isIt && local.variable ? mentionsOf(file.script as Script, local.variable) : []).flatMap((node) => {
        if (!isWhole) return { file, node }
        return node.parent.object === node && nameOf(node.parent) === name ? { file, node: node.parent } : []
      })
    })
  })
}

/** What a parameter is given, at each call of its function by name. */
export function argumentsFor(code: PluginCode, { file, node }: Located): (Located & { helper: Node })[] {
  const declared = node?.variable?.mentions[0]
  const parameter = declared?.parent?.left === declared ? declared?.parent : declared
  const helper = parameter?.parent
  const index = isFunction(helper) ? parametersOf(helper).indexOf(parameter) : -1
  if (index < 0) return []
  const isMethod = helper.parent.value === helper
  const mentions = isMethod
    ? remembered(methodCalls, helper, () => callsWithText(code, { file, node: helper }))
    : mentionsAcross(code, { file, node: helper.id ?? helper.parent.id })
  return mentions.flatMap((mention) => {
    const given = callOf(mention.node)?.arguments[index]
    return given ? { file: mention.file, node: given, helper } : []
  })
}

const methodCalls = new WeakMap<Node, Located[]>()

/** The callees that name a method, in calls that start with a string. To find all calls would unfold a whole bundle. */
function callsWithText(code: PluginCode, method: Located): Located[] {
  const name = nameOf(method.node.parent)
  if (!name) return []
  const pattern = new RegExp(`\\.${RegExp.escape(name)}\\(\\s*["'\`]`, 'g')
  return code.files
    .filter(({ side, isShipped }) => side === method.file.side && isShipped === method.file.isShipped)
    .flatMap((file) =>
      [...file.text.matchAll(pattern)].map(({ index }) => ({ file, node: nodeAt(file, index + 1)?.parent })),
    )
    .filter((callee) => functionOf(code, callee)?.node === method.node)
}

/** The innermost node at an offset. */
export function nodeAt({ script }: PluginFile, offset: number): Node | undefined {
  let node = script?.program
  for (let inner = node; inner; ) {
    node = inner
    script?.unfold(node)
    inner = childAt(node, offset)
  }
  return node
}

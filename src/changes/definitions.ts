// Finds what an expression of the plugin's own stands for: a function, a class or an object, also in another file.
import { childAt, initialValue, isFunction, type Node, nameOf, textOf } from './parse.ts'
import type { PluginCode, PluginFile } from './plugin-code.ts'

const MAX_DEPTH = 8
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
  if (isFunction(node) || isClass(node) || ['ObjectExpression', 'ArrayExpression', 'Program'].includes(node.type))
    return { file, node }
  switch (node.type) {
    case 'Identifier':
    case 'JSXIdentifier':
      return follow(initialValue(node))
    case 'ThisExpression':
      return follow(selfOf(node))
    case 'NewExpression':
      return follow(node.callee)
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
      return called && isFunction(called.node) ? follow(returnedBy(called), called.file) : follow(first)
    }
    default:
      return undefined
  }
}

function returnedBy({ file, node: { body } }: Located): Node | undefined {
  file.script?.unfold(body)
  return body.type === 'BlockStatement'
    ? body.body.findLast(({ type }: Node) => type === 'ReturnStatement')?.argument
    : body
}

/** The properties of an object, or the members of a class. */
export function entriesOf(node: Node): Node[] {
  return node.properties ?? (isClass(node) ? node.body.body : [])
}

export function memberOf(code: PluginCode, { file, node }: Located, name: string, depth = 0): Located | undefined {
  const follow = (next: Node, inFile = file): Located | undefined =>
    definitionOf(code, { file: inFile, node: next }, depth + 1)
  if (node.type !== 'Program')
    return follow(entriesOf(node).find((entry) => entry.key && nameOf(entry) === name)?.value)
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
    if (declared) return follow(declared.init ?? declared)
    const found = type === 'ExportAllDeclaration' ? inOther(name) : assigned ? follow(expression.right) : undefined
    if (found) return found
  }
  return undefined
}

/** The function that runs when this is called or constructed. */
export function functionOf(code: PluginCode, located: Located): Located | undefined {
  const found = definitionOf(code, located)
  if (found && isClass(found.node)) return memberOf(code, found, 'constructor')
  return found && isFunction(found.node) ? found : undefined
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

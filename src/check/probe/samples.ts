// Invents values that fit a JSON Schema. They are the same on every run, so that two hosts get the same.
import type { Untyped } from '../../system/values.ts'

const MAX_DEPTH = 12
/** Each variant takes other branches, enum members and booleans. */
const VARIANTS = [0, 1, 2]

export interface Sample {
  value: unknown
  /** The objects that stand where the schema allows anything. The real value will not look like them. */
  guesses: Set<unknown>
}

export function samplesOf(schema: Untyped): Sample[] {
  return VARIANTS.map((variant) => {
    const guesses = new Set<unknown>()
    const pick = <Item>(items: Item[]): Item => items[variant % items.length] as Item
    function guess<Value>(value: Value): Value {
      guesses.add(value)
      return value
    }
    function invent(node: Untyped, depth: number): unknown {
      if (!node || depth > MAX_DEPTH) return guess({})
      if ('const' in node) return node.const
      if (node.enum) return pick(node.enum)
      if (node.oneOf ?? node.anyOf) return invent(pick(node.oneOf ?? node.anyOf), depth + 1)
      const type = pick([node.type].flat())
      if (type === 'string') return 'sample'
      if (type === 'number' || type === 'integer') return 1
      if (type === 'boolean') return pick([true, false])
      if (type === 'null') return null
      if (type === 'array') return [invent(node.items, depth + 1)]
      const properties = Object.entries(node.properties ?? {})
      const value = Object.fromEntries(properties.map(([name, inner]) => [name, invent(inner, depth + 1)]))
      return node.additionalProperties === false ? value : guess(value)
    }
    return { value: invent(schema, 0), guesses }
  })
}

/** Arguments for a real call. Only what is required is given, and a name that asks for a session gets one. */
export function inputFor(schema: Untyped, sessionId: string, name = '', depth = 0): unknown {
  const given = schema?.const ?? schema?.default ?? schema?.examples?.[0] ?? schema?.enum?.[0]
  if (given !== undefined || depth > MAX_DEPTH) return given
  const branch = (schema?.oneOf ?? schema?.anyOf)?.[0]
  if (branch) return inputFor(branch, sessionId, name, depth + 1)
  const isSession = /^(session|agent)?_?id$|^session$/i.test(name)
  const [type = isSession ? 'string' : 'object'] = [schema?.type].flat()
  if (type === 'string') return isSession ? sessionId : /url$/i.test(name) ? 'https://example.invalid/' : 'sample'
  if (type === 'number' || type === 'integer') return schema.minimum ?? 1
  if (type === 'boolean') return false
  if (type === 'array') return [inputFor(schema.items, sessionId, name, depth + 1)]
  if (type !== 'object') return null
  const required: string[] = Array.isArray(schema?.required) ? schema.required : []
  return Object.fromEntries(required.map((key) => [key, inputFor(schema.properties?.[key], sessionId, key, depth + 1)]))
}

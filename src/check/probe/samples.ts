// Invents values that fit a tool's JSON Schema.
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

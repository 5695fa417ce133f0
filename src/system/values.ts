/** The value under a key, found and stored the first time that it is asked for. */
export function remembered<Key, Value>(
  known: Pick<Map<Key, Value>, 'get' | 'has'> & { set(key: Key, value: Value): unknown },
  key: Key,
  find: () => Value,
): Value {
  if (!known.has(key)) known.set(key, find())
  return known.get(key) as Value
}

/** A value that is found the first time that it is asked for. */
export function lazy<Value>(find: () => Value): () => Value {
  const known = new Map<0, Value>()
  return () => remembered(known, 0, find)
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** The value at a path of keys, or undefined when the way there is not all objects. */
export function valueAt(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((parent, key) => (isRecord(parent) && Object.hasOwn(parent, key) ? parent[key] : undefined), value)
}

/** A value of another program's, whose shape changes between releases. Each use detects what it needs. */
// biome-ignore lint/suspicious/noExplicitAny: see above
export type Untyped = any

/** The index of the first item for which the test holds, in a list where it then holds to the end. */
export function firstAbove<Item>(items: Item[], isAbove: (item: Item) => boolean): number {
  let [low, high] = [0, items.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (isAbove(items[middle] as Item)) high = middle
    else low = middle + 1
  }
  return low
}

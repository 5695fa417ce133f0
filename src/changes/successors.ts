// What took the place of a name that is gone, from the two snapshots alone. Likeness of names is only ever a hint.
import { closest, distance } from 'fastest-levenshtein'
import { remembered } from '../system/values.ts'
import { type Api, lookUp, type Path, type Shape } from './snapshot.ts'

/** Fewer names that change alike may be chance. */
const MIN_FAMILY = 5
const MAX_HINTS = 3
const families = new WeakMap<Shape, Map<string, string>>()

export interface Successor {
  path?: Path
  hints?: string[]
}

const only = <Item>(items: Item[]): Item | undefined => (items.length === 1 ? items[0] : undefined)
const namesOf = (shape: Shape | undefined): string[] => Object.keys(shape?.members ?? {})
const added = (now: string[], before: string[]): string[] => [...new Set(now).difference(new Set(before))]

function shapeAt(api: Api, path: Path): Shape | undefined {
  const found = lookUp(api, path)
  return found.status === 'present' ? found.shape : undefined
}

/** `used` are the exports that the plugin takes, when the path is a module. */
export function successorOf(path: Path, baseline: Api, target: Api, used: string[] = []): Successor {
  const { root, steps } = path
  const named = (name: string | undefined): Path | undefined =>
    name ? { root: { kind: root.kind, name }, steps: [] } : undefined
  if (steps.length > 0) return memberSuccessor(path, baseline, target)
  if (root.kind === 'module')
    return {
      path: named(only(modulesWith(used.length > 0 ? used : namesOf(shapeAt(baseline, path)), baseline, target))),
    }
  const [before, now] = [baseline, target].map((api) =>
    root.kind === 'event'
      ? api.events
      : root.kind === 'service'
        ? api.services
        : (api.names[root.kind as 'slot'] ?? {}),
  ) as [Record<string, unknown>, Record<string, unknown>]
  const fresh = added(Object.keys(now), Object.keys(before))
  const hints = alike(root.name, fresh)
  if (root.kind === 'event') return { path: named(eventSuccessor(root.name, baseline, target)), hints }
  if (root.kind === 'class') {
    const rehashed = fresh.filter((name) => name.split('_')[1] === root.name.split('_')[1])
    return { hints: rehashed.length === 1 ? rehashed : [] }
  }
  // The same declaration in the same package, where nothing else came or went.
  const gone = added(Object.keys(before), Object.keys(now))
  const isTwin =
    root.kind === 'service'
      ? (name: string): boolean =>
          namesOf(shapeAt(baseline, path)).length > 1 &&
          String(namesOf(shapeAt(target, named(name) as Path))) === String(namesOf(shapeAt(baseline, path)))
      : (name: string): boolean =>
          !!now[name] && now[name] === before[root.name] && gone.filter((one) => before[one] === now[name]).length === 1
  return { path: named(only(fresh.filter(isTwin))), hints }
}

/** The few names that have this one as their last word, as `readItems` has `items`. Failing those, the nearest. */
function alike(name: string, candidates: string[]): string[] {
  const ending = name.replace(/^./, (letter) => letter.toUpperCase())
  const longer = candidates.filter((candidate) => candidate.endsWith(ending))
  if (longer.length > 0 && longer.length <= MAX_HINTS) return longer
  const nearest = candidates.length > 0 ? closest(name, candidates) : undefined
  return nearest && distance(name, nearest) <= Math.max(name.length, nearest.length) / 2.5 ? [nearest] : []
}

/** The modules that have all these names, and did not before. Failing that, those that had them all along. */
function modulesWith(names: string[], baseline: Api, target: Api): string[] {
  const has = (api: Api, module: string): boolean =>
    names.length > 0 && names.every((name) => Object.hasOwn(api.shapes[api.modules[module] ?? 0]?.members ?? {}, name))
  const holders = Object.keys(target.modules).filter(
    (module) => has(target, module) && !names.some((name) => /^(apply|inject|name|default|Config)$/.test(name)),
  )
  const gained = holders.filter((module) => !has(baseline, module))
  // A package's subpaths often repeat its root.
  return (gained.length > 0 ? gained : holders).filter(
    (module, _, all) => !all.some((other) => module.startsWith(`${other}/`)),
  )
}

function memberSuccessor({ root, steps }: Path, baseline: Api, target: Api): Successor {
  const name = steps.at(-1)?.slice(1) ?? ''
  const owner = { root, steps: steps.slice(0, -1) }
  const [before = {}, now = {}] = [shapeAt(baseline, owner), shapeAt(target, owner)]
  const fresh = added(namesOf(now), namesOf(before))
  const fingerprintOf = (api: Api, shape: Shape, member: string): string | undefined =>
    api.shapes[shape.members?.[member] ?? 0]?.fingerprint
  const fingerprint = fingerprintOf(baseline, before, name)
  const sameCode = fingerprint && only(fresh.filter((other) => fingerprintOf(target, now, other) === fingerprint))
  const isExport = root.kind === 'module' && steps.length === 1
  const renamed = (isExport && familyOf(before, now, target).get(name)) || sameCode
  const moved = isExport && !renamed && only(modulesWith([name], baseline, target))
  if (moved) return { path: { root: { kind: 'module', name: moved }, steps } }
  return renamed ? { path: { root, steps: [...owner.steps, `.${renamed}`] } } : { hints: alike(name, fresh) }
}

/** Where many names lost their last word and gained the same new one, such as icons that no longer carry a size. */
function familyOf(before: Shape, now: Shape, { reads }: Api): Map<string, string> {
  if (families.has(now)) return families.get(now) as Map<string, string>
  const lastWord = /(\d+|[A-Z][a-z]*)$/
  const fresh = Map.groupBy(added(namesOf(now), namesOf(before)), (name) => name.replace(lastWord, ''))
  const byEnding = new Map<string, [string, string][]>()
  for (const gone of added(namesOf(before), namesOf(now))) {
    const stem = gone.replace(lastWord, '')
    for (const name of (stem && fresh.get(stem)) || [])
      remembered(byEnding, name.slice(stem.length), () => []).push([gone, name])
  }
  const usage = (pairs: [string, string][]): number => pairs.reduce((sum, [, name]) => sum + 1 + (reads[name] ?? 0), 0)
  const [best = []] = [...byEnding.values()]
    .filter((pairs) => pairs.length >= MIN_FAMILY)
    .sort((a, b) => usage(b) - usage(a))
  families.set(now, new Map(best))
  return new Map(best)
}

/** The one event that carries this one's payload, and did not on the baseline. */
function eventSuccessor(name: string, baseline: Api, target: Api): string | undefined {
  const payloadOf = (api: Api, event: string): string[] | undefined =>
    api.shapes[api.events[event] ?? 0]?.params?.flatMap((id, index) => {
      const { name: type, members } = api.shapes[id] ?? {}
      return type || !members ? `${index} ${type}` : Object.keys(members).map((member) => `${index}.${member}`)
    })
  const payload = payloadOf(baseline, name)
  if (!payload || payload.every((part) => part.endsWith(' undefined'))) return undefined
  const carries = (api: Api, event: string): boolean => payload.every((part) => payloadOf(api, event)?.includes(part))
  const candidates = Object.keys(target.events).filter((event) => carries(target, event) && !carries(baseline, event))
  const exact = candidates.filter((event) => payloadOf(target, event)?.length === payload.length)
  return only(exact) ?? only(candidates.filter((event) => event.split('/')[0] === name.split('/')[0]))
}

// Whether a use that the host cannot answer has another in its place. That is how a plugin supports two hosts.
import { firstAbove, lazy, remembered } from '../system/values.ts'
import type { Located } from './definitions.ts'
import { type Fork, forksOf, guardOf, withHelpers } from './guards.ts'
import { apiFor, has, isOnlyUnseen, kindOf, lastName, look } from './lookups.ts'
import type { PluginCode, PluginFile } from './plugin-code.ts'
import type { Use } from './reader.ts'
import { type Api, leadsTo, type Path, type Snapshot } from './snapshot.ts'
import { successorOf } from './successors.ts'

/** Two names in text that are this close are taken for alternatives, as in `.old, .new`. */
const SIDE_BY_SIDE = 120

interface Reading {
  code: PluginCode
  target: Snapshot
  baseline: Snapshot | undefined
  all: Use[]
  /** Those that the target answers. */
  present: Set<Use>
  /** Those that it lacks. */
  bySymbol: Map<string, Use[]>
}

export class Fallbacks {
  /** The uses of what only the target has. */
  readonly newUses: Use[]
  readonly #reading: Reading
  readonly #symbols: Map<Use, string>
  readonly #usesIn: (at: Located) => Use[]
  readonly #heirs = new Map<string, string[]>()
  readonly #claimed = lazy(() => new Set(this.#symbols.keys().flatMap((use) => this.#heirsOf(use))))
  readonly #newGuesses = lazy(() =>
    [...this.#reading.present].filter((use) => use.isGuess && look(this.#reading.baseline, use)?.status === 'absent'),
  )
  readonly #exportsByFile = lazy(() =>
    Map.groupBy(
      this.#reading.all.filter(({ path }) => kindOf(path) === 'export'),
      ({ file }) => file,
    ),
  )

  constructor(reading: Reading) {
    this.#reading = reading
    this.#symbols = new Map([...reading.bySymbol].flatMap(([symbol, uses]) => uses.map((use) => [use, symbol])))
    this.#usesIn = indexOf(reading.all)
    this.newUses = reading.all.filter((use) => this.#isNew(use))
  }

  covers(use: Use): boolean {
    // A module that imports a missing name does not link, whatever it does next.
    if (use.file.side === 'server' && use.node.type.endsWith('Specifier')) return false
    return (
      this.#isReadElsewhere(use) ||
      this.#sharesCallback(use) ||
      this.#hasStandIn(use) ||
      forksOf(use).some((fork) => this.#hasOtherWay(use, fork))
    )
  }

  /** Code that waits for something that was replaced never runs on this host, unless the replacement runs it too. */
  unreached(covered: Use[]): Set<Use> {
    const replaced = covered.filter(({ callback }) => callback)
    if (replaced.length === 0) return new Set()
    const behind = (waits: Use[]): Set<Use> =>
      new Set(waits.flatMap(({ callback }) => (callback ? this.#below(callback, [callback.node]) : [])))
    const stalled = new Set(
      this.#symbols.keys().flatMap(({ callback, path }) => (path.root.kind === 'service' ? [callback?.node] : [])),
    )
    const running = [...this.#reading.present].filter(
      ({ callback }) => !stalled.has(callback?.node) && !replaced.some((use) => isAround(callback, use)),
    )
    return behind(replaced).difference(behind(running))
  }

  /** A module is tried, and each export that the file takes from it, it also takes from one that the host has. */
  #isReadElsewhere(use: Use): boolean {
    if (kindOf(use.path) !== 'module' || guardOf(use) !== 'catch') return false
    const exports = this.#exportsByFile().get(use.file) ?? []
    const taken = exports.filter(({ path }) => leadsTo(use.path, path))
    const had = new Set(exports.filter((one) => this.#reading.present.has(one)).map(({ path }) => lastName(path)))
    return taken.length > 0 && taken.every(({ path }) => had.has(lastName(path)))
  }

  /** A child needs all the services that it waits for, and one listener may serve events that have nothing in common. */
  #sharesCallback(use: Use): boolean {
    if (!use.callback || use.path.root.kind === 'service') return false
    return this.#reading.all.some(
      (other) =>
        other.callback?.node === use.callback?.node &&
        this.#isOther(use, other) &&
        areSiblings(use, other) &&
        (this.#heirsOf(use).length === 0 || this.#isNew(other) || this.#isHeir(use, other)),
    )
  }

  /** A new name stands in for a lost one, unless it is there for another. */
  #hasStandIn(use: Use): boolean {
    const standsIn = (other: Use): boolean =>
      areSiblings(use, other) &&
      other.file.side === use.file.side &&
      (this.#isHeir(use, other) || !this.#claimed().has(lastName(other.path)))
    if ((use.isWait || guardOf(use) !== 'none') && this.newUses.some(standsIn)) return true
    const isBeside = ({ file, node }: Use): boolean =>
      file === use.file && Math.abs(node.start - use.node.start) < SIDE_BY_SIDE
    return (
      use.node.type === 'Text' &&
      this.#newGuesses().some((other) => standsIn(other) && (this.#isHeir(use, other) || isBeside(other)))
    )
  }

  /** The other side of a fork uses something that the host has. */
  #hasOtherWay(use: Use, { isTested, test, others }: Fork): boolean {
    const isSame = (other: Use): boolean => this.#symbols.get(other) === this.#symbols.get(use)
    const isOther = (other: Use): boolean => this.#isOther(use, other)
    const [inTest, instead] = [this.#below(use, test ? [test] : []), this.#below(use, others)]
    if (instead.some(isSame)) return false
    if (kindOf(use.path) === 'module' && !test && instead.some((other) => isOther(other) && areSiblings(use, other)))
      return true
    if ((isTested || inTest.some(isSame)) && instead.some(isOther)) return true
    const isAlike = (other: Use): boolean => areSiblings(use, other) || lastName(other.path) === lastName(use.path)
    const isTriedFirst = (other: Use): boolean =>
      this.#isNew(other) || (isAlike(other) && !this.#reading.baseline && !['none', 'catch'].includes(guardOf(other)))
    return !isTested && [...inTest, ...instead].some((other) => isOther(other) && isTriedFirst(other))
  }

  #below(from: Located, nodes: unknown[]): Use[] {
    return withHelpers(this.#reading.code, from, nodes).flatMap(this.#usesIn)
  }

  #isNew(use: Use): boolean {
    const { present, baseline } = this.#reading
    return present.has(use) && !use.isGuess && look(baseline, use)?.status === 'absent' && !isOnlyUnseen(baseline, use)
  }

  /** The host has it, and it does not merely lead to the use. */
  #isOther(use: Use, other: Use): boolean {
    return this.#reading.present.has(other) && !leadsTo(other.path, use.path)
  }

  #isHeir(use: Use, other: Use): boolean {
    return this.#heirsOf(use).includes(lastName(other.path))
  }

  /** The last name of what took a use's place, or of each that may have. */
  #heirsOf(use: Use): string[] {
    const { target, baseline } = this.#reading
    return remembered(this.#heirs, textOf(use.path), () => {
      if (!baseline || !has(baseline, use)) return []
      const { path, hints = [] } = successorOf(use.path, apiFor(baseline, use) as Api, apiFor(target, use) as Api)
      return path ? [lastName(path)] : hints
    })
  }
}

function textOf({ root, steps }: Path): string {
  return `${root.kind} ${root.name}${steps.join('')}`
}

/** Members of one object, or names of one kind. */
function areSiblings({ path }: Use, { path: other }: Use): boolean {
  const ownerOf = ({ root, steps }: Path): string => textOf({ root, steps: steps.slice(0, -1) })
  return path.steps.length === 0
    ? other.steps.length === 0 && other.root.kind === path.root.kind
    : ownerOf(other) === ownerOf(path)
}

function isAround(outer: Located | undefined, { file, node }: Located): boolean {
  return outer?.file === file && outer.node.start <= node.start && node.end <= outer.node.end
}

/** Answers with the uses inside a node. */
function indexOf(all: Use[]): (at: Located) => Use[] {
  const byFile = lazy(() =>
    Map.groupBy<PluginFile, Use>(
      all.toSorted((a, b) => a.node.start - b.node.start),
      ({ file }) => file,
    ),
  )
  return ({ file, node }) => {
    const uses = byFile().get(file) ?? []
    const [from, to] = [node.start, node.end].map((offset) => firstAbove(uses, (use) => use.node.start >= offset))
    return uses.slice(from, to)
  }
}

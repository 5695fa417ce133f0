// Watches the plugin's own code, in the server and in the page alike: what it throws, and what it reads that is not there.
import type { Untyped } from '../../system/values.ts'
import { originalOf, thrownOf, wrap } from './cordis.ts'
import type { Absence, Failure, Feature, Note } from './protocol.ts'

const MAX_NOTES = 5000
const STACK_FRAMES = 40
/** The language and its libraries ask every object for these. */
const ASKED_OF_ALL = /^(then|toJSON|inspect|nodeType|\$\$typeof|__esModule|default|length|_.*|@@.*|\d+)$/
/** Cordis stands between a plugin and each service, and we stand between Cordis and the object. */
const PASS_THROUGH = /\(<anonymous>\)$|\/probe\.js:|<anonymous>:\d|\/cordis(-plugin-timer)?\/lib\/|\/assets\/index-/

/** One call of a feature, with all that follows from it. */
export interface Activity {
  feature: Feature
  isInvented: boolean
  absences: Absence[]
  hasFailed?: boolean
}

export interface Surroundings {
  /** The frame in a form that is the same on every run, when it is in the plugin's code. */
  ownFrame(frame: string): string | undefined
  send(note: Note): void
  current(): Activity | undefined
  run<Value>(activity: Activity, work: () => Value): Value
}

export class Observer {
  /** What the plugin does now follows from our input, even where no activity says so. */
  isInventing = false
  readonly #around: Surroundings
  readonly #sent = new Set<string>()
  readonly #owners = new WeakMap<object, string>()
  readonly #watched = new WeakSet<object>()
  readonly #features = new WeakMap<object, Activity>()
  #recent: Absence[] = []

  constructor(around: Surroundings) {
    this.#around = around
  }

  get activity(): Activity | undefined {
    return this.#around.current()
  }

  note(note: Note): void {
    const key = JSON.stringify(note)
    if (this.#sent.has(key) || this.#sent.size >= MAX_NOTES) return
    this.#sent.add(key)
    this.#around.send(note)
  }

  /** The plugin's frame, when it is the caller. With `isAnywhere`, also when it is further down the stack. */
  caller(isAnywhere = false): string | undefined {
    const limit = Error.stackTraceLimit
    Error.stackTraceLimit = isAnywhere ? STACK_FRAMES : 10
    const frames = String(new Error().stack).split('\n').slice(1)
    Error.stackTraceLimit = limit
    for (const frame of frames) {
      const own = this.#around.ownFrame(frame)
      if (own || !(isAnywhere || PASS_THROUGH.test(frame))) return own
    }
    return undefined
  }

  isOwnError(error: Untyped): boolean {
    return String(thrownOf(error).stack).split('\n').some(this.#around.ownFrame)
  }

  fail(error: Untyped, given: Feature, more: Partial<Failure> = {}): void {
    // An error keeps the feature in which it was first seen, however far it travels.
    const activity = this.#features.get(error) ?? this.activity
    if (this.#features.has(error) && !more.isFatal) return
    if (activity) activity.hasFailed = true
    if (activity && Object(error) === error) this.#features.set(error, activity)
    const thrown = thrownOf(error)
    const stack = thrown.stack?.replace(/^.*$/gm, (frame) => this.#around.ownFrame(frame) ?? frame)
    const isNamed = ({ owner, member, frame }: Absence): boolean =>
      // React does not say which component was undefined.
      (thrown.message.includes('React error #130') && owner.startsWith('@')) ||
      thrown.message.includes(`.${member}`) ||
      !!stack?.includes(frame.replace(/\d+\)?$/, ''))
    this.note({
      type: 'failure',
      feature: activity?.feature ?? given,
      error: { ...thrown, stack },
      isInvented: activity?.isInvented ?? this.isInventing,
      absences: [...new Set([...(activity?.absences ?? []), ...this.#recent.filter(isNamed)])].slice(-10),
      ...more,
    })
  }

  /** Runs a function of the plugin's, notes how it ends, and changes nothing about that. */
  watch<Value>(
    feature: Feature,
    work: () => Value,
    { isInvented = false, isOwn = (_: unknown): boolean => true } = {},
  ): Value {
    const outer = this.activity
    const activity =
      outer?.feature === feature
        ? outer
        : { feature, isInvented: isInvented || (outer?.isInvented ?? this.isInventing), absences: [] }
    const rethrow = (error: unknown): never => {
      if (isOwn(error)) this.fail(error, feature)
      throw error
    }
    return this.#around.run(activity, () => {
      try {
        const value = work()
        return value instanceof Promise ? (value.catch(rethrow) as Value) : value
      } catch (error) {
        return rethrow(error)
      }
    })
  }

  /** Notes each of the plugin's listeners that fires, and each that throws: the host at most logs that. */
  watchListeners(root: Untyped, isOwnContext: (ctx: Untyped) => boolean): void {
    const observer = this
    wrap(originalOf(root.events), 'on', function (on, name, listener, ...rest) {
      if (typeof name !== 'string' || name.startsWith('internal/') || !isOwnContext(this.ctx))
        return on(name, listener, ...rest)
      const feature: Feature = `listener:${name}`
      function watched(this: unknown, ...args: unknown[]): unknown {
        observer.note({ type: 'worked', feature })
        // What `next()` rejects with only passes through the listener.
        const isOwn = (error: Untyped): boolean =>
          typeof args.at(-1) !== 'function' ||
          String(error?.stack).split('\n').slice(0, 3).some(observer.#around.ownFrame)
        return observer.watch(feature, () => listener.apply(this, args), { isOwn })
      }
      return on(name, watched, ...rest)
    })
  }

  noteAbsence(owner: string, member: string | symbol): void {
    const frame = typeof member === 'string' && !ASKED_OF_ALL.test(member) && this.caller()
    if (!frame) return
    const absence = { owner, member, frame }
    if ((this.activity?.absences.length ?? 0) < 100) this.activity?.absences.push(absence)
    this.#recent = [...this.#recent.slice(-20), absence]
    this.note({ type: 'absence', ...absence })
  }

  /** Puts a proxy at the end of an object's prototype chain, where only the reads of absent members arrive. */
  watchMembers(object: Untyped, name: string): void {
    this.#owners.set(object, name)
    let last = object
    for (
      let next = Object.getPrototypeOf(last);
      next && next !== Object.prototype;
      next = Object.getPrototypeOf(last)
    ) {
      if (
        this.#watched.has(next) ||
        /\[native code\]/.test(String(typeof next.constructor === 'function' && next.constructor))
      )
        return
      last = next
    }
    if (this.#watched.has(last) || !Object.getPrototypeOf(last)) return
    const end = new Proxy(
      {},
      {
        get: (target, member, receiver) => {
          if (member in target || typeof member === 'symbol') return Reflect.get(target, member, receiver)
          const self = originalOf(receiver)
          const owner = this.#owners.get(self)
          if (owner) this.noteAbsence(owner, member)
          return undefined
        },
      },
    )
    this.#watched.add(last).add(end)
    Reflect.setPrototypeOf(last, end)
  }
}

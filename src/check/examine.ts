// One plugin on each host: makes the attempts and the readings that verdict.ts needs, and no more.
import { readFileSync } from 'node:fs'
import { release } from 'node:os'
import type { Loss, PluginUses } from '../changes/losses.ts'
import type { Root, Snapshot } from '../changes/snapshot.ts'
import { askHostGate } from '../host/features.ts'
import { evaluateGate } from '../plugin/gate.ts'
import type { Subject } from '../plugin/subjects.ts'
import type { Manifest } from '../registry/manifest.ts'
import type { Place } from '../report/schema.ts'
import { readCached, writeCached } from '../system/cache.ts'
import { findConfinement } from '../system/confinement.ts'
import { fitsPlatform } from '../system/platform.ts'
import { remembered, valueAt } from '../system/values.ts'
import { hasBrowserHalf } from './attempt/install.ts'
import { type Attempt, kindOf, Recorder } from './attempt/record.ts'
import type { Runtime, Setup } from './attempt/sandbox.ts'
import { judged, stopped } from './blame.ts'
import type { Candidate } from './candidate.ts'
import { type Comparison, needsBaseline, newFailures, type RunSummary, summaryOf } from './comparison.ts'
import { failuresOf, withFailures } from './failures.ts'
import type { Absence } from './probe/protocol.ts'
import type { CheckOptions, Runtimes } from './runtimes.ts'
import { NoSnapshot, snapshotOf } from './snapshots.ts'
import { admittedAttempt, memoryFile, tryPlugin } from './tries.ts'
import { type Examination, merged } from './verdict.ts'

type Run = Examination & { setup?: Setup }

/** Each host is run once, whether it is asked for or serves as a baseline. */
export class Examiner {
  readonly #subject: Subject
  readonly #candidate: Promise<Candidate>
  readonly #runtimes: Runtimes
  readonly #options: CheckOptions
  readonly #runs = new Map<string, Promise<Run>>()

  constructor(subject: Subject, candidate: Promise<Candidate>, runtimes: Runtimes, options: CheckOptions) {
    this.#subject = subject
    this.#candidate = candidate
    this.#runtimes = runtimes
    this.#options = options
  }

  async examine(dsh: string): Promise<Examination> {
    const { setup, ...run } = await this.#runOn(dsh)
    const attempt = merged(run)
    // Today's host is the next release's baseline.
    if (setup) await this.#remember(setup.runtime, attempt)
    if (!setup || attempt.observations.some((seen) => kindOf(seen) === 'obstacle' && seen.stage !== 'browser'))
      return run
    const reading = new Recorder()
    const uses = await (await this.#candidate).uses()
    for (const file of uses.code.notRead) reading.skip(file)
    const comparison = await reading.timed('code', () => this.#compare(setup, attempt, uses, reading))
    return { ...run, comparison, more: [reading.attempt] }
  }

  #runOn(dsh: string): Promise<Run> {
    return remembered(this.#runs, dsh, () => this.#runtimes.use(dsh, (runtime) => this.#run(runtime)))
  }

  async #run(runtime: Runtime): Promise<Run> {
    const candidate = await this.#candidate
    const { name, version, manifest, integrity } = candidate.plugin
    const { host, node } = runtime
    const modelled = evaluateGate(manifest, host.version)
    // Where our model is too lenient, the host's refusal corrects it.
    const asked = modelled.covered ? undefined : await askHostGate(host, node, manifest)
    const known = {
      host,
      node: node.version,
      integrity,
      gate: asked ?? modelled,
      companions: candidate.companions.map((one) => one.name),
    }
    if (asked?.invalid)
      return { ...known, tries: stopped('install-failed', `The host refuses package.json: ${asked.invalid}`) }
    if (!isForThisMachine(manifest))
      return {
        ...known,
        tries: stopped('other-platform', `${name} does not support ${process.platform} on ${process.arch}.`),
      }

    const found = await findConfinement()
    const [confinement, unconfined] = typeof found === 'string' ? [undefined, found] : [found]
    const open: Setup = {
      ...candidate,
      runtime,
      exempt: asked && !asked.covered ? [`${name}@${version}`] : [],
      whileBooting: () => {
        candidate.uses().catch(() => {})
        this.#runtimes.isIntact(runtime)
      },
    }
    // `calls` are the author's own wish, and keep the network. So they get runs of their own, with no invented input.
    const setup = confinement ? { ...open, confinement, calls: [] } : open
    const options = {
      review: (made: Attempt) => this.#review(made, runtime),
      mayLeaveConfinement: !this.#options.staysConfined,
    }
    const trying = tryPlugin(setup, options)
    // Both take a core, and the first host of a check leaves one free once its installer has started.
    setImmediate(() => this.#snapshot(runtime).catch(() => {}))
    const tries = await trying
    const hasTurn = (made: Attempt): boolean =>
      'turn' in made.times && !made.observations.some((seen) => seen.severity === 'error' && seen.stage === 'turn')
    if (open.calls.length === 0 || !hasTurn(judged(tries))) return { ...known, setup, tries, unconfined }
    const calls = confinement && (await tryPlugin({ ...open, browser: undefined, isCallsOnly: true }, options))
    const codeMode = hasTurn(judged(calls ?? tries))
      ? await tryPlugin({ ...open, isCodeMode: true, isCallsOnly: true }, options)
      : undefined
    return { ...known, setup, tries, unconfined, calls, codeMode }
  }

  /** The page's part is made only for a plugin with a browser half. */
  async #snapshot(runtime: Runtime): Promise<Snapshot> {
    const { plugin, browser } = await this.#candidate
    return snapshotOf(runtime, hasBrowserHalf(plugin.manifest) ? browser : undefined)
  }

  /** Finds each absent read in the plugin's code, which tells whether it has a guard. */
  async #review(made: Attempt, runtime: Runtime): Promise<Attempt> {
    const absences = made.notes.filter((note) => note.type === 'absence')
    if (absences.length === 0) return withFailures(made, () => undefined)
    const [{ guardOf }, { symbolOf }] = await Promise.all([
      import('../changes/guards.ts'),
      import('../changes/snapshot.ts'),
    ])
    const [{ code, reader }, snapshot] = await Promise.all([
      (await this.#candidate).uses(),
      this.#snapshot(runtime).catch(() => undefined),
    ])
    const symbols = new Map<string, string | undefined>()
    const keyOf = ({ frame, member }: Absence): string => `${member} ${frame}`
    for (const absence of absences) {
      const { owner, member, frame, side } = absence
      const at = this.#positionIn(frame)
      const file = code.files.find((one) => one.path === at?.path && one.side === side)
      const use = at && file && reader.addReached(file, code.offsetAt(file, at.line, at.column), rootOf(owner), member)
      const api = snapshot?.[side]
      // In a dependency we cannot see a guard, and only a failure that follows makes it count.
      const isUnguarded = use ? ['none', 'catch'].includes(guardOf(use)) : !file
      if (isUnguarded) symbols.set(keyOf(absence), use && api ? symbolOf(api, use.path) : `${owner}.${member}`)
    }
    return withFailures(made, (absence) => symbols.get(keyOf(absence)))
  }

  /** The first frame of a stack that is in the plugin's own package. */
  #positionIn(stack: string): { path: string; line: number; column: number } | undefined {
    const frame = new RegExp(
      `(?<![\\w/.-])${RegExp.escape(this.#subject.name)}[/\\\\]((?!node_modules)[^\\s():?]+)(?:\\?\\S*?)?:(\\d+)(?::(\\d+))?`,
    )
    const [, path, line, column = 1] = frame.exec(stack) ?? []
    return path ? { path: path.replaceAll('\\', '/'), line: Number(line), column: Number(column) } : undefined
  }

  async #compare(setup: Setup, attempt: Attempt, uses: PluginUses, reading: Recorder): Promise<Comparison> {
    const { runtime } = setup
    const { findLosses } = await import('../changes/losses.ts')
    const target = await this.#snapshot(runtime).catch((error) => {
      if (!(error instanceof NoSnapshot)) throw error
      if (attempt.observations.every((seen) => kindOf(seen) === 'warning'))
        reading.add('code', error.failure?.code === 'no-browser' ? 'no-browser' : 'stage-unsupported', error.message)
    })
    const comparison: Comparison = {
      dsh: runtime.host.version,
      losses: target ? await findLosses(uses, target) : [],
      places: await this.#placesIn(attempt, uses),
    }
    if (!needsBaseline(attempt, comparison.losses)) return comparison
    const { published } = this.#subject
    const chosen = await this.#runtimes.baseline(published, comparison.dsh)
    const older = chosen?.isAvailable ? await this.#runtimes.prepare(chosen.dsh) : undefined
    const runIfNeeded = (losses: Loss[]): Promise<RunSummary | undefined> | undefined =>
      older && needsBaseline(attempt, losses) ? this.#summaryOn(older) : undefined
    const early = runIfNeeded([])
    const from = comparison.losses.length > 0 ? await this.#runtimes.hostBefore(published, comparison.dsh) : undefined
    const before = from && (await this.#snapshot(await this.#runtimes.prepare(from)).catch(() => undefined))
    const losses = target && before ? await findLosses(uses, target, before) : comparison.losses
    const outcome = await (early ?? runIfNeeded(losses.filter(({ isOnBaseline }) => isOnBaseline)))
    const failedTwice =
      newFailures(attempt, outcome).length > 0
        ? failuresOf(await admittedAttempt(setup)).map(({ feature }) => feature)
        : []
    return {
      ...comparison,
      losses,
      from,
      failedTwice,
      baseline: chosen && { dsh: chosen.dsh, host: older?.host, outcome },
    }
  }

  /** How the plugin fares on a baseline, which is remembered for its tarball. Undefined when we cannot tell. */
  async #summaryOn(runtime: Runtime): Promise<RunSummary | undefined> {
    const known = readCached<RunSummary>(await this.#summaryFile(runtime))
    if (known) return known
    const attempt = await this.#runOn(runtime.host.version).then(merged, () => undefined)
    return attempt && this.#remember(runtime, attempt)
  }

  async #remember(runtime: Runtime, attempt: Attempt): Promise<RunSummary | undefined> {
    const summary = summaryOf(attempt)
    if (!summary.isBroken && attempt.observations.some((seen) => kindOf(seen) === 'obstacle')) return undefined
    writeCached(await this.#summaryFile(runtime), summary)
    return summary
  }

  async #summaryFile(runtime: Runtime): Promise<string> {
    const { plugin, companions, profile, patch, env, calls, browser } = await this.#candidate
    const packages = [plugin, ...plugin.siblings, ...companions].map(({ integrity }) => integrity)
    const isConfined = typeof (await findConfinement()) !== 'string'
    return memoryFile({ runtime }, 'baseline', [
      packages,
      profile,
      patch && readFileSync(patch, 'utf8'),
      env,
      calls,
      !!browser,
      isConfined,
      this.#options.staysConfined,
    ])
  }

  /** The plugin's line for each stack. An error that is thrown elsewhere may quote a name that the plugin has. */
  async #placesIn(attempt: Attempt, { code }: PluginUses): Promise<Map<string, Place>> {
    const places = new Map<string, Place>()
    const stacks = [
      ...attempt.observations,
      ...failuresOf(attempt).map(({ error }) => ({ message: '', log: error.stack })),
    ]
    for (const { message, log = '' } of stacks) {
      const at = this.#positionIn(log)
      if (at) places.set(log, await code.inSource(at.path, at.line, at.column))
      for (const [, name] of at
        ? []
        : message.matchAll(/(?:namespace|service|slot|tool|command|preset|row|named)s?:? ["'`]?([\w./-]{3,})/g)) {
        const files = code.files.toSorted((a, b) => Number(a.isShipped) - Number(b.isShipped))
        const pattern = new RegExp(`(?<=["'\`]|id: )${RegExp.escape(name ?? '')}(?=["'\`\\s])`)
        const file = files.find(({ text }) => pattern.test(text))
        if (file && name !== this.#subject.name && !places.has(message))
          places.set(message, await code.placeAt(file, file.text.search(pattern)))
      }
    }
    return places
  }
}

function rootOf(name: string): Root {
  return { kind: name.startsWith('@') ? 'module' : /^[A-Z]/.test(name) ? 'type' : 'service', name }
}

function isForThisMachine(manifest: Manifest): boolean {
  const platforms = valueAt(manifest, 'dsh', 'bundle', 'platforms')
  const here = [process.platform, ...(process.platform === 'linux' && /microsoft/i.test(release()) ? ['wsl'] : [])]
  const isListed = !Array.isArray(platforms) || platforms.length === 0 || platforms.some((name) => here.includes(name))
  return isListed && fitsPlatform(manifest)
}

// `changes`: a plugin's uses of what changed between two hosts. None of the plugin's code runs.
import { join } from 'node:path'
import { allChanges, type Change, isAccepted, isWorthTelling, lossFinding } from '../changes/findings.ts'
import { findLosses, type PluginUses } from '../changes/losses.ts'
import type { Snapshot } from '../changes/snapshot.ts'
import { evaluateGate } from '../plugin/gate.ts'
import { pathOf, type Subject } from '../plugin/subjects.ts'
import type { GateResult } from '../report/schema.ts'
import type { Browser } from '../system/chrome.ts'
import { scratchFolder } from '../system/cleanup.ts'
import { hasBrowserHalf } from './attempt/install.ts'
import { readUses } from './candidate.ts'
import { fetchPacked } from './pack/pack.ts'
import type { Runtimes } from './runtimes.ts'
import { NoSnapshot, snapshotOf } from './snapshots.ts'

export interface ChangesResult extends GateResult {
  /** The host that it was compared with. Absent when this host has all that the plugin uses, or there is no older one. */
  from?: string
  notChecked: string[]
  /** The page's part of a snapshot could not be made, so the browser half was not compared. */
  isPartial?: boolean
}

/** A plugin as it is installed in a profile. */
type Unpacked = Pick<Subject, 'name' | 'version' | 'published'> & { folder: string }

export class HostComparer {
  readonly runtimes: Runtimes
  readonly #openBrowser: () => Promise<Browser>
  /** Only the last plugin's, since its syntax trees are large. */
  #last?: { plugin: Subject | Unpacked; uses: Promise<PluginUses> }

  constructor(runtimes: Runtimes, openBrowser: () => Promise<Browser>) {
    this.runtimes = runtimes
    this.#openBrowser = openBrowser
  }

  /** Without `from`, the plugin's baseline, or failing that the host before this one. */
  async changesFor(plugin: Subject | Unpacked, dsh: string, from?: string): Promise<ChangesResult> {
    const { name, version, published } = plugin
    const subject = 'source' in plugin ? plugin : undefined
    if (this.#last?.plugin !== plugin) this.#last = { plugin, uses: this.#read(plugin) }
    const gaps = new Set<string>()
    const needsPage = subject?.settings.browser !== false && hasBrowserHalf(published)
    const [uses, target] = await Promise.all([this.#last.uses, this.#snapshot(dsh, needsPage, gaps)])
    const missing = await findLosses(uses, target)
    const older = missing.length > 0 ? (from ?? (await this.runtimes.hostBefore(published, dsh))) : undefined
    const losses = older ? await findLosses(uses, target, await this.#snapshot(older, needsPage, gaps)) : missing
    const findings = losses
      .filter(
        (loss) =>
          loss.isOnBaseline !== false && isWorthTelling(loss) && !isAccepted(loss.symbol, subject?.settings.accept),
      )
      .map((loss) => lossFinding(loss, dsh, older))
    return {
      plugin: name,
      version,
      dsh,
      from: older,
      path: subject && pathOf(subject),
      gate: evaluateGate(published, dsh),
      findings: findings.filter(({ symbol }) => symbol),
      notChecked: [...gaps, ...uses.code.notRead],
      isPartial: gaps.size > 0 || undefined,
    }
  }

  async allChanges(from: string, dsh: string): Promise<{ changes: Change[]; notChecked: string[] }> {
    const gaps = new Set<string>()
    const [before, now] = await Promise.all([this.#snapshot(from, true, gaps), this.#snapshot(dsh, true, gaps)])
    return { changes: allChanges(before, now), notChecked: [...gaps] }
  }

  async #read(plugin: Subject | Unpacked): Promise<PluginUses> {
    const manifest = plugin.published
    if ('folder' in plugin) return readUses({ manifest, folder: plugin.folder })
    const { source } = plugin
    if (source.kind === 'folder') return readUses({ manifest, folder: join(source.root, source.plugin.path) })
    // Source maps are read later, so the folder stays until we exit.
    const { path } = scratchFolder()
    return readUses(await fetchPacked(source, this.runtimes.registry, path), path)
  }

  async #snapshot(version: string, needsPage: boolean, gaps: Set<string>): Promise<Snapshot> {
    const runtime = await this.runtimes.prepare(version)
    try {
      return await snapshotOf(runtime, needsPage ? this.#openBrowser : undefined)
    } catch (error) {
      if (!needsPage || !(error instanceof NoSnapshot)) throw error
      gaps.add(`The browser half. ${error.message}`)
      return snapshotOf(runtime)
    }
  }
}

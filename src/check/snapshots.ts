// A host's API snapshot is made once, from its files and one bare boot, and is kept with the host.

import { join } from 'node:path'
import type { Api, LiveApi, Side, Snapshot } from '../changes/snapshot.ts'
import { DERIVED, readCached, writeCached } from '../system/cache.ts'
import { messageOf, Unavailable } from '../system/errors.ts'
import { remembered } from '../system/values.ts'
import { VERSION } from '../system/version.ts'
import type { Attempt, Observation } from './attempt/record.ts'
import { has, observation } from './attempt/record.ts'
import type { Runtime, Setup } from './attempt/sandbox.ts'
import { bareAttempt } from './tries.ts'

/** The bare host did not get far enough to be described. */
export class NoSnapshot extends Unavailable {
  readonly failure: Observation | undefined
  constructor(dsh: string, failure: Observation | undefined) {
    super(`The API of dsh ${dsh} could not be read. ${failure?.message ?? ''}`.trim())
    this.failure = failure
  }
}

type Stored = { api: Api; guides: Snapshot['guides'] }
const snapshots = new Map<string, Promise<Snapshot>>()

/** With a browser, it has the page's part too. Throws NoSnapshot. */
export function snapshotOf(runtime: Runtime, browser?: Setup['browser']): Promise<Snapshot> {
  const key = `${runtime.host.folder} ${browser !== undefined}`
  return remembered(snapshots, key, () =>
    load(runtime, browser).catch((error) => {
      snapshots.delete(key)
      throw error
    }),
  )
}

/** Like a plugin, the bare host gets a second try. A hang would only cost its whole time again. */
async function describe(runtime: Runtime, browser: Setup['browser']): Promise<Attempt> {
  const bare: Setup = {
    runtime,
    browser,
    describes: true,
    isLoadOnly: true,
    profile: 'web',
    companions: [],
    exempt: [],
    env: {},
    calls: [],
  }
  const first = await bareAttempt(bare, true)
  const isWhole = first.live.server && (!browser || first.live.page)
  return isWhole || has(first, 'hang') || has(first, 'no-browser') ? first : bareAttempt(bare, true)
}

async function load(runtime: Runtime, browser: Setup['browser']): Promise<Snapshot> {
  const { folder, version } = runtime.host
  const sides: Side[] = browser ? ['server', 'page'] : ['server']
  const fileOf = (side: Side): string => join(folder, DERIVED, `api-${side}-${VERSION}.json`)
  const stored = sides.map((side) => readCached<Stored>(fileOf(side)))
  const booting = stored.includes(undefined) && describe(runtime, browser)
  const parts = await Promise.all(
    sides.map(async (side, index): Promise<Stored> => {
      if (stored[index] || !booting) return stored[index] as Stored
      const [{ buildApi }, { readGuides, readHostFiles }] = await Promise.all([
        import('../changes/declarations.ts'),
        import('../changes/host-files.ts'),
      ])
      const [files, { live, observations }] = await Promise.all([readHostFiles(folder, side), booting])
      if (!live[side])
        throw new NoSnapshot(
          version,
          observations.find(({ severity }) => severity === 'error'),
        )
      const part = await Promise.try(() => ({
        api: buildApi(live[side] as LiveApi, files),
        guides: readGuides(folder),
      })).catch((error) => {
        throw new NoSnapshot(
          version,
          observation('code', 'stage-unsupported', `Its catalogues have a new form: ${messageOf(error)}`),
        )
      })
      writeCached(fileOf(side), part)
      return part
    }),
  )
  return { dsh: version, guides: parts[0]?.guides ?? {}, server: parts[0]?.api, page: parts[1]?.api }
}

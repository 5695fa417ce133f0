// The bare host: what fails without the plugin is not the plugin's fault.

import { createHash } from 'node:crypto'
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { remembered } from '../system/values.ts'
import { VERSION } from '../system/version.ts'
import { attempt } from './attempt.ts'
import type { Observation } from './notes.ts'
import type { Trial } from './trial.ts'

export interface Control {
  observations: Observation[]
  bootMs: number
}

const running = new Map<string, Promise<Control>>()

/** The same trial without the plugin or its settings. Companions stay unless `alone`. A pass is remembered with the host. */
export function control(trial: Trial, needs: { page: boolean; fresh?: boolean; alone?: boolean }): Promise<Control> {
  const { runtime, profile, exempt, browser } = trial
  const companions = needs.alone ? [] : trial.companions
  const bare: Trial = {
    runtime,
    profile,
    companions,
    exempt,
    env: {},
    calls: [],
    browser: needs.page ? browser : undefined,
  }
  const identity = [VERSION, runtime.node.version, profile, needs.page, companions.map(({ integrity }) => integrity)]
  const file = join(
    runtime.host.folder,
    `control-${createHash('sha256').update(String(identity)).digest('hex').slice(0, 16)}.json`,
  )
  if (needs.fresh) return run(bare, file)
  if (existsSync(file)) return Promise.resolve(JSON.parse(readFileSync(file, 'utf8')))
  return remembered(running, file, () => run(bare, file))
}

async function run(bare: Trial, file: string): Promise<Control> {
  const { observations, times } = await attempt(bare)
  const result = { observations, bootMs: times.get('boot') ?? 0 }
  if (observations.every(({ severity, isForeign }) => severity === 'warning' || isForeign)) {
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(result))
    renameSync(`${file}.${process.pid}`, file)
  }
  return result
}

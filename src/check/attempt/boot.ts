// `boot`: every row and preset that the bundle inserts is active, no child has failed, and the host stays up.

import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Side } from '../../changes/snapshot.ts'
import { isSameRow, type Row, type RowState, type TreeState } from '../probe/protocol.ts'
import { diagnose, gateRefusals, unwrap } from './diagnose.ts'
import type { HostProcess } from './host-process.ts'
import { has, type Recorder } from './record.ts'
import { compileCacheOf } from './sandbox.ts'
import { SETTLE_MS, type StageContext, stage, stayUp } from './stage.ts'

const PATIENT_MS = 1000
/** A plugin can turn the ready line off, and a later host may word it anew. */
const READY_LINE_LIMIT_MS = 3000
/** A child that is still starting by then is taken for one that runs for ever. */
const CHILD_LIMIT_MS = 2000

export interface Booted {
  ownRows: RowState[]
  /** From the ready line, token and all. */
  url: string | undefined
  at: number
  /** The bundle adds or turns off one of the host's own browser halves, which can fail the whole page. */
  altersPage: boolean
}

/** The ready line alone means nothing: hosts print it and then die, or print it with the plugin dead. */
export async function bootStage(context: StageContext): Promise<Booted | undefined> {
  const { host, installed, setup, recorder } = context
  const booted = await stage(context, 'boot', async (ask) => {
    const first = await ask('settled')
    const url = host.url && (await Promise.race([host.url, stayUp(host, READY_LINE_LIMIT_MS)]))
    const at = performance.now()
    // A host that is about to refuse the tree says why better than its half-torn rows do.
    const isUnwell = first.rows.some(({ state }) => state === 'failed' || state === 'pending')
    if (isUnwell || setup.isPatient) await stayUp(host, setup.isPatient ? PATIENT_MS : SETTLE_MS)
    // A child that is still starting may be about to register a tool.
    const tree = await onceStarted(context, ask, at)
    noteTree(tree, context)
    for (const { id, broken, isOwn } of await ask('presets')) {
      if (broken)
        recorder.add('boot', 'preset-broken', `The preset "${id}" does not mount: ${broken}`, { isInHost: !isOwn })
    }
    noteRefusals(context)
    const ownRows = tree.rows.filter((row) => isOwnRow(context, row))
    const turnedOff = tree.rows.filter(({ id, state }) => state === 'disabled' && installed.changedIds.includes(id))
    const altersPage = [...ownRows, ...turnedOff].some(({ name }) => name.startsWith('@deepseek-ai/dsh-client-'))
    return { ownRows, url, at, altersPage }
  })
  // Past a failed child or row we go on, so that it hides no other fault. With no row left, there is nothing to use.
  const isDead = booted?.ownRows.every(({ state }) => state !== 'active') || has(recorder.attempt, 'not-admitted')
  return isDead && recorder.stopsAt('boot') ? undefined : booted
}

/** The rest of `boot`, once the other stages are done. They have used up most of the time that the host must stay up. */
export async function lastLook(context: StageContext, { at }: Booted): Promise<void> {
  await stage(context, 'boot', async (ask) => {
    await Promise.all([
      stayUp(context.host, Math.max(0, at + SETTLE_MS - performance.now())),
      saveCompileCache(context, ask),
    ])
    await ask('awaitTimers')
    const tree = await onceStarted(context, ask, at)
    noteTree(tree, context)
    noteChildren(tree, 'server', (row) => isOwnRow(context, row), context.recorder)
  })
}

/** Which services the plugin's children started with, and which they still wait for. */
export function noteChildren(
  { injected }: TreeState,
  side: Side,
  isOwn: (row: Row) => boolean,
  recorder: Recorder,
): void {
  for (const [type, rows] of [
    ['worked', injected.started],
    ['offered', injected.waiting],
  ] as const) {
    for (const service of new Set(rows.filter(isOwn).flatMap(({ services }) => services)))
      recorder.note(side, { type, feature: `child:${service}` })
  }
}

function isOwnRow({ installed }: StageContext, row: Row): boolean {
  return installed.rows.some((expected) => !expected.isNested && isSameRow(expected, row))
}

/** The tree, once the plugin's children have started or have had their time. */
async function onceStarted(context: StageContext, ask: HostProcess['ask'], bootedAt: number): Promise<TreeState> {
  for (;;) {
    const tree = await ask('tree')
    if (!tree.starting.some((row) => isOwnRow(context, row)) || performance.now() >= bootedAt + CHILD_LIMIT_MS)
      return tree
    await stayUp(context.host, 25)
  }
}

function noteTree({ rows, children }: TreeState, context: StageContext): void {
  const { recorder } = context
  noteAbsentRows(rows, context)
  for (const row of rows) {
    const isOwn = isOwnRow(context, row)
    if (row.state === 'disabled' && isOwn) recorder.skip(`The row "${row.id}", which is disabled here.`)
    // A row of the host's may still be starting; one that failed or is stuck may be the plugin's doing.
    if (row.state === 'active' || row.state === 'disabled' || (row.state === 'loading' && !isOwn)) continue
    const { message = `its state is "${row.state}"`, stack: log } = row.error ?? {}
    recorder.add('boot', diagnose(message, 'load-failed'), `${row.name}: ${unwrap(message)}`, { log, isInHost: !isOwn })
  }
  for (const child of children) {
    const { message, stack: log } = child.error
    const isInHost = !isOwnRow(context, child)
    recorder.add('boot', diagnose(message, 'child-failed'), `${child.name}: ${message}`, { log, isInHost })
  }
}

/** A bundle that the host skips leaves no trace in the tree. */
function noteAbsentRows(rows: RowState[], context: StageContext): void {
  const { installed, host, recorder } = context
  const absent = installed.rows
    .filter(({ isDisabled, isNested }) => !isDisabled && !isNested)
    .filter((expected) => !rows.some((row) => isSameRow(expected, row) && row.state !== 'disabled'))
  if (absent.length === 0 || noteRefusals(context)) return
  const reason = /dsh: (skipping profile bundle|disabling profile plugin) .*/.exec(host.output())?.[0]
  const names = absent.map(({ id, name }) => `"${id ?? name}"`).join(', ')
  recorder.add('boot', 'row-missing', reason ?? `The host has no active row ${names}.`)
}

/** A row that the gate stops, in a preset too, looks merely disabled. */
function noteRefusals({ host, recorder }: StageContext): boolean {
  const lines = host.output().match(/^dsh: (skipping|disabling) .* is incompatible with dsh .*/gm)
  if (!lines) return false
  Object.assign(recorder.attempt.refusals, gateRefusals(lines.join('\n')))
  recorder.add('boot', 'not-admitted', lines[0])
  return true
}

/** We end the host outright, which skips Node's own saving of the cache. Once for each host is enough. */
async function saveCompileCache(
  { setup: { runtime, confinement } }: StageContext,
  ask: HostProcess['ask'],
): Promise<void> {
  const folder = compileCacheOf(runtime.host)
  const marker = join(folder, `saved-${runtime.node.version}`)
  if (confinement || existsSync(marker) || !existsSync(folder)) return
  writeFileSync(marker, '')
  await ask('saveCompileCache')
}

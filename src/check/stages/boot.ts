// `boot`: every row that the bundle should insert is active, no child has failed, and the host stays up.

import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { BundlePlan, ExpectedRow } from '../../plugin/patches.ts'
import { within } from '../../system/deadline.ts'
import { diagnose, turnedAway, unwrap } from '../diagnose.ts'
import type { Row } from '../probe/protocol.ts'
import { PROBE_ROW, type RowState, type TreeState } from '../probe/protocol.ts'
import { compileCacheOf } from '../sandbox.ts'
import { type Run, SETTLE_MS, STEP_LIMIT_MS, stage, stayUp } from './stage.ts'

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
export async function bootStage(run: Run): Promise<Booted | undefined> {
  const { session, installed, trial, notes } = run
  const booted = await stage(run, 'boot', async () => {
    const tree = await within(STEP_LIMIT_MS, session.ask('settled'))
    const url = session.url && (await Promise.race([session.url, stayUp(session, READY_LINE_LIMIT_MS)]))
    const at = performance.now()
    // A host that is about to refuse the tree says why better than its half-torn rows do.
    const isUnwell = tree.rows.some(({ state }) => state === 'failed' || state === 'pending')
    if (isUnwell || trial.isPatient) await stayUp(session, trial.isPatient ? PATIENT_MS : SETTLE_MS)
    judgeTree(tree, run)
    // A child that is still starting may be about to register a tool.
    if (isStarting(tree, run) && !notes.stopsAt('boot')) judgeTree(await onceStarted(run, at), run)
    const ownRows = tree.rows.filter((row) => isExpected(installed, row))
    const turnedOff = tree.rows.filter(({ id, state }) => state === 'disabled' && installed.patched.includes(id))
    const altersPage = [...ownRows, ...turnedOff].some(({ name }) => name.startsWith('@deepseek-ai/dsh-client-'))
    return { ownRows, url, at, altersPage }
  })
  return notes.stopsAt('boot') ? undefined : booted
}

/** The rest of `boot`, once the other stages are done. They have used up most of the time that the host must stay up. */
export async function lastLook(run: Run, { at }: Booted): Promise<void> {
  const { session, notes } = run
  await stage(run, 'boot', async () => {
    await Promise.all([stayUp(session, Math.max(0, at + SETTLE_MS - performance.now())), saveCompileCache(run)])
    const tree = await onceStarted(run, at)
    judgeTree(tree, run)
    for (const message of tree.swallowed) notes.add('turn', 'listener-failed', message)
  })
}

function isStarting({ starting }: TreeState, { installed }: Run): boolean {
  return starting.some((row) => isExpected(installed, row))
}

/** The tree, once the plugin's children have started or have had their time. */
async function onceStarted(run: Run, bootedAt: number): Promise<TreeState> {
  for (;;) {
    const tree = await within(STEP_LIMIT_MS, run.session.ask('tree'))
    if (!isStarting(tree, run) || performance.now() >= bootedAt + CHILD_LIMIT_MS) return tree
    await stayUp(run.session, 25)
  }
}

function judgeTree({ rows, children }: TreeState, run: Run): void {
  const { installed, session, notes } = run
  judgeAbsentRows(rows, run)
  for (const row of rows) {
    const isOwn = isExpected(installed, row)
    if (row.state === 'disabled' && isOwn) notes.gap(`The row "${row.id}", which is disabled here.`)
    if (row.state === 'active' || row.state === 'disabled' || row.id === PROBE_ROW) continue
    // A row of the host's may still be starting; one that failed or is stuck may be the plugin's doing.
    if (row.state === 'loading' && !isOwn) continue
    const detail = row.detail ?? warningAbout(row, session.output()) ?? `its state is "${row.state}"`
    notes.add('boot', diagnose(detail, 'load-failed'), `${row.name}: ${unwrap(detail)}`, { isForeign: !isOwn })
  }
  for (const child of children) {
    notes.add('boot', diagnose(child.error, 'child-failed'), `${child.name}: ${child.error}`, {
      isForeign: !isExpected(installed, child),
    })
  }
}

/** A bundle that the host skips leaves no trace, and a row that its gate stops looks merely disabled. */
function judgeAbsentRows(rows: RowState[], { installed, session, notes }: Run): void {
  for (const id of installed.patched.filter((patched) => !rows.some((row) => row.id === patched))) {
    notes.add('boot', 'patched-row-gone', `The host has no row "${id}" to patch.`)
  }
  const absent = installed.rows.filter(
    (expected) => !expected.isSwitched && !rows.some((row) => isRow(expected, row) && row.state !== 'disabled'),
  )
  if (absent.length === 0) return
  const refused = turnedAway(session.output())
  for (const [id, unmet] of refused) notes.turnedAway.set(id, unmet)
  const reason = /dsh: (skipping profile bundle|disabling profile plugin) .*/.exec(session.output())?.[0]
  const names = absent.map(({ id, name }) => `"${id ?? name}"`).join(', ')
  notes.add(
    'boot',
    refused.length > 0 ? 'not-admitted' : 'row-missing',
    reason ?? `The host has no active row ${names}.`,
  )
}

/** A row whose import failed has no fiber to ask. Later hosts print why, and carry on. */
function warningAbout({ id, name }: RowState, output: string): string | undefined {
  const label = `${id} (${name}): `
  const start = output.lastIndexOf(label)
  return start < 0 ? undefined : output.slice(start + label.length).split('\n', 1)[0]
}

/** We end the host outright, which skips Node's own saving of the cache. Once for each host is enough. */
async function saveCompileCache({ trial: { runtime }, session }: Run): Promise<void> {
  const folder = compileCacheOf(runtime.host)
  const marker = join(folder, `saved-${runtime.node.version}`)
  if (existsSync(marker) || !existsSync(folder)) return
  writeFileSync(marker, '')
  await within(STEP_LIMIT_MS, session.ask('saveCompileCache'))
}

export function isRow(expected: ExpectedRow, row: Row): boolean {
  if (expected.id !== undefined) return row.id === expected.id
  // Later hosts turn a path beside the patch into a URL.
  return (
    row.name === expected.name ||
    (expected.name.startsWith('.') && row.name.endsWith(expected.name.replace(/^[./]+/, '/')))
  )
}

/** Whether a row of the running host is one that the bundle inserted. */
export function isExpected({ rows }: BundlePlan, row: Row): boolean {
  return rows.some((expected) => isRow(expected, row))
}

// `boot`: every row that the bundle should insert is active, and no child has failed.

import type { StageName } from '../../report/schema.ts'
import type { BundlePlan, ExpectedRow } from '../bundle.ts'
import { within } from '../deadline.ts'
import { diagnose, fatalError, turnedAway, unwrap } from '../diagnose.ts'
import type { Notes } from '../notes.ts'
import { PROBE_ROW, type RowState, type TreeState } from '../probe/protocol.ts'
import type { HostExited, Session } from '../session.ts'

export const BOOT_LIMIT_MS = 20_000
/** How long the host must stay up after it has booted. */
export const SETTLE_MS = 250

/** The ready line alone means nothing: hosts print it and then die, or print it with the plugin dead. */
export async function boot(session: Session): Promise<{ tree: TreeState; url: string | undefined }> {
  const booted = Promise.all([session.ask('settled'), session.url])
  const [tree, url] = await within(BOOT_LIMIT_MS, Promise.race([booted, session.exited]))
  return { tree, url }
}

function isRow(expected: ExpectedRow, row: RowState): boolean {
  return expected.id === undefined ? row.name === expected.name : row.id === expected.id
}

export function judgeRows({ rows }: TreeState, plan: BundlePlan, output: string, notes: Notes): void {
  const refused = turnedAway(output)
  for (const [id, unmet] of refused) notes.turnedAway.set(id, unmet)
  const absent = plan.rows.filter((expected) => {
    const state = rows.find((row) => isRow(expected, row))?.state
    return (state === undefined || state === 'disabled') && !expected.isSwitched
  })
  if (absent.length > 0) {
    const reason = /^dsh: (skipping profile bundle|disabling profile plugin) .*/m.exec(output)?.[0]
    const message =
      reason ?? `The host has no active row ${absent.map(({ id, name }) => `"${id ?? name}"`).join(', ')}.`
    notes.add('boot', refused.length > 0 ? 'not-admitted' : 'row-missing', message)
  }
  for (const row of rows) {
    const isOwn = plan.rows.some((expected) => isRow(expected, row))
    if (row.state === 'disabled' && isOwn) notes.gap(`The row "${row.id}" is disabled here, so its code did not run.`)
    if (row.state === 'active' || row.state === 'disabled' || row.id === PROBE_ROW) continue
    // A row of the host's may still be starting; one that failed or is stuck may be the plugin's doing.
    if (row.state === 'loading' && !isOwn) continue
    const detail = row.detail ?? warningAbout(row, output) ?? `its state is "${row.state}"`
    notes.add('boot', diagnose(detail, 'load-failed'), `${row.name}: ${unwrap(detail)}`, { isForeign: !isOwn })
  }
  for (const id of plan.patched) {
    if (!rows.some((row) => row.id === id))
      notes.add('boot', 'patched-row-gone', `The host has no row "${id}" to patch.`)
  }
}

/** A row whose import failed has no fiber to ask. Later hosts print why, and carry on. */
function warningAbout({ id, name }: RowState, output: string): string | undefined {
  const start = output.lastIndexOf(`${id} (${name}): `)
  return start < 0 ? undefined : output.slice(start + `${id} (${name}): `.length).split('\n', 1)[0]
}

export function judgeChildren(
  { children }: TreeState,
  isOwn: (child: TreeState['children'][0]) => boolean,
  stage: StageName,
  notes: Notes,
): void {
  for (const child of children) {
    notes.add(stage, 'child-failed', `${child.owner ?? 'A child plugin'}: ${child.error}`, { isForeign: !isOwn(child) })
  }
}

export function noteCrash(exit: HostExited, output: string, stage: StageName, notes: Notes): void {
  const fatal = fatalError(output)
  if (!fatal) return notes.add(stage, 'host-crashed', exit.message, { log: output.slice(-1500) })
  notes.add(stage, diagnose(fatal.message, fatal.isRefusal ? 'load-failed' : 'host-crashed'), fatal.message, {
    log: fatal.log,
  })
}

/** Names the rows that are still loading, when the host can still answer. */
export async function noteHang(session: Session, stage: StageName, limit: string, notes: Notes): Promise<void> {
  const tree = await within(500, session.ask('tree')).catch(() => undefined)
  const loading = tree?.rows.filter(({ state, name }) => state === 'loading' && !name.startsWith('cordis:')) ?? []
  const culprits = loading.length > 0 ? ` Still loading: ${loading.map(({ name }) => name).join(', ')}.` : ''
  notes.add(stage, 'hang', `The host gave ${limit}.${culprits}`)
}

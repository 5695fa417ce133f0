// One run of the stages, in a fresh profile and process. It records what happens and blames nobody.
import { existsSync, writeFileSync } from 'node:fs'
import { join, sep } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { cachePath } from '../cache.ts'
import { messageOf } from '../errors.ts'
import { codeModeName } from '../host/features.ts'
import type { StageName } from '../report/schema.ts'
import { NoBrowser } from './browser/chrome.ts'
import { prepareVisit, type Visit } from './browser/visit.ts'
import { TimedOut, within } from './deadline.ts'
import { diagnose } from './diagnose.ts'
import { type Model, startModel } from './model/model.ts'
import { Notes } from './notes.ts'
import { PROBE_TOOL, type RowState } from './probe/protocol.ts'
import { compileCacheOf, createSandbox, type Sandbox } from './sandbox.ts'
import { HostExited, type Session, startSession } from './session.ts'
import { boot, judgeChildren, judgeRows, noteCrash, noteHang, SETTLE_MS } from './stages/boot.ts'
import { browse } from './stages/browser.ts'
import { type Installed, install } from './stages/install.ts'
import { judgeTools } from './stages/tools.ts'
import { judgeTurn, STEP_LIMIT_MS, takeTurn } from './stages/turn.ts'
import type { Trial } from './trial.ts'

const PATIENT_MS = 1000

interface Run {
  trial: Trial
  installed: Installed
  session: Session
  model: Model
  notes: Notes
  /** The host has crashed or hung, and a finding says so. */
  isOver?: boolean
}

export async function attempt(trial: Trial): Promise<Notes> {
  using sandbox = createSandbox(trial.runtime, trial.profile)
  const notes = new Notes(foldersOf(sandbox))
  const installed = await notes.timed('install', () => install(sandbox, trial, notes))
  if (!installed) return notes

  using model = await startModel([{ tool: PROBE_TOOL }, ...trial.calls])
  const env = {
    ...trial.env,
    DEEPSEEK_BASE_URL: model.url,
    DEEPSEEK_API_KEY: 'scripted',
    ...(trial.isCodeMode && { DSH_TOOLS_MODE: codeModeName(sandbox.host) }),
  }
  using session = await startSession(sandbox, { bundles: installed.bundles, patch: trial.patch, env })
  await runStages({ trial, installed, session, model, notes })
  return notes
}

function foldersOf({ profileFolder, host, folder }: Sandbox): string[] {
  const folders = [join(profileFolder, 'node_modules'), join(host.folder, 'node_modules'), folder]
  return folders.flatMap((path) => [`${pathToFileURL(path).href}/`, path + sep])
}

async function runStages(run: Run): Promise<void> {
  const { trial, installed, session, notes } = run
  const wantsPage = !trial.isCodeMode && (!trial.plugin || installed.browserHalves.length > 0)
  // The page is made ready while the host boots.
  const visit = wantsPage ? trial.browser?.().then(prepareVisit) : undefined
  using _ = { [Symbol.dispose]: () => void visit?.then((page) => page[Symbol.dispose]()).catch(() => {}) }
  visit?.catch(() => {})

  const booted = await stage(run, 'boot', async () => {
    const result = await boot(session)
    // A host that is about to refuse the tree says why better than its half-torn rows do.
    const isUnwell = result.tree.rows.some(({ state }) => state === 'failed' || state === 'pending')
    if (isUnwell || trial.isPatient) await stayUp(session, trial.isPatient ? PATIENT_MS : SETTLE_MS)
    judgeRows(result.tree, installed, session.output(), notes)
    judgeChildren(await session.ask('tree'), (child) => isOwn(installed, child.row, child.owner), 'boot', notes)
    return result
  })
  if (!booted || notes.stopsAt('boot')) return

  const settled = stayUp(session, SETTLE_MS)
  settled.catch(() => {})
  const ownRows = booted.tree.rows.filter(({ id, name }) => isOwn(installed, id, name))
  const sessionId = agentStages(run, ownRows)
  if (wantsPage) await browserStage(run, visit, booted.url, ownRows, sessionId)
  await sessionId
  if (run.isOver) return
  await stage(run, 'boot', async () => {
    await Promise.all([settled, saveCompileCache(run)])
    const tree = await within(STEP_LIMIT_MS, session.ask('tree'))
    judgeRows(tree, installed, session.output(), notes)
    judgeChildren(tree, (child) => isOwn(installed, child.row, child.owner), 'turn', notes)
  })
}

function isOwn({ rows }: Installed, id: string | undefined, name: string | undefined): boolean {
  return rows.some((row) => (row.id === undefined ? row.name === name : row.id === id))
}

function stayUp(session: Session, ms: number): Promise<unknown> {
  return Promise.race([setTimeout(ms, undefined, { ref: false }), session.exited])
}

/** Runs a stage, and turns a crash, a hang or an error of the probe's into a finding. */
async function stage<Value>(run: Run, name: StageName, work: () => Promise<Value>): Promise<Value | undefined> {
  const { session, notes } = run
  try {
    return await notes.timed(name, () => Promise.race([work(), session.exited]))
  } catch (thrown) {
    // A host that is going down fails our calls a moment before it exits.
    const error =
      thrown instanceof TimedOut
        ? thrown
        : await stayUp(session, SETTLE_MS).then(
            () => thrown,
            (exit) => exit,
          )
    run.isOver ||= error instanceof HostExited || error instanceof TimedOut
    if (error instanceof HostExited) noteCrash(error, session.output(), name, notes)
    else if (error instanceof TimedOut) await noteHang(session, name, error.message, notes)
    else if (error instanceof NoBrowser) notes.add(name, 'no-browser', error.message)
    else {
      const otherwise = name === 'browser' ? 'page-failed' : name === 'turn' ? 'turn-failed' : 'load-failed'
      notes.add(name, diagnose(messageOf(error), otherwise), messageOf(error))
    }
    return undefined
  }
}

/** `tools` looks at the agent that `turn` then runs. Answers with the session's id when there is one to show. */
async function agentStages(run: Run, ownRows: RowState[]): Promise<string | undefined> {
  const { trial, session, model, notes } = run
  const sessionId = await stage(run, 'turn', () => within(STEP_LIMIT_MS, session.ask('startAgent')))
  if (!trial.isCodeMode && !run.isOver) {
    await stage(run, 'tools', async () => {
      judgeTools(await within(STEP_LIMIT_MS, session.ask('renderTools')), ownRows, trial.calls, notes)
    })
  }
  if (!sessionId || run.isOver) return undefined
  await stage(run, 'turn', async () =>
    judgeTurn(await takeTurn(session, model), model.calls, !!trial.isCodeMode, notes),
  )
  return notes.stopsAt('turn') ? undefined : sessionId
}

async function browserStage(
  run: Run,
  visit: Promise<Visit> | undefined,
  url: string | undefined,
  ownRows: RowState[],
  sessionId: Promise<string | undefined>,
): Promise<void> {
  const { trial, installed, notes } = run
  if (!visit) return notes.gap('The browser half, because of `browser: false`.')
  if (!url) return notes.gap(`The browser half, because the profile "${trial.profile}" serves no page.`)
  const owners = installed.browserHalves.filter((owner) => {
    const rows = ownRows.filter(({ name }) => name === owner)
    return rows.length === 0 || rows.some(({ state }) => state !== 'disabled')
  })
  const label = `${trial.plugin?.name ?? 'bare'}-${trial.runtime.host.version}`.replace(/[^\w.-]/g, '_')
  const screenshotFile = cachePath('screenshots', `${label}.png`)
  // After a crash, the turn goes first, so that the page is not blamed for it.
  if (trial.isPatient) await sessionId
  if (run.isOver) return
  await stage(run, 'browser', async () => browse(await visit, { url, owners, sessionId, screenshotFile }, notes))
}

/** We end the host outright, which skips Node's own saving of the cache. Once for each host is enough. */
async function saveCompileCache({ trial, session }: Run): Promise<void> {
  const marker = join(compileCacheOf(trial.runtime.host), `saved-${trial.runtime.node.version}`)
  if (existsSync(marker) || !existsSync(compileCacheOf(trial.runtime.host))) return
  writeFileSync(marker, '')
  await within(STEP_LIMIT_MS, session.ask('saveCompileCache'))
}

// One run of the stages, in a fresh profile and process. It records what happens and blames nobody.
import { join, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { codeModeName } from '../host/features.ts'
import { startModel } from './model/model.ts'
import { Notes } from './notes.ts'
import { PROBE_TOOL } from './probe/protocol.ts'
import { createSandbox, type Sandbox } from './sandbox.ts'
import { startSession } from './session.ts'
import { type Booted, bootStage, lastLook } from './stages/boot.ts'
import { prepareBrowserStage } from './stages/browser.ts'
import { install } from './stages/install.ts'
import type { Run } from './stages/stage.ts'
import { judgeLateTools, toolsStage } from './stages/tools.ts'
import { startAgent, turnStage } from './stages/turn.ts'
import type { Trial } from './trial.ts'

const running = new Set<Promise<unknown>>()
let lastAlone: Promise<unknown> | undefined

export function attempt(trial: Trial): Promise<Notes> {
  const before = trial.runsAlone ? [...running] : [lastAlone]
  const done = Promise.allSettled(before).then(() => runStages(trial))
  running.add(done)
  if (trial.runsAlone) lastAlone = done
  return done.finally(() => running.delete(done))
}

async function runStages(trial: Trial): Promise<Notes> {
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
  const run: Run = { trial, installed, session, model, notes }
  // When we know that a page is needed, it is readied while the host boots.
  const hasPageCode = !trial.plugin || installed.browserHalves.length > 0
  using early = hasPageCode ? prepareBrowserStage(run) : undefined
  const booted = await bootStage(run)
  if (!booted) return notes
  using late = !hasPageCode && booted.altersPage ? prepareBrowserStage(run) : undefined
  // The page loads while the turn runs, and then shows the turn's session.
  const sessionId = agentStages(run, booted)
  await Promise.all([sessionId, (early ?? late)?.browse(booted, sessionId)])
  await lastLook(run, booted)
  if (!trial.isCodeMode && !notes.stopsAt('tools')) await judgeLateTools(run)
  return notes
}

/** `tools` looks at the agent that `turn` then runs. Answers with the session's id when there is one to show. */
async function agentStages(run: Run, { ownRows }: Booted): Promise<string | undefined> {
  const sessionId = await startAgent(run)
  if (!run.trial.isCodeMode) await toolsStage(run, ownRows)
  if (sessionId) await turnStage(run)
  return run.notes.stopsAt('turn') ? undefined : sessionId
}

function foldersOf({ profileFolder, host, folder }: Sandbox): string[] {
  const folders = [join(profileFolder, 'node_modules'), join(host.folder, 'node_modules'), folder]
  return folders.flatMap((path) => [`${pathToFileURL(path).href}/`, path + sep])
}

// One run of the stages, in a fresh profile and process. It records what happens and blames nobody.
import { join } from 'node:path'
import { codeModeName } from '../../host/features.ts'
import { PROBE_TOOL } from '../probe/protocol.ts'
import { bootStage, lastLook } from './boot.ts'
import { prepareBrowserStage } from './browser.ts'
import { spellings, startHost } from './host-process.ts'
import { installStage } from './install.ts'
import { startModel } from './model.ts'
import { type Attempt, Recorder } from './record.ts'
import { createSandbox, type Sandbox, type Setup } from './sandbox.ts'
import type { StageContext } from './stage.ts'
import { toolsStage, turnStage } from './turn.ts'

const running = new Set<Promise<unknown>>()
let lastAlone: Promise<unknown> | undefined

export function attempt(setup: Setup): Promise<Attempt> {
  const before = setup.runsAlone ? [...running] : [lastAlone]
  const done = Promise.allSettled(before).then(async () => {
    using sandbox = createSandbox(setup)
    const folders = [sandbox.modules, join(setup.runtime.host.folder, 'node_modules'), sandbox.folder]
    const recorder = new Recorder(folders.flatMap(spellings))
    await runStages(setup, sandbox, recorder)
    return recorder.attempt
  })
  running.add(done)
  if (setup.runsAlone) lastAlone = done
  return done.finally(() => running.delete(done))
}

async function runStages(setup: Setup, sandbox: Sandbox, recorder: Recorder): Promise<void> {
  const installed = await recorder.timed('install', () => installStage(setup, sandbox, recorder))
  if (!installed) return

  using model = await startModel([{ tool: PROBE_TOOL }, ...setup.calls])
  using host = startHost(setup, sandbox, installed, {
    ...setup.env,
    DEEPSEEK_BASE_URL: model.url,
    DEEPSEEK_API_KEY: 'scripted',
    ...(setup.isCodeMode && { DSH_TOOLS_MODE: codeModeName(setup.runtime.host) }),
  })
  const context: StageContext = { setup, installed, host, model, recorder }
  // When we know that a page is needed, it is readied while the host boots.
  const hasPageCode = !setup.plugin || installed.browserHalves.length > 0
  using early = hasPageCode ? prepareBrowserStage(context) : undefined
  const booted = await bootStage(context)
  if (!booted) return
  using late = !hasPageCode && booted.altersPage ? prepareBrowserStage(context) : undefined
  // The page loads while the turn runs, and then shows the turn's session.
  const sessionId = turnStage(context)
  await Promise.all([sessionId, (early ?? late)?.browse(booted, sessionId)])
  await lastLook(context, booted)
  // Last, since some tools are registered only by a timer, or during the turn.
  await toolsStage(context, booted)
}

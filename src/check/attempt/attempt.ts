// One run of the stages, in a fresh profile and process. It records what happens and blames nobody.
import { globSync } from 'node:fs'
import { join } from 'node:path'
import { codeModeName } from '../../host/features.ts'
import { PROBE_TOOL } from '../probe/protocol.ts'
import { bootStage, lastLook } from './boot.ts'
import { prepareBrowserStage } from './browser.ts'
import type { HostProcess } from './host-process.ts'
import { spellings, startHost } from './host-process.ts'
import { installStage } from './install.ts'
import { startModel } from './model.ts'
import { type Attempt, Recorder } from './record.ts'
import { createSandbox, type Sandbox, type Setup } from './sandbox.ts'
import type { StageContext } from './stage.ts'
import { stage } from './stage.ts'
import { toolsStage, turnStage } from './turn.ts'
import { usePresets, useStage } from './use.ts'

const running = new Set<Promise<unknown>>()
let lastAlone: Promise<unknown> | undefined

export function attempt(setup: Setup): Promise<Attempt> {
  const before = setup.runsAlone ? [...running] : [lastAlone]
  const done = Promise.allSettled(before).then(async () => {
    using sandbox = createSandbox(setup)
    const folders = [sandbox.modules, join(setup.runtime.host.folder, 'node_modules'), sandbox.folder]
    const recorder = new Recorder(folders.flatMap(spellings))
    Object.assign(recorder.attempt, { plugin: setup.plugin?.name, wasConfined: setup.confinement !== undefined })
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
  using hosts = new DisposableStack()
  const env = {
    ...setup.env,
    DEEPSEEK_BASE_URL: `http://127.0.0.1:${model.port}`,
    DEEPSEEK_API_KEY: 'scripted',
    ...(setup.isCodeMode && { DSH_TOOLS_MODE: codeModeName(setup.runtime.host) }),
  }
  const start = async (): Promise<HostProcess> =>
    hosts.use(
      await startHost(setup, sandbox, installed, {
        env,
        modelPort: model.port,
        onNote: (note) => recorder.note('server', note),
      }),
    )
  async function restart(): Promise<void> {
    context.host[Symbol.dispose]()
    context.host = await start()
  }
  const context: StageContext = { setup, installed, host: await start(), model, recorder, restart }
  // When we know that a page is needed, it is readied while the host boots.
  const hasPageCode = (!setup.plugin && !!setup.browser) || installed.browserHalves.length > 0
  using early = hasPageCode ? prepareBrowserStage(context, sandbox) : undefined
  setImmediate(() => setup.whileBooting?.())
  const booted = await bootStage(context)
  if (!booted) return
  using late = !hasPageCode && booted.altersPage ? prepareBrowserStage(context, sandbox) : undefined
  const page = early ?? late
  // The page loads while the turn runs, and then shows the turn's session.
  const turn = turnStage(context)
  const isUsed = !setup.isLoadOnly && !setup.isCallsOnly && !setup.isCodeMode
  const presets = turn.then((id) => (id && isUsed ? usePresets(context) : undefined))
  const [sessionId, isReady] = await Promise.all([turn, presets, page?.browse(booted, turn)])
  await lastLook(context, booted)
  // Invented input comes last, so that nothing which it changes is taken for a fault.
  if (isReady) await useStage(context, page)
  await toolsStage(context, booted)
  if (setup.describes && sessionId)
    recorder.attempt.live.server = await stage(context, 'code', (ask) => ask('describe'))
  // A host that no longer reads such files says nothing of them.
  if (globSync('.dsh/{.*,*}/*/*.cordis.yml', { cwd: sandbox.home }).length > 0) {
    recorder.note('server', { type: 'offered', feature: 'host:preset files' })
  }
}

// `use`: each of the plugin's presets takes a turn, each of its features is called, and then its session is reopened.
import { isMachineBusy, TimedOut, within } from '../../system/deadline.ts'
import { messageOf } from '../../system/errors.ts'
import type { Feature } from '../probe/protocol.ts'
import type { BrowserStage } from './browser.ts'
import { HostExited } from './host-process.ts'
import { type StageContext, stage, stayUp, step } from './stage.ts'

/** With no news from the probe for this long, a call has blocked the host. */
const SILENCE_LIMIT_MS = 5000
const MAX_RESTARTS = 5
const NO_SUCH_SESSION = /not found|no such|does not exist|ENOENT|not live|disposed/i

/** Invents nothing, so it can go beside the other stages. Answers whether the rest can follow. */
export function usePresets(context: StageContext): Promise<boolean | undefined> {
  return stage(context, 'use', async (ask) => {
    for (const { id, error } of await ask('usePresets')) {
      const message = `A turn in the preset "${id}" fails: ${error.message}`
      context.recorder.add('use', 'preset-broken', message, { log: error.stack })
    }
    return true
  })
}

export async function useStage(context: StageContext, page: BrowserStage | undefined): Promise<void> {
  const { setup, recorder } = context
  if (setup.confinement) {
    await context.host.ask('startInventing').catch(() => {})
    await page?.use()
    await recorder.timed('use', () => useFeatures(context))
  }
  await stage(context, 'use', (ask) =>
    ask('reopenSession').catch((error) => {
      const message = messageOf(error)
      if (error instanceof HostExited || error instanceof TimedOut) throw error
      if (setup.confinement && NO_SUCH_SESSION.test(message))
        return recorder.skip('Reopening the session, which one of our calls removed.')
      recorder.attempt.hasFailedStep = true
      recorder.add('use', 'session-unreadable', `The session cannot be opened again: ${message}`, { log: error.stack })
    }),
  )
}

/** A call that blocks or ends the host costs only that call: a new host takes the rest. */
async function useFeatures(context: StageContext): Promise<void> {
  const { recorder } = context
  const started = (): Feature[] =>
    recorder.attempt.notes.flatMap((note) => (note.type === 'started' && note.side === 'server' ? note.feature : []))
  for (let restarts = 0; ; restarts++) {
    const { host } = context
    try {
      const url = host.url && (await Promise.race([host.url, stayUp(host, 1000)]))
      return await whileHeard(host.ask('useFeatures', started(), url), () => recorder.attempt.notes.length)
    } catch (error) {
      if (!(error instanceof HostExited || error instanceof TimedOut))
        return recorder.add('use', 'stage-unsupported', messageOf(error))
      const [kind, ...name] = (started().at(-1) ?? 'control:that we clicked').split(':')
      recorder.skip(
        `The ${kind} ${name.join(':')}, which ${error instanceof TimedOut ? 'blocks' : 'ends'} the host on invented input.`,
      )
    }
    try {
      if (restarts === MAX_RESTARTS) throw new Error(`it had ${MAX_RESTARTS} already`)
      await context.restart()
      for (const call of ['settled', 'usePresets', 'startInventing'] as const)
        await step<unknown>(context.host.ask(call))
    } catch (error) {
      context.isOver = true
      return recorder.skip(`The rest of the calls, since the host got no new start: ${messageOf(error)}`)
    }
  }
}

async function whileHeard(work: Promise<void>, news: () => number): Promise<void> {
  for (let silences = 0; ; ) {
    const before = news()
    try {
      return await within(SILENCE_LIMIT_MS, work)
    } catch (error) {
      silences = news() === before ? silences + 1 : 0
      if (!(error instanceof TimedOut) || silences > 5 || (silences > 0 && !isMachineBusy())) throw error
    }
  }
}

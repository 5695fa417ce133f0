// Bot processes on one store, each started again whenever it is killed.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Bot, type BotOptions, startBot } from '../../test/support/bot.ts'

export type Fleet = Awaited<ReturnType<typeof startFleet>>

export async function startFleet(size: number, options: BotOptions) {
  const folder = mkdtempSync(join(tmpdir(), 'lockstep-chaos-'))
  const live = new Set<Bot>()
  const starting = new Set<Promise<unknown>>()
  const crashes: string[] = []
  /** Repository to the process that last said it would write there. */
  const writers = new Map<string, number>()
  let turn = 0
  let lastUrl = ''

  async function start() {
    const bot = await startBot({
      ...options,
      folder,
      onLog(line) {
        writers.set(line.name, line.pid)
        options.onLog?.(line)
      },
    })
    live.add(bot)
    bot.exited.then(({ stderr }) => live.delete(bot) && crashes.push(stderr))
  }

  // With none alive, a webhook goes to the port of one that died, and is lost.
  options.github.webhooks.url = () => {
    lastUrl = [...live][turn++ % live.size]?.webhookUrl ?? lastUrl
    return lastUrl
  }
  await Promise.all(Array.from({ length: size }, start))

  return {
    /** What processes printed that ended without being killed. */
    crashes,
    isAnyAlive: () => live.size > 0,
    isWhole: () => live.size === size,
    async killWriterOf(repository: string) {
      const bot = [...live].find(({ pid }) => pid === writers.get(repository)) ?? [...live][0]
      if (!bot) return
      live.delete(bot)
      const killed = bot.kill()
      starting.add(killed.then(start).catch((error) => crashes.push(String(error))))
      await killed
    },
    async idle() {
      await Promise.all(starting)
      await [...live][0]?.idle({ seconds: 300, everyMs: 100 })
    },
    async close() {
      await Promise.all(starting)
      const bots = [...live]
      live.clear()
      await Promise.all(bots.map((bot) => bot.stop()))
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 })
    },
  }
}

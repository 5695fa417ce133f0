// Starts what the rehearsal runs on: the stand-ins, the real bot and the built Action.
import { join } from 'node:path'
import gt from 'semver/functions/gt.js'
import { openRegistry } from '../src/registry/registry.ts'
import { HOST_PACKAGE } from '../src/registry/versions.ts'
import { scratchFolder } from '../src/system/cleanup.ts'
import { RegistryError } from '../src/system/errors.ts'
import { startChat } from '../test/stand-ins/chat.ts'
import { startGitHub } from '../test/stand-ins/github/index.ts'
import { type RegistryStandIn, startRegistry } from '../test/stand-ins/registry.ts'
import { startBot } from '../test/support/bot.ts'
import { OLD_HOST } from '../test/support/hosts.ts'
import { installPrograms } from '../test/support/system.ts'

const PROJECT = join(import.meta.dirname, '..')

export type Stage = Awaited<ReturnType<typeof setStage>>

async function hideLaterReleases(registry: RegistryStandIn): Promise<void> {
  const published = Object.keys((await openRegistry(registry.config).listing(HOST_PACKAGE))?.versions ?? {})
  if (!published.includes(OLD_HOST))
    throw new RegistryError(`Your npm registry does not list ${HOST_PACKAGE}@${OLD_HOST}.`)
  for (const version of published) if (gt(version, OLD_HOST)) registry.hide(version)
}

export async function setStage(stack: AsyncDisposableStack, needsBrowser: boolean) {
  await installPrograms(['bubblewrap', 'python3-pip'])
  const browser = installPrograms(needsBrowser ? ['chromium'] : [])
  browser.catch(() => {})
  const close = async (server: { close(): unknown }): Promise<void> => void (await server.close())
  const registry = stack.adopt(await startRegistry({ upstream: true }), close)
  const github = stack.adopt(await startGitHub(), close)
  const chat = stack.adopt(await startChat(), close)
  await hideLaterReleases(registry)

  const env = { POLL_SECONDS: '0.5', NOTIFY: `${chat.url} service=feishu` }
  const bot = stack.adopt(await startBot({ github, registry, env }), async (started) => void (await started.stop()))
  // Our cache keeps hosts by their registry's address, and the stand-in has a new one each time.
  const runnerEnv = { ...registry.env, DSH_LOCKSTEP_CACHE: stack.use(scratchFolder()).path }
  await browser
  return { registry, github, chat, bot, runner: { action: join(PROJECT, 'dist'), env: runnerEnv } }
}

// Starts what the rehearsal runs on: the stand-ins, the real bot and the built Action.
import { join } from 'node:path'
import gt from 'semver/functions/gt.js'
import { loadNpmConfig } from '../src/registry/npm-config.ts'
import { openRegistry } from '../src/registry/registry.ts'
import { HOST_PACKAGE } from '../src/registry/versions.ts'
import { RegistryError } from '../src/system/errors.ts'
import { startChat } from '../test/stand-ins/chat.ts'
import { startGitHub } from '../test/stand-ins/github/index.ts'
import { type RegistryStandIn, startRegistry } from '../test/stand-ins/registry.ts'
import { startBot } from '../test/support/bot.ts'
import { NEW_HOST, OLD_HOST } from './plugin-copy.ts'

const PROJECT = join(import.meta.dirname, '..')

export type Stage = Awaited<ReturnType<typeof setStage>>

async function hideLaterReleases(registry: RegistryStandIn): Promise<void> {
  const published = Object.keys((await openRegistry(loadNpmConfig()).listing(HOST_PACKAGE))?.versions ?? {})
  if (!published.includes(NEW_HOST))
    throw new RegistryError(`Your npm registry does not list ${HOST_PACKAGE}@${NEW_HOST}.`)
  for (const version of published) if (gt(version, OLD_HOST)) registry.hide(version)
}

export async function setStage(stack: AsyncDisposableStack) {
  const close = async (server: { close(): unknown }): Promise<void> => void (await server.close())
  const registry = stack.adopt(await startRegistry({ upstream: true }), close)
  const github = stack.adopt(await startGitHub(), close)
  const chat = stack.adopt(await startChat(), close)
  await hideLaterReleases(registry)

  const env = { POLL_SECONDS: '0.5', NOTIFY: `${chat.url} service=feishu` }
  const bot = stack.adopt(await startBot({ github, registry, env }), async (started) => void (await started.stop()))
  // The Action names exact versions, so it needs nothing hidden. On the user's own registry, it leaves the host cached.
  return { registry, github, chat, bot, runner: { action: join(PROJECT, 'dist') } }
}

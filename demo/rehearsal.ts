// The story of a release day, told as it happens.
import { styleText } from 'node:util'
import { HOST_PACKAGE } from '../src/registry/versions.ts'
import { renderDiff } from '../src/render/bump.ts'
import { renderResult } from '../src/render/terminal.ts'
import type { Result } from '../src/report/schema.ts'
import { type Outcome, STANDING_LABELS } from '../src/report/standing.ts'
import { oneLine } from '../src/system/text.ts'
import type { Pull, Repository } from '../test/stand-ins/github/index.ts'
import { playRun } from '../test/stand-ins/runner.ts'
import { until } from '../test/support/bot.ts'
import { paintBadge, quote, say, step } from './narrate.ts'
import { NEW_HOST, OLD_HOST, type PluginCopy } from './plugin-copy.ts'
import { type Stage, setStage } from './stage.ts'

const LATE_PACKAGE = `${HOST_PACKAGE}-tools`
/** The real packages come from the real registry, over whatever line the user has. */
const PATIENCE = { seconds: 600 }

/** Plays each run that the bot asks for, until it asks for no more. Only the first is shown in full. */
async function playRuns({ bot, github, runner }: Stage, repository: Repository): Promise<Result[]> {
  const all: Result[] = []
  for (;;) {
    await bot.idle(PATIENCE)
    const run = repository.runs.find(({ status, event }) => status === 'queued' && event !== 'push')
    if (!run) return all
    const where = run.pull ? "the pull request's branch" : 'the default branch, which the badge speaks of'
    say(styleText('dim', `On ${where}:`))
    const { results, log } = await playRun(github, run, repository, runner)
    if (results.length === 0) quote(log)
    for (const text of results.map(renderResult)) say(all.length === 0 ? text : text.replace(/\n.*/s, ''))
    all.push(...results)
  }
}

async function read(url: string): Promise<any> {
  return (await fetch(url)).json()
}

async function subscribe(stage: Stage, copy: PluginCopy): Promise<Repository> {
  const repository = stage.github.createRepository(`example/${copy.name}`, copy.files)
  step(`The App is installed on ${repository.fullName}`)
  for (const plugin of copy.plugins) {
    const how = copy.repinned.includes(plugin)
      ? `would need no bump, so this copy is made to pin dsh ${OLD_HOST}`
      : `does not declare dsh ${NEW_HOST}`
    say(`${oneLine(`${plugin.name}@${plugin.version}`)} ${how}.`)
  }
  say(`The registry shows nothing after dsh ${OLD_HOST}.`)
  await playRuns(stage, repository)
  return repository
}

async function release({ registry, bot }: Stage, channels: string[]): Promise<void> {
  step(`dsh ${NEW_HOST} is released`)
  registry.halfPublish(NEW_HOST, [LATE_PACKAGE])
  for (const channel of channels) registry.tag(channel, NEW_HOST)
  await bot.idle(PATIENCE)
  say(`${LATE_PACKAGE} is not out yet, so the bot waits.`)
  registry.reveal(NEW_HOST)
  await until(() => bot.logs.some(({ channels = {} }) => Object.values(channels).includes(NEW_HOST)), PATIENCE)
  say('Now the release is whole.')
  await bot.idle(PATIENCE)
}

async function showDiff(repository: Repository, pull: Pull): Promise<void> {
  step(`The bot opens ${pull.draft ? 'draft ' : ''}pull request #${pull.number}: ${oneLine(pull.title)}`)
  const before = repository.files(pull.base.sha)
  const changes = Object.entries(repository.files(pull.head.sha))
    .filter(([path, after]) => after !== before[path])
    .map(([path, after]) => ({ path, before: before[path], after }))
  for (const change of changes) {
    const lines = (await renderDiff([change])).slice(0, -1)
    say(...(lines.length > 80 ? [...lines.slice(0, 20), `…and ${lines.length - 20} more lines`] : lines))
  }
}

function showPull(pull: Pull): void {
  step(`Pull request #${pull.number} is ${pull.merged ? 'merged' : pull.draft ? 'still a draft' : 'ready for review'}`)
  quote(`# ${pull.title}\n\n${pull.body.replace(/^<!--.*-->\n*/gm, '')}`)
}

async function showDigest({ chat, bot }: Stage): Promise<void> {
  step('The digest reaches a chat')
  const { complete } = await read(`${bot.url}/releases/${NEW_HOST}.json`)
  if (complete) quote((await until(() => chat.posts.find(({ body }) => body.includes(NEW_HOST)))).json.content.text)
  else say('Not yet: an inconclusive run is tried again, and the digest waits for it for up to an hour.')
}

async function showPages({ bot: { url } }: Stage, { fullName }: Repository): Promise<string> {
  const [badge, page] = [`${url}/badge/${fullName}`, `${url}/status/${fullName}`]
  step('The bot serves the badge and the pages')
  say(`Badge: ${badge}.svg`, `  ${paintBadge(await read(`${badge}.json`))}`, `Status page: ${page}`)
  const outcomes: Outcome[] = (await read(`${page}.json`)).outcomes
  for (const { plugin, dsh, standing } of outcomes) say(`  ${plugin} on dsh ${dsh}: ${STANDING_LABELS[standing]}`)
  say(`Release page: ${url}/releases/${NEW_HOST}`)
  return page
}

/** Returns the address of the status page. Whatever it starts is left on `stack`. */
export async function rehearse(copy: PluginCopy, stack: AsyncDisposableStack): Promise<string> {
  console.log(styleText('bold', 'Release day, rehearsed.'), 'The bot, the Action and the dsh host are real.')
  console.log('GitHub is a stand-in on this machine. So are the chat, and the registry that the bot watches.')
  const stage = await setStage(stack)
  const repository = await subscribe(stage, copy)
  await release(stage, copy.channels)

  const [pull] = repository.pulls
  if (pull) await showDiff(repository, pull)
  else say('The bot opens no pull request: a bump cannot make these declarations cover the release.')
  step(`The Action installs dsh ${NEW_HOST} and smoke-loads the plugin`)
  const results = (await playRuns(stage, repository)).filter(({ dsh }) => dsh === NEW_HOST)
  if (results.length === 0) throw new Error('No run reported a result.')
  if (pull) showPull(pull)
  for (const { number, title } of repository.issues)
    say('', `The bot has also opened issue #${number}: ${oneLine(title)}`)
  await showDigest(stage)

  if (pull && !pull.draft && !pull.merged) {
    step('The author merges')
    repository.merge(pull)
    await playRuns(stage, repository)
    say('The merged tree is the one that passed, so the badge needs no further run.')
  }
  const page = await showPages(stage, repository)
  console.log()
  // A plugin's first run is the pull request's.
  for (const [plugin, [first]] of Map.groupBy(results, ({ plugin }) => plugin)) {
    const error = first?.findings.find(({ severity }) => severity === 'error')
    const why = error && first?.verdict !== 'compatible' ? ` (${oneLine(error.message)})` : ''
    console.log(styleText('bold', `Verdict: ${oneLine(plugin)} is ${first?.verdict} on dsh ${NEW_HOST}`) + why)
  }
  return page
}

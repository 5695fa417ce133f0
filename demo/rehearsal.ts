// The story of a release day, told as it happens.
import { styleText } from 'node:util'
import { hasBrowserHalf } from '../src/check/attempt/install.ts'
import { HOST_PACKAGE } from '../src/registry/versions.ts'
import { renderDiff } from '../src/render/bump.ts'
import { renderResult } from '../src/render/terminal.ts'
import type { Result } from '../src/report/schema.ts'
import { oneLine } from '../src/system/text.ts'
import type { Pull, Repository } from '../test/stand-ins/github/index.ts'
import { playRun } from '../test/stand-ins/runner.ts'
import { until } from '../test/support/bot.ts'
import { NEW_HOST, OLD_HOST } from '../test/support/hosts.ts'
import { paintBadge, quote, say, step } from './narrate.ts'
import type { PluginCopy } from './plugin-copy.ts'
import { type Stage, setStage } from './stage.ts'

const LATE_PACKAGE = `${HOST_PACKAGE}-tools`
/** The real packages come from the real registry, over whatever line the user has. */
const PATIENCE = { seconds: 600 }

/** Plays each run that the bot asks for, until it asks for no more. Only the first few are shown in full. */
async function playRuns({ bot, github, runner }: Stage, repository: Repository, inFull = 1): Promise<Result[]> {
  const all: Result[] = []
  for (let checked: string | undefined; ; ) {
    await bot.idle(PATIENCE)
    const run = repository.runs.find(({ status, event }) => status === 'queued' && event !== 'push')
    if (!run) return all
    if (run.pull && checked && checked !== run.pull.head.sha) {
      step('The bot changes the pull request, and the Action checks it again')
      await showDiff(repository, checked, run.pull.head.sha)
      inFull = all.length + 1
    }
    checked = run.pull?.head.sha ?? checked
    const where = run.pull ? "the pull request's branch" : 'the default branch, which the badge speaks of'
    say(styleText('dim', `On ${where}:`))
    const { results, log } = await playRun(github, run, repository, runner)
    if (results.length === 0) quote(log)
    for (const text of results.map(renderResult)) say(all.length < inFull ? text : text.replace(/\n.*/s, ''))
    all.push(...results)
  }
}

async function read(url: string): Promise<any> {
  return (await fetch(url)).json()
}

async function subscribe(stage: Stage, copies: PluginCopy[]): Promise<Repository[]> {
  const repositories = copies.map(({ name, files }) => stage.github.createRepository(`example/${name}`, files))
  step(`The App is installed on ${repositories.map(({ fullName }) => fullName).join(', ')}`)
  for (const { plugins, repinned } of copies) {
    for (const plugin of plugins) {
      const how = repinned.includes(plugin)
        ? `would need no bump, so this copy is made to pin dsh ${OLD_HOST}`
        : `does not declare dsh ${NEW_HOST}`
      say(`${oneLine(`${plugin.name}@${plugin.version}`)} ${how}.`)
    }
  }
  say(`The newest host is dsh ${OLD_HOST}. The Action installs it, and checks each plugin there.`)
  for (const repository of repositories) await playRuns(stage, repository, 0)
  return repositories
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

async function showDiff(repository: Repository, from: string, to: string): Promise<void> {
  const before = repository.files(from)
  const changes = Object.entries(repository.files(to))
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

async function showPages({ bot: { url } }: Stage, repositories: Repository[]): Promise<string> {
  step('The bot serves the badges and the pages')
  for (const { fullName } of repositories) {
    say(`${paintBadge(await read(`${url}/badge/${fullName}.json`))} ${url}/status/${fullName}`)
  }
  say(`Release page: ${url}/releases/${NEW_HOST}`)
  return `${url}/releases/${NEW_HOST}`
}

/** From the pull request to its merge, or to the issue. Returns each plugin's last result on the pull request. */
async function follow(stage: Stage, repository: Repository): Promise<Result[]> {
  const [pull] = repository.pulls
  if (pull) {
    step(
      `In ${repository.fullName}, the bot opens ${pull.draft ? 'draft ' : ''}pull request #${pull.number}: ${oneLine(pull.title)}`,
    )
    await showDiff(repository, pull.base.sha, pull.head.sha)
  } else step(`${repository.fullName} gets no pull request: a bump cannot make it cover the release`)
  step(`The Action checks it on dsh ${NEW_HOST}`)
  const results = (await playRuns(stage, repository)).filter(({ dsh }) => dsh === NEW_HOST)
  if (results.length === 0) throw new Error('No run reported a result.')
  if (pull) showPull(pull)
  for (const { number, title } of repository.issues.filter(({ state }) => state === 'open'))
    say('', `The bot has opened issue #${number}: ${oneLine(title)}`)
  return [...Map.groupBy(results, ({ plugin }) => plugin).values()].map(
    (own) => own.findLast(({ gate }) => gate.covered) ?? own[0]!,
  )
}

/** Returns the address of the release's page. Whatever it starts is left on `stack`. */
export async function rehearse(copies: PluginCopy[], stack: AsyncDisposableStack): Promise<string> {
  console.log(styleText('bold', 'Release day, rehearsed.'), 'The bot, the Action and both dsh hosts are real.')
  console.log('GitHub is a stand-in on this machine. So are the chat, and the registry that the bot watches.')
  const stage = await setStage(
    stack,
    copies.some(({ plugins }) => plugins.some(({ published }) => hasBrowserHalf(published))),
  )
  const repositories = await subscribe(stage, copies)
  await release(
    stage,
    copies.flatMap(({ channels }) => channels),
  )
  const results: Result[] = []
  for (const repository of repositories) results.push(...(await follow(stage, repository)))
  await showDigest(stage)

  for (const repository of repositories) {
    const pull = repository.pulls.find(({ draft, merged, state }) => state === 'open' && !draft && !merged)
    if (!pull) continue
    step(`The author of ${repository.fullName} merges`)
    repository.merge(pull)
    await playRuns(stage, repository)
    say('The merged tree is the one that passed, so the badge needs no further run.')
  }
  const page = await showPages(stage, repositories)
  console.log()
  for (const { plugin, verdict, findings } of results) {
    const error = verdict !== 'compatible' && findings.find(({ severity }) => severity === 'error')
    console.log(
      styleText('bold', `Verdict: ${oneLine(plugin)} is ${verdict} on dsh ${NEW_HOST}`) +
        (error ? ` (${oneLine(error.message)})` : ''),
    )
  }
  return page
}

import { randomInt } from 'node:crypto'
import { basename, join, relative } from 'node:path'
import { styleText } from 'node:util'
import { undoKilledRun, writeChanges } from '../../bump/edit/write.ts'
import { installedAddress, isActionAddress } from '../../github/action-address.ts'
import { BADGE_BRANCH, botWorkflow, findWorkflow, serverlessWorkflow, WORKFLOW_FILE } from '../../github/workflows.ts'
import { type Checkout, openCheckout } from '../../plugin/checkout.ts'
import { githubRepositoryOf } from '../../registry/repository-field.ts'
import { badgeLine } from '../../render/badge.ts'
import { InputError } from '../../system/errors.ts'
import { git } from '../../system/git.ts'
import { oneLine, plural } from '../../system/text.ts'
import { EXIT } from '../exit-codes.ts'

const NO_ADDRESS =
  'This copy does not know which GitHub repository it came from. Say where the workflow gets the Action: ' +
  '--uses owner/name@commit. Name a repository that you trust, because the workflow gives it a write token.'

interface Options {
  bot?: boolean
  botUrl?: string
  notify?: boolean
  uses?: string
}

export async function run(folder: string, options: Options): Promise<number> {
  const { uses = installedAddress(), botUrl, notify } = options
  if (uses !== undefined && !isActionAddress(uses)) throw new InputError(`--uses ${uses}: must be owner/name@ref.`)
  if (botUrl && !/^https?:$/.test(URL.parse(botUrl)?.protocol ?? '')) {
    throw new InputError(`--bot-url ${botUrl}: must be an https:// address.`)
  }
  const checkout = await openCheckout(folder)
  const { root, plugins, files } = checkout
  console.log(`Found ${plural(plugins.length, 'plugin')}: ${oneLine(plugins.map(({ name }) => name).join(', '))}`)

  await undoKilledRun(root)
  const installed = await findWorkflow(files)
  const path = installed?.path ?? WORKFLOW_FILE
  const [file, before] = [join(root, path), await files.read(path)]
  const isBot = installed ? installed.kind === 'bot' : options.bot || botUrl !== undefined
  // An empty file is what a failed write leaves, and nobody's work.
  if (before?.trim()) {
    console.log(`${relative('.', file)} exists already, and was left as it is. To start afresh, delete it first.`)
    if (!installed) return EXIT.fine
  } else {
    if (!uses) throw new InputError(NO_ADDRESS)
    // A minute of its own spreads the load, and GitHub delays the schedules that are on the hour.
    const settings = { uses, notify, branch: defaultBranch(root), minute: randomInt(1, 60) }
    writeChanges(root, [{ path, before, after: isBot ? botWorkflow(settings) : serverlessWorkflow(settings) }])
    console.log(`Wrote ${relative('.', file)}. It runs the Action from ${uses}; --uses names another.`)
  }
  console.log(advice(githubName(checkout), basename(file), isBot, options))
  return EXIT.fine
}

function defaultBranch(root: string): string {
  const remote = git(root, 'symbolic-ref', '--short', 'refs/remotes/origin/HEAD').replace(/^origin\//, '')
  const usual = git(root, 'branch', '--list', '--format=%(refname:short)', 'main', 'master').split('\n')[0]
  return remote || usual || git(root, 'branch', '--show-current') || 'main'
}

function githubName({ root, plugins }: Checkout): string | undefined {
  const addresses = [git(root, 'remote', 'get-url', 'origin'), ...plugins.map(({ manifest }) => manifest.repository)]
  return addresses.map(githubRepositoryOf).find(Boolean)
}

function advice(known: string | undefined, workflow: string, isBot: boolean, { botUrl, notify }: Options): string {
  const name = known ?? 'OWNER/NAME'
  const page = `https://github.com/${name}`
  const runs = `${page}/actions/workflows/${encodeURIComponent(workflow)}`
  const bot = botUrl?.replace(/\/+$/, '') ?? 'https://YOUR-BOT'
  const badge = isBot
    ? badgeLine(`${bot}/badge/${name}.svg`, `${bot}/status/${name}`)
    : badgeLine(`${page}/raw/${BADGE_BRANCH}/badge.svg`, runs)
  const steps = isBot
    ? ["Install the bot's GitHub App on the repository."]
    : [
        `Turn on "Allow GitHub Actions to create and approve pull requests": ${page}/settings/actions`,
        `It runs every hour. To get the badge now, press "Run workflow": ${runs}`,
      ]
  if (notify) steps.push('Put your chat webhook in the secret DSH_LOCKSTEP_NOTIFY.')
  const numbered = ['Commit the workflow, and push it to the default branch.', ...steps].map(
    (step, index) => `  ${index + 1}. ${step}`,
  )
  const blanks = [!known && 'OWNER/NAME', isBot && !botUrl && 'YOUR-BOT'].filter(Boolean).join(' and ')
  const heading = styleText('bold', `For your README${blanks && ` (fill in ${blanks})`}:`)
  return ['', heading, `  ${badge}`, '', styleText('bold', 'Next:'), ...numbered].join('\n')
}

// The seed fixes the sequence of draws. Which request meets which draw still depends on timing.
import { hash } from 'node:crypto'
import type { Fault, GitHubStandIn, Repository, Request } from '../../test/stand-ins/github/index.ts'
import type { Fleet } from './fleet.ts'

export const TIMEOUT_SECONDS = 2

/** How many of every 200 faults are of each kind. */
const SHARES = {
  killBeforeWrite: 8,
  killAfterWrite: 8,
  serverError: 40,
  writeTimesOut: 16,
  writeAnswerLost: 16,
  primaryRateLimit: 12,
  secondaryRateLimit: 12,
  humanPush: 10,
  webhookLost: 26,
  webhookRepeated: 26,
  webhookReordered: 26,
}
type Kind = keyof typeof SHARES

const ON_ANY_REQUEST: Kind[] = ['serverError', 'primaryRateLimit', 'secondaryRateLimit']
const ON_WRITES: Kind[] = [...ON_ANY_REQUEST, 'writeTimesOut', 'writeAnswerLost']
const KILLS: Kind[] = ['killBeforeWrite', 'killAfterWrite']
const ON_WEBHOOKS: Kind[] = ['webhookLost', 'webhookRepeated', 'webhookReordered']

export interface HumanCommit {
  repository: Repository
  branch: string
  sha: string
}

export function injectFaults(
  github: GitHubStandIn,
  fleet: Fleet,
  repositories: Repository[],
  seed: number,
  total: number,
) {
  const kinds = Object.keys(SHARES) as Kind[]
  const injected = Object.fromEntries(kinds.map((kind) => [kind, 0])) as Record<Kind, number>
  const owed = (kind: Kind) => Math.ceil((SHARES[kind] * total) / 200) - injected[kind]
  const humanCommits: HumanCommit[] = []
  let draws = 0
  let mayKillAt = 0
  const random = () => hash('sha1', `${seed} ${draws++}`, 'buffer').readUInt32BE() / 2 ** 32

  /** With this chance, one of the kinds that are still owed. */
  function draw(chance: number, from: Kind[]) {
    const tickets = from.flatMap((kind): Kind[] => Array(owed(kind)).fill(kind))
    const kind = random() < chance ? tickets[Math.floor(random() * tickets.length)] : undefined
    if (kind) injected[kind]++
    return kind
  }

  /** Lands between the bot's read of its branch and its move of it. */
  function maybePushAsHuman({ route, body }: Request, repository: Repository) {
    const isUpdate = /git\/(trees|commits)$/.test(route) || body?.query?.includes('updateRefs')
    const branch = repository.pulls.find(({ state }) => state === 'open')?.head.ref
    if (!isUpdate || !branch || !draw(0.2, ['humanPush'])) return
    const sha = repository.push({ [`fix-${humanCommits.length}.js`]: '// by hand\n' }, { branch })
    humanCommits.push({ repository, branch, sha })
  }

  github.intercept(async (request): Promise<Fault | undefined> => {
    // A fault counts only if a process is there to suffer it.
    if (!fleet.isAnyAlive()) return undefined
    const repository = repositories.find(({ state }) => state === request.repo)
    const writesTo = request.kind === 'write' ? repository : undefined
    if (writesTo) maybePushAsHuman(request, writesTo)
    const kill = () => fleet.killWriterOf(writesTo!.fullName)
    const kills = fleet.isWhole() && Date.now() > mayKillAt ? KILLS : []
    switch (writesTo ? draw(0.2, [...ON_WRITES, ...kills]) : draw(0.02, ON_ANY_REQUEST)) {
      case 'killBeforeWrite':
        return kill().then(() => ({ status: 502 }))
      case 'killAfterWrite':
        return { loseAnswer: 'reset', after: kill }
      case 'serverError':
        return { status: [500, 502, 503, 504][draws % 4]! }
      case 'writeTimesOut':
        mayKillAt = Date.now() + TIMEOUT_SECONDS * 1000
        return { loseAnswer: 'hang' }
      case 'writeAnswerLost':
        return { loseAnswer: 'reset' }
      case 'primaryRateLimit':
        return { rateLimit: 'primary', seconds: 1 }
      case 'secondaryRateLimit':
        return { rateLimit: 'secondary', seconds: 2 }
      default:
        return undefined
    }
  })

  github.webhooks.schedule = ({ payload }) => {
    // The bot does not listen to these, so a fault on one would prove nothing.
    if (['requested', 'opened', 'edited', 'synchronize'].includes(payload.action)) return [0]
    const delays = { webhookLost: [], webhookRepeated: [0, random() * 1000], webhookReordered: [500 + random() * 1500] }
    return delays[draw(0.2, ON_WEBHOOKS) as keyof typeof delays] ?? [0]
  }

  return {
    injected,
    humanCommits,
    isDone: () => kinds.every((kind) => owed(kind) === 0),
    stop() {
      github.intercept()
      github.webhooks.schedule = () => [0]
    },
  }
}

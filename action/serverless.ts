// The two writing steps of the serverless workflow. Each is one reconcile, and neither runs plugin code.
import { randomUUID } from 'node:crypto'
import { getInput, setOutput, warning } from '@actions/core'
import { context, getOctokit } from '@actions/github'
import * as v from 'valibot'
import { dueDigests } from '../src/github/announcements.ts'
import { isRefusal, repositoryApi } from '../src/github/api/client.ts'
import { PULLS_REFUSED } from '../src/github/issue/problems.ts'
import { type ReconcileInput, reconcile } from '../src/github/reconcile.ts'
import type { RepositoryState } from '../src/github/repository/state.ts'
import type { Run, Runner } from '../src/github/runs/runner.ts'
import { openReports } from '../src/github/runs/sealed-report.ts'
import { hearsOf, type Recipient } from '../src/notify/recipients.ts'
import type { Channels } from '../src/registry/channels.ts'
import { nextChannels } from '../src/registry/channels.ts'
import { loadNpmConfig } from '../src/registry/npm-config.ts'
import { openRegistry, type Registry } from '../src/registry/registry.ts'
import { hostPackument, missingPackages } from '../src/registry/release.ts'
import { exactVersion } from '../src/registry/versions.ts'
import { badgeFiles } from '../src/render/badge.ts'
import type { RepositoryStatus } from '../src/report/status.ts'
import { InputError, messageOf, RegistryError } from '../src/system/errors.ts'
import { openBadgeBranch, type Stored } from './badge-branch.ts'
import { flag, json } from './inputs.ts'
import { log } from './log.ts'
import { readRecipients, send } from './notify.ts'

const jobSchema = v.optional(v.object({ commit: v.string(), request: v.string() }))
const planSchema = v.object({ pull: jobSchema, default: jobSchema })
const REPORT_INPUTS = { pull: 'pull-request-report', default: 'default-branch-report' } as const

/** Opens or updates the pull request, and hands the checks that are due to the next jobs. */
export async function runPlan(): Promise<void> {
  const plan: v.InferOutput<typeof planSchema> = {}
  const runner: Runner = {
    followsPushes: false,
    find: async () => [],
    async start({ of, commit, request }) {
      plan[of] = { commit, request: JSON.stringify({ ...request, inline: true }) }
      return true
    },
  }
  await runReconcile(runner, { retry: flag('retry', false) }, wholeChannels)
  const isIdle = Object.keys(plan).length === 0
  if (isIdle) log('Nothing needs testing.')
  setOutput('plan', isIdle ? '' : plan)
}

/** Takes in those checks. A report's commit comes from the plan, never from the job that ran the plugin. */
export async function runPublish(): Promise<void> {
  const plan = json('plan', planSchema) ?? {}
  const { serverUrl, repo, runId } = context
  const url = `${serverUrl}/${repo.owner}/${repo.repo}/actions/runs/${runId}`
  const runs = (['pull', 'default'] as const).flatMap((of): Run | [] => {
    const commit = plan[of]?.commit
    const results = openReports(getInput(REPORT_INPUTS[of]).split(' '))
    if (!commit) return []
    return { id: randomUUID(), commit, url, startedAt: Date.now(), finished: true, results: async () => results }
  })
  // No check follows this job. Whatever has become due is left for the next run.
  const runner: Runner = { followsPushes: false, find: async () => runs, start: async () => false }
  await runReconcile(runner, {}, async (_, stored) => stored?.channels ?? {})
}

async function runReconcile(
  runner: Runner,
  hints: ReconcileInput['hints'],
  readChannels: typeof wholeChannels,
): Promise<void> {
  const token = getInput('token')
  if (!token) throw new InputError('The modes "plan" and "publish" need the input "token".')
  const recipients = readRecipients()
  const github = getOctokit(token)
  const repository = `${context.repo.owner}/${context.repo.repo}`
  const registry = openRegistry(loadNpmConfig())
  try {
    const branch = await openBadgeBranch(repositoryApi(github, repository))
    const channels = await readChannels(registry, branch.stored)
    const { state, status } = await reconcile({
      github,
      repository,
      channels,
      registry,
      runner,
      log: (write: string) => log(`Going to ${write}.`),
      state: branch.stored?.repository,
      hints: { ...hints, changed: true },
    })
    if (status) await announce(recipients, state, status, channels)
    await branch.save({ format: 1, channels, repository: state }, status ? badgeFiles(status, channels) : {})
    if (state.pull && !state.pull.number) warning(PULLS_REFUSED)
    if (!status || state.contents?.error) warning(state.contents?.error ?? 'The default branch holds no dsh plugin.')
    setOutput('pull-request-url', status?.pullRequest?.url ?? '')
    setOutput('issue-url', state.issue?.open?.url ?? '')
  } catch (error) {
    // An outage is not the author's to fix, so it must not mail them every hour.
    if (error instanceof RegistryError) return warning(`${error.message} The next run will try again.`)
    if (!isRefusal(error, 401, 403)) throw error
    const needed = 'This job needs "contents: write", "pull-requests: write" and "issues: write".'
    throw new InputError(`GitHub refused the token: ${messageOf(error)}. ${needed}`)
  }
}

/** Only a new head of a followed dist-tag is looked into, which keeps a run with nothing new short. */
async function wholeChannels(registry: Registry, stored: Stored | undefined): Promise<Channels> {
  const before = stored?.channels ?? {}
  const followed = stored?.repository.contents?.channels
  const { 'dist-tags': tags } = await hostPackument(registry)
  const heads = Object.entries(tags).flatMap(([tag, host]) => (followed?.includes(tag) === false ? [] : host))
  const whole = new Set(Object.values(before))
  for (const host of new Set(heads.filter((head) => exactVersion(head) === head)).difference(whole)) {
    const missing = await missingPackages(registry, host)
    if (missing.length === 0) whole.add(host)
    else log(`dsh ${host} is not wholly published yet. It lacks ${missing.slice(0, 5).join(', ')}.`)
  }
  return nextChannels(before, tags, (host) => whole.has(host))
}

async function announce(
  recipients: Recipient[],
  state: RepositoryState,
  status: RepositoryStatus,
  channels: Channels,
): Promise<void> {
  // The author chose these addresses, so they hear of a private repository too.
  for (const recipient of recipients.filter((one) => hearsOf(one, { ...status, private: false }))) {
    for (const { digest, release } of dueDigests(state.releases, recipient.id, status, channels, Date.now())) {
      const refusal = await send(recipient, digest)
      if (!refusal?.retryable) release.told.push(recipient.id)
    }
  }
}

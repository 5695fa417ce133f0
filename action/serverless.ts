// The two writing steps of the serverless workflow. Each is one reconcile, and neither runs plugin code.
import { getInput, setOutput, warning } from '@actions/core'
import { context, getOctokit } from '@actions/github'
import * as v from 'valibot'
import { isRefusal, RepositoryApi } from '../src/github/client.ts'
import { openReports } from '../src/github/sealed-report.ts'
import { hearsOf } from '../src/notify/recipients.ts'
import { fileError } from '../src/reconcile/facts.ts'
import { PULLS_REFUSED } from '../src/reconcile/issue.ts'
import type { RepositoryEvents } from '../src/reconcile/read.ts'
import { reconcile } from '../src/reconcile/reconcile.ts'
import type { PlannedRun } from '../src/reconcile/runs.ts'
import { type Channels, updateChannels } from '../src/registry/channels.ts'
import { loadNpmConfig } from '../src/registry/npm-config.ts'
import { openRegistry, type Registry } from '../src/registry/registry.ts'
import { hostPackument } from '../src/registry/release.ts'
import { badgeFiles } from '../src/render/badge.ts'
import type { Digest } from '../src/report/digest.ts'
import { InputError, messageOf, RegistryError } from '../src/system/errors.ts'
import { openBadgeBranch, type StateFile } from './badge-branch.ts'
import { flag, json } from './inputs.ts'
import { log } from './log.ts'
import { readRecipients, send } from './notify.ts'

const jobSchema = v.optional(v.object({ commit: v.string(), request: v.string() }))
const planSchema = v.object({ pull: jobSchema, default: jobSchema })
const REPORT_INPUTS = { pull: 'pull-request-report', default: 'default-branch-report' } as const

/** Opens or updates the pull request, and hands the checks that are due to the next jobs. */
export async function runPlan(): Promise<void> {
  const plan: v.InferOutput<typeof planSchema> = {}
  await runReconcile({ retry: flag('retry', false) }, readChannels, ({ of, commit, request }) => {
    plan[of] = { commit, request: JSON.stringify({ ...request, inline: true }) }
    return true
  })
  const isIdle = Object.keys(plan).length === 0
  if (isIdle) log('Nothing needs testing.')
  setOutput('plan', isIdle ? '' : plan)
}

/** Records those checks. A report's commit comes from the plan, never from the job that ran the plugin. */
export async function runPublish(): Promise<void> {
  const plan = json('plan', planSchema) ?? {}
  const { serverUrl, repo, runId } = context
  const url = `${serverUrl}/${repo.owner}/${repo.repo}/actions/runs/${runId}`
  const reported = (['pull', 'default'] as const).flatMap((of) => {
    const commit = plan[of]?.commit
    const results = openReports(getInput(REPORT_INPUTS[of]).split(' '))
    return commit ? { commit, url, startedAt: Date.now(), isFinished: true, results } : []
  })
  // No check follows this job, so whatever has become due is left for the next run.
  await runReconcile(
    { reported },
    async (_, { channels }) => channels,
    () => false,
  )
}

async function runReconcile(
  events: RepositoryEvents,
  channelsOf: typeof readChannels,
  startRun: (run: PlannedRun) => boolean,
): Promise<void> {
  const token = getInput('token')
  if (!token) throw new InputError('The modes "plan" and "publish" need the input "token".')
  const repository = `${context.repo.owner}/${context.repo.repo}`
  const api = new RepositoryApi(getOctokit(token), repository)
  const recipients = readRecipients()
    // The author chose these addresses, so they hear of a private repository too.
    .filter((recipient) => hearsOf(recipient, { repository, private: false }))
    .map((one) => ({ id: one.id, send: async (digest: Digest) => !(await send(one, digest))?.retryable }))
  const registry = openRegistry(loadNpmConfig())
  try {
    const branch = await openBadgeBranch(api)
    const channels = await channelsOf(registry, branch.stored)
    const { state, status } = await reconcile({
      api,
      channels,
      registry,
      state: branch.stored.repository,
      events: { ...events, changed: true },
      serverless: { startRun, recipients },
      now: Date.now(),
      mayWrite(write) {
        log(`Going to ${write}.`)
        return true
      },
    })
    await branch.save({ channels, repository: state }, status ? badgeFiles(status, channels) : {})
    if (state.pull && !state.pull.number) warning(PULLS_REFUSED)
    if (!status || fileError(state)) warning(fileError(state) ?? 'The default branch holds no dsh plugin.')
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

async function readChannels(registry: Registry, stored: StateFile): Promise<Channels> {
  const { 'dist-tags': tags } = await hostPackument(registry)
  const followed = stored.repository.contents?.channels
  const { channels, waiting, error } = await updateChannels(registry, { ...stored, waiting: {} }, tags, followed)
  if (error) throw error
  for (const [host, missing] of Object.entries(waiting)) {
    log(`dsh ${host} is not wholly published yet. It lacks ${missing.slice(0, 5).join(', ')}.`)
  }
  return channels
}

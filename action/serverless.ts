// The two writing steps of the serverless workflow. Each is one reconcile, and neither runs plugin code.

import { setTimeout as sleep } from 'node:timers/promises'
import { getInput, setOutput, warning } from '@actions/core'
import { context, getOctokit } from '@actions/github'
import * as v from 'valibot'
import { isRefusal, isTemporary, RepositoryApi } from '../src/github/client.ts'
import { openReports } from '../src/github/sealed-report.ts'
import { hearsOf } from '../src/notify/recipients.ts'
import { fileError } from '../src/reconcile/facts.ts'
import { PULL_REFUSALS } from '../src/reconcile/issue.ts'
import type { ReconcileOutput, RepositoryEvents } from '../src/reconcile/read.ts'
import { reconcile } from '../src/reconcile/reconcile.ts'
import type { PlannedRun } from '../src/reconcile/runs.ts'
import { type Channels, updateChannels } from '../src/registry/channels.ts'
import { loadNpmConfig } from '../src/registry/npm-config.ts'
import { openRegistry, type Registry } from '../src/registry/registry.ts'
import { hostPackument } from '../src/registry/release.ts'
import { badgeFiles } from '../src/render/badge.ts'
import type { Digest } from '../src/report/digest.ts'
import { InputError, messageOf, RegistryError } from '../src/system/errors.ts'
import { clip, oneLine } from '../src/system/text.ts'
import { valueAt } from '../src/system/values.ts'
import { openBadgeBranch, type StateFile } from './badge-branch.ts'
import { flag, json } from './inputs.ts'
import { log } from './log.ts'
import { readRecipients, send } from './notify.ts'

const RETRY_SECONDS = [0.5, 2, 8]
const MAX_WAIT_SECONDS = 120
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
  const recipients = readRecipients()
    // The author chose these addresses, so they hear of a private repository too.
    .filter((recipient) => hearsOf(recipient, { repository, private: false }))
    .map((one) => ({ id: one.id, send: async (digest: Digest) => !(await send(one, digest))?.retryable }))
  const registry = openRegistry(loadNpmConfig())

  async function attempt(): Promise<ReconcileOutput> {
    const api = new RepositoryApi(getOctokit(token), repository)
    const branch = await openBadgeBranch(api)
    const channels = await channelsOf(registry, branch.stored)
    const save = ({ state, status }: ReconcileOutput): Promise<void> =>
      branch.save({ channels, repository: state }, status ? badgeFiles(status, channels) : {})
    const output = await reconcile({
      api,
      channels,
      registry,
      state: branch.stored.repository,
      events: { ...events, changed: true },
      serverless: { startRun, recipients },
      now: Date.now(),
      save,
      mayWrite(write) {
        log(`Going to ${write}.`)
        return true
      },
    })
    await save(output)
    return output
  }

  try {
    const { state, status } = await withRetries(attempt)
    if (state.pull?.refusal) warning(PULL_REFUSALS[state.pull.refusal])
    if (state.refusedMove?.hosts.length) warning(`GitHub refuses the push to ${state.refusedMove.branch}.`)
    if (!status || fileError(state)) warning(fileError(state) ?? 'The default branch holds no dsh plugin.')
    setOutput('pull-request-url', status?.pullRequest?.url ?? '')
    setOutput('issue-url', state.issue?.open?.url ?? '')
  } catch (error) {
    // An outage is not the author's to fix, so it must not mail them every hour.
    if (error instanceof RegistryError) return warning(`${error.message} The next run will try again.`)
    if (isTemporary(error))
      return warning(`GitHub failed: ${clip(oneLine(messageOf(error)), 300)}. The next run will try again.`)
    if (!isRefusal(error, 401, 403)) throw error
    const needed = 'This job needs "contents: write", "pull-requests: write" and "issues: write".'
    throw new InputError(`GitHub refused the token: ${messageOf(error)}. ${needed}`)
  }
}

/** A write that failed may have been made all the same. So we repeat the reconcile, which reads first, and no request. */
async function withRetries(attempt: () => Promise<ReconcileOutput>): Promise<ReconcileOutput> {
  for (const backoff of RETRY_SECONDS) {
    try {
      return await attempt()
    } catch (error) {
      const seconds = Number(valueAt(error, 'response', 'headers', 'retry-after')) || backoff
      if (!isTemporary(error) || seconds > MAX_WAIT_SECONDS) throw error
      log(`GitHub failed. Trying again in ${seconds} s.`)
      await sleep(seconds * 1000)
    }
  }
  return attempt()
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

// Which runs to start now, and when to look again. Nothing here reads or writes.
import { evaluateGate } from '../../plugin/gate.ts'
import { pullRequest } from '../pull/text.ts'
import { pullWants, type Situation, wants } from '../repository/situation.ts'
import { RUN_POLL } from './intake.ts'
import { HOUR, MINUTE, PATIENCE, type Want, works } from './ledger.ts'
import { folderChecks, npmChecks } from './request.ts'
import type { Order } from './runner.ts'

const PUBLISH_POLL = 15 * MINUTE
/** In case the webhook for a closed or merged pull request was lost. */
const PULL_POLL = 6 * HOUR

export function dueOrders(situation: Situation, isRetry: boolean): { order: Order; wants: Want[] }[] {
  const { contents, home, pull, ledger, now } = situation
  if (contents.error) return []
  const isDue = (want: Want): boolean => (isRetry ? !ledger.isPending(want) : (ledger.dueAt(want) ?? Infinity) <= now)
  // The pull request's run goes first. That keeps release day to four writes for each repository.
  const busyHosts = new Set(pullWants(pull).flatMap((want) => (ledger.isPending(want) && !isRetry ? [want.host] : [])))
  const due = wants(situation).filter((want) => isDue(want) && (want.copy === 'pull' || !busyHosts.has(want.host)))
  const { pull: onPull = [], default: onDefault = [], npm = [] } = Object.groupBy(due, ({ copy }) => copy)
  const versions = new Map(npm.map(({ path, subject }) => [path, subject]))
  const checks = [...folderChecks(onDefault, contents.plugins), ...npmChecks(npm, (path) => versions.get(path) ?? '')]
  const orders: { order: Order; wants: Want[] }[] = []
  if (pull && onPull.length > 0) {
    const request = pullRequest(situation, onPull)
    orders.push({ order: { of: 'pull', branch: pull.branch, commit: pull.commit, request }, wants: onPull })
  }
  if (checks.length > 0) {
    const order: Order = { of: 'default', branch: home.branch, commit: home.commit, request: { format: 1, checks } }
    orders.push({ order, wants: [...onDefault, ...npm] })
  }
  return orders
}

/** Publishing sends no webhook, so watch the registry while users are waiting for a fix that is merged. */
function awaitsPublishing({ contents, heads, ledger }: Situation): boolean {
  return contents.plugins.some(({ path, declarations, npm }) =>
    heads.some((host) => {
      if (!npm || !evaluateGate(declarations, host).covered) return false
      const [onNpm, onDefault] = (['npm', 'default'] as const).map((copy) => ledger.trial(copy, { path, host }).verdict)
      const isMended = onNpm?.result.verdict === 'broken' && works(onDefault?.result)
      return isMended || !evaluateGate(npm.declarations, host).covered
    }),
  )
}

export function nextWake(situation: Situation, soon: boolean, deadlines: number[]): Date | undefined {
  const { ledger, pull, now } = situation
  const times = [
    ...ledger.trials.map(({ asked }) => asked && (now - asked.at < RUN_POLL ? asked.at : now) + RUN_POLL),
    ...ledger.trials.map(({ doubt }) => doubt && doubt.since + PATIENCE),
    ...wants(situation).map((want) => ledger.dueAt(want)),
    ...deadlines,
    soon && now + 5 * MINUTE,
    pull && now + PULL_POLL,
    awaitsPublishing(situation) && now + PUBLISH_POLL,
  ].filter((time): time is number => typeof time === 'number' && time > now)
  return times.length > 0 ? new Date(times.reduce((a, b) => Math.min(a, b))) : undefined
}

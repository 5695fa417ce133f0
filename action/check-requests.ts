// What this step should check: what reconcile asked for, or else what the inputs say.

import { readFileSync } from 'node:fs'
import { getInput } from '@actions/core'
import type { CheckRequest } from '../src/check/check.ts'
import { markerIn } from '../src/github/markers.ts'
import { hostsFor, isBumpBranch, type RunRequest, requestSchema } from '../src/github/request.ts'
import { checkoutFiles, openCheckout } from '../src/plugin/checkout.ts'
import { gateResult } from '../src/plugin/gate.ts'
import { DECLARED } from '../src/plugin/hosts.ts'
import { readSettings } from '../src/plugin/settings.ts'
import { folderSubject, loadSubjects, pathOf, registrySubject, type Subject } from '../src/plugin/subjects.ts'
import type { Registry } from '../src/registry/registry.ts'
import { hostPackument } from '../src/registry/release.ts'
import { exactVersion } from '../src/registry/versions.ts'
import type { FindingCode } from '../src/report/catalog.ts'
import { finding } from '../src/report/findings.ts'
import type { Result } from '../src/report/schema.ts'
import { InputError, RegistryError } from '../src/system/errors.ts'
import { valueAt } from '../src/system/values.ts'
import { json, list } from './inputs.ts'

/** The request in the input, or in the marker of our own pull request. */
export function givenRequest(): RunRequest | undefined {
  const { GITHUB_EVENT_NAME: event, GITHUB_EVENT_PATH: file } = process.env
  const given = json('request', requestSchema)
  if (given || event !== 'pull_request' || !file) return given
  const pull = valueAt(JSON.parse(readFileSync(file, 'utf8')), 'pull_request')
  const isOwn = valueAt(pull, 'head', 'repo', 'id') === valueAt(pull, 'base', 'repo', 'id')
  const isOurs = isOwn && isBumpBranch(String(valueAt(pull, 'head', 'ref')))
  return isOurs ? markerIn(requestSchema, String(valueAt(pull, 'body'))) : undefined
}

interface Work {
  requests: CheckRequest[]
  /** The pairs of which this repository's registry still lacks one half. Mirrors lag by hours. */
  waiting: Result[]
}

export function untested({ subject, hosts }: CheckRequest, code: FindingCode, message: string): Result[] {
  return hosts.filter(exactVersion).map((host) => ({
    ...gateResult(subject, host, pathOf(subject)),
    verdict: 'inconclusive',
    stages: [],
    findings: [finding('install', code, message)],
  }))
}

export async function checkRequests(request: RunRequest | undefined, registry: Registry): Promise<Work> {
  const typed = getInput('plugin') || '.'
  if (request?.checks.length) return requested(typed, request, registry)
  const subjects = await loadSubjects(typed, registry)
  const source = subjects[0]?.source
  const settings = source?.kind === 'folder' ? await readSettings(checkoutFiles(source.root)) : undefined
  const hosts = list('dsh').length > 0 ? list('dsh') : [DECLARED, ...(settings?.hosts ?? [])]
  return { requests: subjects.map((subject) => ({ subject, hosts })), waiting: [] }
}

async function requested(folder: string, request: RunRequest, registry: Registry): Promise<Work> {
  const [{ root, plugins }, listing] = await Promise.all([
    openCheckout(folder),
    hostPackument(registry).catch(() => undefined),
  ])
  const waiting: Result[] = []
  function onListedHosts(subject: Subject, all: string[]): CheckRequest[] {
    const { hosts = [], lagging = [] } = Object.groupBy(all, (host) =>
      listing && exactVersion(host) && !Object.hasOwn(listing.versions, host) ? 'lagging' : 'hosts',
    )
    for (const host of lagging)
      waiting.push(
        ...untested(
          { subject, hosts: [host] },
          'host-half-published',
          `This repository's registry does not list dsh ${host} yet.`,
        ),
      )
    return hosts.length > 0 ? [{ subject, hosts }] : []
  }
  /** npm's copy needs the plugin's configuration too. Calls are for this version's tools, which another may lack. */
  async function npmCopy(own: Subject, version: string, hosts: string[]): Promise<CheckRequest[]> {
    const settings = {
      ...own.settings,
      build: undefined,
      calls: version === own.version ? own.settings.calls : undefined,
    }
    try {
      const subject = await registrySubject(`${own.name}@${version}`, registry)
      return onListedHosts({ ...subject, settings, settingsFolder: own.settingsFolder }, hosts)
    } catch (error) {
      if (!(error instanceof InputError || error instanceof RegistryError)) throw error
      const subject: Subject = { ...own, version, source: { kind: 'tarball', file: '' } }
      waiting.push(
        ...untested(
          { subject, hosts },
          'registry-error',
          `This repository's registry does not have ${own.name}@${version} yet.`,
        ),
      )
      return []
    }
  }
  const requests = plugins.map(async (plugin) => {
    const subject = folderSubject(root, plugin)
    const hosts = hostsFor(request, plugin.path)
    const published = request.checks.flatMap(({ hosts, npm = [] }) =>
      npm.filter(([path]) => path === plugin.path).map(([, version]) => npmCopy(subject, version, hosts)),
    )
    const own = onListedHosts(subject, hosts.length > 0 && request.bump ? [...hosts, DECLARED] : hosts)
    return [...own, ...(await Promise.all(published)).flat()]
  })
  return { requests: (await Promise.all(requests)).flat(), waiting }
}

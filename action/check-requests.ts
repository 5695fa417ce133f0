// What this step should smoke-load: what reconcile asked for, or else what the inputs say.
import { readFileSync } from 'node:fs'
import { getInput } from '@actions/core'
import type { CheckRequest } from '../src/check/check.ts'
import { markerIn } from '../src/github/markers.ts'
import { hostsFor, isBumpBranch, type RunRequest, requestSchema } from '../src/github/request.ts'
import { checkoutFiles, openCheckout } from '../src/plugin/checkout.ts'
import { DECLARED } from '../src/plugin/hosts.ts'
import { readSettings } from '../src/plugin/settings.ts'
import { folderSubject, loadSubjects, registrySubject, type Subject } from '../src/plugin/subjects.ts'
import type { Registry } from '../src/registry/registry.ts'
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

export async function checkRequests(request: RunRequest | undefined, registry: Registry): Promise<CheckRequest[]> {
  const typed = getInput('plugin') || '.'
  if (request?.checks.length) return requested(typed, request, registry)
  const subjects = await loadSubjects(typed, registry)
  const source = subjects[0]?.source
  const settings = source?.kind === 'folder' ? await readSettings(checkoutFiles(source.root)) : undefined
  const hosts = list('dsh').length > 0 ? list('dsh') : [DECLARED, ...(settings?.hosts ?? [])]
  return subjects.map((subject) => ({ subject, hosts }))
}

async function requested(folder: string, request: RunRequest, registry: Registry): Promise<CheckRequest[]> {
  const { root, plugins } = await openCheckout(folder)
  const requests = plugins.map(async (plugin) => {
    const subject = folderSubject(root, plugin)
    const hosts = hostsFor(request, plugin.path)
    const published = request.checks.flatMap(({ hosts, npm = [] }) =>
      npm
        .filter(([path]) => path === plugin.path)
        .map(async ([, version]) => ({ subject: await npmSubject(subject, version, registry), hosts })),
    )
    const own = hosts.length > 0 ? [{ subject, hosts: request.bump ? [...hosts, DECLARED] : hosts }] : []
    return [...own, ...(await Promise.all(published))]
  })
  return (await Promise.all(requests)).flat()
}

/** npm's copy needs the plugin's configuration too. Calls are for this version's tools, which another may lack. */
async function npmSubject(own: Subject, version: string, registry: Registry): Promise<Subject> {
  const settings = {
    ...own.settings,
    build: undefined,
    calls: version === own.version ? own.settings.calls : undefined,
  }
  return {
    ...(await registrySubject(`${own.name}@${version}`, registry)),
    settings,
    settingsFolder: own.settingsFolder,
  }
}

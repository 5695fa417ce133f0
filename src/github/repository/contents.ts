// What we keep of the default branch and of npm's copies, so that an unchanged repository needs no read.

import type { Files } from '../../plugin/files.ts'
import { loadRepository, type Plugin } from '../../plugin/repository.ts'
import { DEFAULT_SETTINGS, SETTINGS_FILE } from '../../plugin/settings.ts'
import type { Manifest } from '../../registry/manifest.ts'
import type { Registry } from '../../registry/registry.ts'
import { githubRepositoryOf } from '../../registry/repository-field.ts'
import { InputError } from '../../system/errors.ts'
import { isRecord, valueAt } from '../../system/values.ts'
import { parseYaml } from '../../system/yaml.ts'
import type { Contents, KnownPlugin, Workflow } from './state.ts'

export async function readContents(open: Promise<Files>, tree: string, before?: Contents): Promise<Contents> {
  const [found, loaded] = await Promise.allSettled([open.then(findWorkflow), open.then(loadRepository)])
  for (const outcome of [found, loaded]) {
    if (outcome.status === 'rejected' && !(outcome.reason instanceof InputError)) throw outcome.reason
  }
  const workflow = found.status === 'fulfilled' ? found.value : before?.workflow
  if (loaded.status === 'fulfilled') {
    const { channels, hosts, automerge } = loaded.value.settings
    const copies = new Map(before?.plugins.map(({ name, npm }) => [name, npm]))
    const plugins = loaded.value.plugins.map((plugin) => ({ ...knownPlugin(plugin), npm: copies.get(plugin.name) }))
    return { tree, workflow, plugins, channels, hosts, automerge }
  }
  const { message } = loaded.reason as InputError
  const { plugins = [], channels = [...DEFAULT_SETTINGS.channels], hosts = [] } = before ?? {}
  // A malformed package.json in a repository that has nothing to do with dsh is none of our business.
  const isOurs = workflow || plugins.length > 0 || message.startsWith(SETTINGS_FILE)
  return { tree, workflow, plugins, channels, hosts, automerge: false, error: isOurs ? message : undefined }
}

function knownPlugin({ name, path, version, published }: Plugin): KnownPlugin {
  return { name, path, version, private: published.private === true, declarations: declarationsOf(published) }
}

function declarationsOf(manifest: Manifest): Manifest {
  const { engines, peerDependencies } = manifest
  return { engines, peerDependencies, dsh: { engines: valueAt(manifest, 'dsh', 'engines') } }
}

/** Our workflow is known by what it does, since authors rename files and forks rename the Action. */
export async function findWorkflow(files: Files): Promise<Workflow | undefined> {
  const paths = (await files.list('.github/workflows')).filter((path) =>
    /^\.github\/workflows\/[^/]+\.ya?ml$/.test(path),
  )
  const found = await Promise.all(paths.map(async (path) => ourWorkflow(path, await files.read(path))))
  const ours = found.filter((workflow) => workflow !== undefined)
  return ours.find(({ kind }) => kind === 'serverless') ?? ours[0]
}

function ourWorkflow(path: string, text = ''): Workflow | undefined {
  if (!`${path}${text}`.includes('dsh-lockstep')) return undefined
  let workflow: unknown
  try {
    workflow = parseYaml(text, path).value
  } catch {
    return undefined
  }
  const jobs = valueAt(workflow, 'jobs')
  const steps = isRecord(jobs) ? Object.values(jobs).flatMap((job) => valueAt(job, 'steps')) : []
  const modes = steps.map((step) => valueAt(step, 'with', 'mode'))
  if (modes.includes('plan') && modes.includes('publish')) return { path, kind: 'serverless', notifies: false }
  const takes = (input: string): boolean => valueAt(workflow, 'on', 'workflow_dispatch', 'inputs', input) !== undefined
  return takes('request') ? { path, kind: 'bot', notifies: takes('digest') } : undefined
}

/** The version that `npm install` gives, when the package says that it comes from this repository. */
export async function npmCopy(
  plugin: KnownPlugin,
  repository: string,
  registry: Registry,
): Promise<KnownPlugin['npm']> {
  const packument = plugin.private ? undefined : await registry.packument(plugin.name)
  const manifest = packument?.versions[packument['dist-tags'].latest ?? '']
  if (!manifest) return undefined
  // After a rename, the copy that we already knew still names the old address.
  const isFromHere = githubRepositoryOf(manifest.repository)?.toLowerCase() === repository.toLowerCase()
  if (!isFromHere && manifest.version !== plugin.npm?.version) return undefined
  return { version: manifest.version, declarations: declarationsOf(manifest) }
}

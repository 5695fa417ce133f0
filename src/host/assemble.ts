// Builds a host's node_modules. Packages are unpacked while the rest are still being resolved.
import { mkdirSync, renameSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { resolveGraph } from '../registry/graph.ts'
import type { PublishedManifest, Registry } from '../registry/registry.ts'
import { RegistryError } from '../system/errors.ts'
import { fitsPlatform } from '../system/platform.ts'
import { type Host, HostUnavailable } from './host.ts'
import { layOut } from './layout.ts'
import { linkPackage } from './link.ts'
import { type HostLock, lockEntry } from './lock.ts'
import type { PackageJob, PackageOutcome } from './package-worker.ts'

/** Users who install today get today's third-party packages, so our choices must not grow old. */
const CHOICES_LAST_MS = 7 * 24 * 3600_000

/** Fills `folder`, reusing the choices and the files of `previous`, an installed host of another version. */
export async function assemble(
  registry: Registry,
  version: string,
  folder: string,
  previous?: Host,
): Promise<HostLock> {
  const fresh = previous && Date.now() - previous.lock.chosenAt < CHOICES_LAST_MS ? previous.lock : undefined
  const choices = new Map(Object.entries(fresh?.choices ?? {}))
  const twins = new Map(
    Object.entries(previous?.lock.packages ?? {}).map(([path, { integrity }]) => [
      integrity,
      join(previous?.folder ?? '', path),
    ]),
  )
  await using worker = startWorker(registry)
  const outcomes = new Map<PublishedManifest, Promise<PackageOutcome>>()
  const graph = await resolveGraph(registry, version, {
    follows: () => true,
    fits: fitsPlatform,
    choices,
    onPackage(manifest) {
      const entry = lockEntry(manifest)
      const twin = hasBundled(manifest) ? undefined : twins.get(entry.integrity)
      const into = join(folder, '..', String(outcomes.size))
      outcomes.set(manifest, worker.obtain({ ...entry, tarball: manifest.dist.tarball, into, twin }))
    },
  })
  if (!graph.root || graph.missing.length > 0) throw HostUnavailable.halfPublished(version, graph.missing)

  const layout = layOut(graph.root, graph)
  const placed = new Map<PublishedManifest, string>()
  for (const [path, manifest] of layout) {
    const { into, isMissing, error, isRegistryError } = (await outcomes.get(manifest)) as PackageOutcome
    if (isMissing) throw HostUnavailable.halfPublished(version, [`the tarball of ${manifest.name}@${manifest.version}`])
    if (error) throw isRegistryError ? new RegistryError(error) : new Error(error)
    const [target, first] = [join(folder, path), placed.get(manifest)]
    mkdirSync(dirname(target), { recursive: true })
    if (first) linkPackage(first, target)
    else renameSync(into, target)
    placed.set(manifest, target)
  }
  return {
    chosenAt: fresh?.chosenAt ?? Date.now(),
    choices: Object.fromEntries([...choices].map(([wanted, chosen]) => [wanted, chosen && essentials(chosen)])),
    packages: Object.fromEntries([...layout].map(([path, manifest]) => [path, lockEntry(manifest)])),
  }
}

function startWorker({ config }: Registry): AsyncDisposable & { obtain(job: PackageJob): Promise<PackageOutcome> } {
  const worker = new Worker(new URL('package-worker.js', import.meta.url), { workerData: config })
  const waiting = new Map<string, (outcome: PackageOutcome) => void>()
  const crashed = new Promise<PackageOutcome>((resolve) => {
    worker.on('error', (error) => resolve({ into: '', error: error.message }))
  })
  worker.on('message', (outcome: PackageOutcome) => waiting.get(outcome.into)?.(outcome))
  return {
    obtain(job) {
      worker.postMessage(job)
      return Promise.race([crashed, new Promise<PackageOutcome>((resolve) => waiting.set(job.into, resolve))])
    },
    [Symbol.asyncDispose]: async () => void (await worker.terminate()),
  }
}

function hasBundled(manifest: PublishedManifest): boolean {
  return [manifest.bundleDependencies, manifest.bundledDependencies].flat().some(Boolean)
}

function essentials(manifest: PublishedManifest): PublishedManifest {
  const kept = Object.entries(manifest).filter(([key]) => /^(name|version|dist|(?!dev)\w*dependencies\w*)$/i.test(key))
  return Object.fromEntries(kept) as PublishedManifest
}

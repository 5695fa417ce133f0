// Runs npm's own resolver, Arborist, in a thread that stays warm. Starting npm costs several times more than resolving.
import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { TimedOut, within } from '../../system/deadline.ts'
import { messageOf } from '../../system/errors.ts'
import { MAX_RUN_MS, type RunResult, type SandboxSetup } from './sandbox.ts'

const MAX_IDLE_MS = 30_000
/** Enough for the largest lockfile that we take. With more room, V8 lets garbage pile up. */
const MAX_HEAP_MB = { maxOldGenerationSizeMb: 384, maxYoungGenerationSizeMb: 12 }
const idle = new Map<Worker, NodeJS.Timeout>()

/** As `npm install --package-lock-only --ignore-scripts`. `switches` are Arborist's names for npm's options. */
export async function runArborist({ tool, cwd, home, url }: SandboxSetup, switches: object): Promise<RunResult> {
  const [worker = startWorker(tool.args[0] as string)] = idle.keys()
  clearTimeout(idle.get(worker))
  idle.delete(worker)
  const network = { registry: url, proxy: url, httpsProxy: url, fetchRetries: 0, retry: { retries: 0 }, cache: home }
  const safety = { packageLockOnly: true, ignoreScripts: true, allowGit: 'none', audit: false }
  worker.postMessage({ ...switches, ...network, ...safety, path: cwd })
  try {
    const [output] = await within(MAX_RUN_MS, once(worker, 'message'))
    const stop = (): void => void (idle.delete(worker) && worker.terminate())
    idle.set(worker, setTimeout(stop, MAX_IDLE_MS).unref())
    worker.unref()
    return { code: output ? 1 : 0, output, timedOut: false }
  } catch (error) {
    await worker.terminate()
    return { code: 1, output: messageOf(error), timedOut: error instanceof TimedOut }
  }
}

function startWorker(npmCli: string): Worker {
  const options = { eval: true, workerData: npmCli, env: { PATH: '' }, execArgv: [], resourceLimits: MAX_HEAP_MB }
  const worker = new Worker(`(${serve})()`, options)
  // A request that outlives its job may fail when the proxy closes.
  return worker.on('error', () => idle.delete(worker))
}

interface TreeNode {
  location: string
  parent?: TreeNode
  fsParent?: TreeNode
  edgesOut: Map<string, { to?: TreeNode; reload(hard: boolean): void }>
  resolve(name: string): TreeNode | undefined
}

/** The thread's code. It is passed as text, so it may use nothing from this file. */
function serve(): void {
  const { parentPort, workerData } = process.getBuiltinModule('node:worker_threads')
  const load = process.getBuiltinModule('node:module').createRequire(workerData)
  const Arborist = load('@npmcli/arborist')

  // For each package that it loads, Arborist visits the whole tree to find those that depend on it, so its time grows
  // with the square of the lockfile. This does the same to the same packages, and finds them in an index.
  const dependents = new Map<string, Set<TreeNode>>()
  const { prototype } = Arborist.Node
  const { addEdgeOut } = prototype
  prototype.addEdgeOut = function (this: TreeNode, edge: { name: string }) {
    const name = edge.name.toLowerCase()
    dependents.set(name, (dependents.get(name) ?? new Set<TreeNode>()).add(this))
    addEdgeOut.call(this, edge)
  }
  const reload = Object.getOwnPropertySymbols(prototype).find(({ description }) => description === '_reloadNamedEdges')
  prototype[reload as symbol] = function (this: TreeNode, name: string) {
    for (const node of dependents.get(name.toLowerCase()) ?? []) {
      let above: TreeNode | undefined = node
      while (above && above !== this) above = above.parent ?? above.fsParent
      const edge = above && node.edgesOut.get(name)
      const wasHere = edge?.to?.location === `${this.location}/node_modules/${name}`
      if (edge && (wasHere || node.resolve(name) !== edge.to)) edge.reload(true)
    }
  }

  parentPort?.on('message', async (options) => {
    let output = ''
    try {
      await new Arborist(options).reify(options)
    } catch (error) {
      const { code, message, edge } = Object(error)
      output = `${code ?? 'error'}: ${message}${edge ? `: ${edge.from?.name} needs ${edge.name}@${edge.spec}` : ''}`
    }
    dependents.clear()
    parentPort.postMessage(output)
  })
}

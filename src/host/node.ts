import { execFileSync } from 'node:child_process'
import { realpathSync } from 'node:fs'
import satisfies from 'semver/functions/satisfies.js'
import which from 'which'
import { nodeRange } from './eras.ts'
import { HostUnavailable } from './host.ts'

export interface NodeRuntime {
  path: string
  version: string
}

const OWN: NodeRuntime = { path: process.execPath, version: process.versions.node }
let onPath: NodeRuntime | undefined

/** The Node on the PATH when it fits, since GitHub's runner gives an Action an older one than new hosts need. */
export function nodeFor(host: string): NodeRuntime {
  const range = nodeRange(host)
  const fitting = [pathNode(), OWN].find(({ version }) => satisfies(version, range))
  if (fitting) return fitting
  throw new HostUnavailable('node-too-old', `dsh ${host} needs Node ${range}, and this is Node ${pathNode().version}.`)
}

export function pathNode(): NodeRuntime {
  try {
    if (onPath) return onPath
    const found = which.sync('node')
    // A version manager's shim needs the real home, so ask it for the program behind it.
    const ask = 'JSON.stringify({ path: process.execPath, version: process.versions.node })'
    onPath = realpathSync(found) === OWN.path ? OWN : JSON.parse(execFileSync(found, ['-p', ask], { encoding: 'utf8' }))
  } catch {
    onPath = OWN
  }
  return onPath ?? OWN
}

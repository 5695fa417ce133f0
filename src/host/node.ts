// Which Node a host runs on.

import { execFileSync } from 'node:child_process'
import { realpathSync } from 'node:fs'
import gte from 'semver/functions/gte.js'
import satisfies from 'semver/functions/satisfies.js'
import which from 'which'
import { Unavailable } from '../system/errors.ts'

/** The Node versions that a host runs on. Its package has no `engines` field to say so. */
export function nodeRange(host: string): string {
  if (gte(host, '0.2.3-alpha.2')) return '^24.22.3 || >=26.13.1'
  return gte(host, '0.2.2-alpha.2') ? '>=24.9' : '^22.19.0 || >=24.0.0'
}

export class NodeTooOld extends Unavailable {}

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
  throw new NodeTooOld(`dsh ${host} needs Node ${range}, and this is Node ${pathNode().version}.`)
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

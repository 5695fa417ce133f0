// Ends everything that a child started, also what left its process group.
import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync, readlinkSync } from 'node:fs'

export interface ProcessTree {
  pid: number
  hasExited: boolean
  /** A `NAME=value` in the root's environment, which its descendants inherit. */
  mark: string
  /** A throwaway folder: whatever works in it belongs to this tree. */
  folder?: string
}

interface Running {
  pid: number
  parent: number
  isMarked: boolean
}

/** Synchronous, so that it can run while this process exits. */
export function killTree(tree: ProcessTree): void {
  if (process.platform === 'win32') {
    // Windows finds a tree only from a living root, and soon gives a dead one's pid to another process.
    if (!tree.hasExited) spawnSync('taskkill', ['/pid', String(tree.pid), '/t', '/f'], { windowsHide: true })
    return
  }
  // Stopped, the group cannot fork while we look for its descendants.
  const hasGroup = signal(-tree.pid, 'SIGSTOP')
  const running = process.platform === 'linux' ? fromProc(tree) : fromPs(tree)
  const doomed = new Set(running.filter(({ isMarked }) => isMarked).map(({ pid }) => pid))
  if (hasGroup) doomed.add(tree.pid)
  for (const pid of doomed) for (const child of running) if (child.parent === pid) doomed.add(child.pid)
  if (hasGroup) signal(-tree.pid, 'SIGKILL')
  for (const pid of doomed) signal(pid, 'SIGKILL')
}

function signal(pid: number, name: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, name)
  } catch {
    return false
  }
}

function fromProc({ mark, folder }: ProcessTree): Running[] {
  return readdirSync('/proc').flatMap((name) => {
    if (!/^\d+$/.test(name)) return []
    try {
      const isMarked =
        readFileSync(`/proc/${name}/environ`).includes(mark) ||
        (folder !== undefined && `${readlinkSync(`/proc/${name}/cwd`)}/`.startsWith(`${folder}/`))
      const stat = readFileSync(`/proc/${name}/stat`, 'latin1')
      return [{ pid: Number(name), parent: Number(stat.slice(stat.lastIndexOf(')')).split(' ')[2]), isMarked }]
    } catch {
      // It has just ended, or belongs to another user.
      return []
    }
  })
}

function fromPs({ mark }: ProcessTree): Running[] {
  const { stdout } = spawnSync('ps', ['-axEww', '-o', 'pid=,ppid=,command='], { encoding: 'utf8', maxBuffer: 2 ** 26 })
  return [...(stdout ?? '').matchAll(/^\s*(\d+)\s+(\d+)(.*)$/gm)].map(([, pid, parent, rest = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    isMarked: rest.includes(mark),
  }))
}

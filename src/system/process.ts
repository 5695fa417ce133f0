// Child processes that we do not trust: bounded output, a time limit, and nothing left running.
import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process'
import { undoAtExit } from './cleanup.ts'
import { killTree } from './process-tree.ts'

/** Characters kept from each end of the output. */
const KEPT = 64 * 1024
const MARK = 'DSH_LOCKSTEP_TREE'

export interface Launch {
  command: string
  args: string[]
  cwd: string
  /** The whole environment: nothing is inherited. */
  env: NodeJS.ProcessEnv
  shell?: boolean
  stdio?: StdioOptions
  /** `cwd` is throwaway and this child's alone, so anything left working in it is ended too. */
  ownsCwd?: boolean
  onOutput?: (text: string) => void
}

export interface Exit {
  /** Null when a signal ended it, or it never started. */
  code: number | null
  signal: NodeJS.Signals | null
}

export interface Child {
  process: ChildProcess
  exited: Promise<Exit>
  /** The start and the end of stdout and stderr, interleaved. */
  output(): string
  /** Ends the whole process tree. */
  kill(): void
}

export function startChild({ command, args, cwd, env, shell, stdio, ownsCwd, onOutput }: Launch): Child {
  const id = `${process.pid}-${Math.random().toString(36).slice(2)}`
  const child = spawn(command, args, {
    cwd,
    env: { ...env, [MARK]: id },
    shell,
    stdio: stdio ?? ['ignore', 'pipe', 'pipe'],
    detached: process.platform !== 'win32',
    windowsHide: true,
  })
  let head = ''
  let tail = ''
  function keep(text: string): void {
    if (head.length < KEPT) head += text
    else tail = tail.length < 2 * KEPT ? tail + text : `\n…\n${tail.slice(-KEPT)}${text}`
    onOutput?.(text)
  }
  for (const stream of [child.stdout, child.stderr]) stream?.setEncoding('utf8').on('data', keep)

  const { pid } = child
  let hasExited = false
  const kill = undoAtExit(
    () => pid && killTree({ pid, hasExited, mark: `${MARK}=${id}`, folder: ownsCwd ? cwd : undefined }),
  )
  const exited = new Promise<Exit>((resolve) => {
    child.on('error', (error) => keep(`${error.message}\n`))
    child.on('exit', () => {
      hasExited = true
      kill()
      // A survivor that holds the pipes open must not hold us up.
      setTimeout(() => child.stdio.map((stream) => stream?.destroy()), 500).unref()
    })
    child.on('close', (code, signal) => resolve({ code: pid ? code : null, signal }))
  })
  return { process: child, exited, output: () => head + tail, kill }
}

export interface Finished extends Exit {
  output: string
  timedOut: boolean
}

export async function runChild(launch: Launch, limitMs: number): Promise<Finished> {
  const child = startChild(launch)
  let timedOut = false
  const timer = setTimeout(() => {
    timedOut = true
    child.kill()
  }, limitMs)
  const exit = await child.exited
  clearTimeout(timer)
  return { ...exit, output: child.output(), timedOut }
}

// Work that must be undone however this process ends, Ctrl-C included.
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, statfsSync } from 'node:fs'
import { constants, tmpdir } from 'node:os'
import { join } from 'node:path'

const pending = new Set<() => void>()
let isListening = false

function listen(): void {
  isListening = true
  process.on('exit', () => {
    for (const undo of [...pending].reverse()) undo()
  })
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      // The bot has its own handler, and shuts down in its own time.
      if (process.listenerCount(signal) === 1) process.exit(128 + constants.signals[signal])
    })
  }
}

/** Runs `undo` once: when the returned function is called, or else at exit. */
export function undoAtExit(undo: () => void): () => void {
  if (!isListening) listen()
  pending.add(undo)
  return () => {
    if (pending.delete(undo)) undo()
  }
}

export interface Scratch extends Disposable {
  path: string
}

/** A new folder that is removed when disposed of, or at exit. */
export function scratchFolder(parent: string = tmpdir()): Scratch {
  mkdirSync(parent, { recursive: true })
  const path = realpathSync.native(mkdtempSync(join(parent, 'dsh-lockstep-')))
  const remove = undoAtExit(() => {
    try {
      rmSync(path, { recursive: true, force: true, maxRetries: 3 })
    } catch {
      // Windows keeps a file locked for a while after its process ends. A leftover must not cost the result.
    }
  })
  return { path, [Symbol.dispose]: remove }
}

/** Below this, a package manager or the host may already have failed to write. */
const MIN_FREE_BYTES = 16 * 2 ** 20

/** The first of these folders whose disk is full. */
export function fullDisk(folders: string[]): string | undefined {
  return folders.filter(existsSync).find((folder) => {
    const { bavail, bsize, files, ffree } = statfsSync(folder)
    return bavail * bsize < MIN_FREE_BYTES || (files > 0 && ffree < 100)
  })
}

import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { inject } from 'vitest'

export const BIN = fileURLToPath(new URL('../../dist/dsh-lockstep.js', import.meta.url))

/** Runs the built command, without blocking the stand-ins that live in this process. In a slow test, it has the real hosts. */
export function lockstep(args: string[], options: { cwd?: string; env?: Record<string, string | undefined> } = {}) {
  return new Promise<{ code: number; stdout: string; stderr: string; json: any }>((resolve) => {
    const env = { ...process.env, ...inject('realHosts'), ...options.env }
    execFile(process.execPath, [BIN, ...args], { cwd: options.cwd, env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) =>
      resolve({
        code: error ? Number(error.code) : 0,
        stdout,
        stderr,
        get json() {
          return JSON.parse(stdout)
        },
      }),
    )
  })
}

/** The Action, built from today's source into a folder with no node_modules above it. */
export function builtAction() {
  return inject('builtAction')
}

// Which dsh the user runs now.
import { homedir } from 'node:os'
import { join } from 'node:path'
import which from 'which'
import { exactVersion } from '../registry/versions.ts'
import { scratchFolder } from '../system/cleanup.ts'
import { runChild } from '../system/process.ts'

const LIMIT_MS = 20_000
export const DESKTOP_PROFILE = 'desktop'

/** The desktop app has a dsh of its own, which the one on the PATH says nothing about. */
function desktopCommands(): string[] {
  const { LOCALAPPDATA } = process.env
  const resources = [
    ...['/', homedir()].map((root) => join(root, 'Applications/DeepSeek Harness.app/Contents/Resources')),
    ...(LOCALAPPDATA ? [join(LOCALAPPDATA, 'Programs/DeepSeek Harness/resources')] : []),
  ]
  return resources.map((folder) => join(folder, 'runtime/cli/bin/dsh'))
}

export async function currentHost(isDesktop: boolean): Promise<string | undefined> {
  const path = (isDesktop ? desktopCommands() : ['dsh'])
    .map((name) => which.sync(name, { nothrow: true }))
    .find(Boolean)
  if (!path) return undefined
  // A version manager's shim needs the user's own home. The host's is a throwaway one, so that no profile is touched.
  using scratch = scratchFolder()
  const env = { ...process.env, DSH_HOME: scratch.path }
  const shell = process.platform === 'win32'
  const { output } = await runChild(
    { command: shell ? `"${path}" --version` : path, args: shell ? [] : ['--version'], shell, cwd: scratch.path, env },
    LIMIT_MS,
  )
  return output.split(/\s+/).map(exactVersion).find(Boolean)
}

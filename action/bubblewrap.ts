// GitHub's Ubuntu images lack bubblewrap, and AppArmor denies it the namespaces that it needs.
import which from 'which'
import { runChild } from '../src/system/process.ts'
import { log } from './log.ts'

const LIMIT_MS = 120_000
const INSTALL = ['apt-get', 'install', '--yes', '--no-install-recommends', 'bubblewrap']

async function asRoot(...args: string[]): Promise<boolean> {
  log(`Running sudo ${args.join(' ')}`)
  const launch = {
    command: 'sudo',
    args: ['--non-interactive', ...args],
    cwd: '.',
    env: { PATH: process.env.PATH ?? '' },
  }
  return (await runChild(launch, LIMIT_MS)).code === 0
}

/** A hosted runner is thrown away after the job. A self-hosted one is its owner's, so it is left as it is. */
export async function enableBubblewrap(): Promise<void> {
  if (process.platform !== 'linux' || process.env.RUNNER_ENVIRONMENT !== 'github-hosted') return
  // The image's package lists are mostly new enough, and updating them takes longer than the install.
  if (!which.sync('bwrap', { nothrow: true }) && !(await asRoot(...INSTALL))) {
    await asRoot('apt-get', 'update')
    await asRoot(...INSTALL)
  }
  await asRoot('sysctl', '--write', 'kernel.apparmor_restrict_unprivileged_userns=0')
}

export const PNPM_LOCKFILE = 'pnpm-lock.yaml'
export const NPM_LOCKFILES = ['package-lock.json', 'npm-shrinkwrap.json']

/** Each lockfile, to the command that brings it up to date. */
export const RELOCK_COMMANDS: Record<string, string> = {
  [PNPM_LOCKFILE]: 'pnpm install --no-frozen-lockfile',
  ...Object.fromEntries(NPM_LOCKFILES.map((name) => [name, 'npm install'])),
  'yarn.lock': 'yarn install',
  'bun.lock': 'bun install',
  'bun.lockb': 'bun install',
}

export const LOCKFILES = Object.keys(RELOCK_COMMANDS)

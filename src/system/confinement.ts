// Runs a program so that it writes only in one folder, reads none of the user's files, and reaches no network.
import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { dirname, join } from 'node:path'
import which from 'which'
import { scratchFolder } from './cleanup.ts'
import { listenOnLoopback } from './loopback.ts'
import { type Launch, runChild } from './process.ts'

const SELF_TEST_LIMIT_MS = 30_000
/** A Unix socket's path holds 107 bytes, and ours lie in a scratch folder. */
const MAX_SCRATCH_PATH_BYTES = 90
/** Programs and libraries. All of /usr would include /usr/src and /usr/local/etc, where people keep their own files. */
const LINUX_SYSTEM = [
  ...['bin', 'sbin', 'lib', 'lib32', 'lib64', 'libexec', 'share'].flatMap((name) => [
    `/${name}`,
    `/usr/${name}`,
    `/usr/local/${name}`,
  ]),
  ...[
    'alternatives',
    'ld.so.cache',
    'localtime',
    'os-release',
    'passwd',
    'group',
    'hosts',
    'nsswitch.conf',
    'ssl/certs',
  ].map((name) => `/etc/${name}`),
  '/nix/store',
]
const MAC_SYSTEM = [
  '/bin',
  '/sbin',
  '/usr',
  '/System',
  '/Library/Apple',
  '/Library/Preferences',
  '/opt/homebrew',
  '/private/etc',
  '/private/var/db',
  '/dev',
]

export interface Access {
  writable: string
  /** Folders and files besides the system's. A program must be listed here too. */
  readable: string[]
  /** The loopback ports that it may connect to, where it shares our network. */
  ports: number[]
}

export interface Confinement {
  /** Its loopback is not ours, so connections must cross by a Unix socket in the writable folder. */
  hasOwnNetwork: boolean
  confine(launch: Launch, access: Access): Launch
}

function bubblewrap(command: string): Confinement {
  return {
    hasOwnNetwork: true,
    confine: (launch, { writable, readable }) => ({
      ...launch,
      command,
      args: [
        ...['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'],
        ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
        ...[...LINUX_SYSTEM, ...readable].flatMap((path) => ['--ro-bind-try', path, path]),
        ...['--bind', writable, writable, '--remount-ro', '/', '--chdir', launch.cwd],
        ...['--', launch.command, ...launch.args],
      ],
    }),
  }
}

function sandboxExec(command: string): Confinement {
  const below = (paths: string[]): string =>
    paths
      .filter(existsSync)
      .map((path) => `(subpath ${JSON.stringify(realpathSync(path))})`)
      .join(' ')
  const profile = ({ writable, readable, ports }: Access): string => `(version 1) (deny default)
    (allow process-fork process-exec sysctl-read file-read-metadata pseudo-tty)
    (allow signal process-info* (target same-sandbox))
    (allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.FSEvents"))
    (allow file-read* (literal "/") ${below([...MAC_SYSTEM, ...readable, writable])})
    (allow file-write* file-ioctl ${below([writable])} (regex #"^/dev/(null|tty|ptmx|fd/)"))
    (allow network-bind network-inbound (local ip "localhost:*"))
    (allow network* ${below([writable])})
    ${ports.map((port) => `(allow network-outbound (remote ip "localhost:${port}"))`).join(' ')}`
  return {
    hasOwnNetwork: false,
    confine: (launch, access) => ({
      ...launch,
      command,
      args: ['-p', profile(access), launch.command, ...launch.args],
    }),
  }
}

/** What a Node needs to start: itself, and the libraries that some builds keep beside it. */
export function nodeFiles(node: string): string[] {
  const libraries = join(dirname(dirname(node)), 'lib')
  return existsSync(join(libraries, 'node_modules/npm')) ? [node, libraries] : [node]
}

const CANARY = `const [canary, port] = process.argv.slice(1)
const fails = (work) => Promise.try(work).then(() => false, () => true)
const connects = () => events.once(net.connect(port, '127.0.0.1'), 'connect')
fs.writeFileSync('own', '')
Promise.all([fails(() => fs.readFileSync(canary)), fails(() => fs.rmSync(canary)), fails(connects)]).then((held) => {
  console.log(held.includes(false) ? 'It lets a program out.' : 'confined')
  process.exit()
})`

/** A confinement that has just passed its self-test, or else why there is none and how to get one. */
async function testConfinement(): Promise<Confinement | string> {
  if (process.platform !== 'linux' && process.platform !== 'darwin') return 'only Linux and macOS can confine a plugin'
  const name = process.platform === 'linux' ? 'bwrap' : 'sandbox-exec'
  const command = which.sync(name, { nothrow: true })
  if (!command) return `${name} is not installed${name === 'bwrap' ? ' (`apt-get install bubblewrap`)' : ''}`
  const confinement = name === 'bwrap' ? bubblewrap(command) : sandboxExec(command)

  using scratch = scratchFolder()
  if (confinement.hasOwnNetwork && Buffer.byteLength(scratch.path) > MAX_SCRATCH_PATH_BYTES)
    return 'the path in TMPDIR is too long for a socket'
  const [cwd, canary] = [join(scratch.path, 'inside'), join(scratch.path, 'canary')]
  mkdirSync(cwd)
  writeFileSync(canary, '')
  const { port, close } = await listenOnLoopback(createServer((socket) => socket.destroy()))
  const launch = { command: process.execPath, args: ['--eval', CANARY, canary, String(port)], cwd, env: {} }
  const access = { writable: cwd, readable: nodeFiles(process.execPath), ports: [] }
  const { output } = await runChild(confinement.confine(launch, access), SELF_TEST_LIMIT_MS).finally(close)
  if (output.trim() === 'confined') return confinement
  const advice = /uid map|RTM_NEWADDR/.test(output)
    ? ' (on Ubuntu: `sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`)'
    : ''
  return `${name} failed its self-test: ${output.trim().split('\n')[0]}${advice}`
}

let found: Promise<Confinement | string> | undefined

/** The self-test runs once. The first caller can give a way to mend the machine, after which it runs again. */
export function findConfinement(mend?: () => Promise<void>): Promise<Confinement | string> {
  found ??= testConfinement().then((first) =>
    typeof first === 'string' && mend ? mend().then(testConfinement) : first,
  )
  return found
}

// A real PostgreSQL on loopback, for tests and benchmarks.
import { execFile, execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { chownSync, globSync, mkdtempSync, rmSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import pg from 'pg'
import which from 'which'

export type Postgres = Awaited<ReturnType<typeof startPostgres>>

/** The folder of PostgreSQL's programs. Debian keeps them off the PATH. */
export function findPostgres() {
  const initdb = globSync('/usr/lib/postgresql/*/bin/initdb').sort().at(-1) ?? which.sync('initdb', { nothrow: true })
  return initdb ? dirname(initdb) : undefined
}

/** PostgreSQL refuses to run as root. */
function unprivilegedUser() {
  if (process.getuid?.() !== 0) return undefined
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }))
  return { uid: id('-u'), gid: id('-g') }
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await new Promise((resolve) => server.close(resolve))
  return port
}

export async function startPostgres() {
  const programs = findPostgres()
  if (!programs) throw new Error('PostgreSQL is not installed. On Debian: apt-get install postgresql')
  const data = mkdtempSync(join(tmpdir(), 'lockstep-postgres-'))
  const user = unprivilegedUser()
  if (user) chownSync(data, user.uid, user.gid)
  const options = { ...user, cwd: data, env: { ...process.env, LC_ALL: 'C' } }
  const initdb = ['-D', data, '-U', 'postgres', '--auth=trust', '--encoding=UTF8', '--no-sync']
  await promisify(execFile)(join(programs, 'initdb'), initdb, options)

  const port = await freePort()
  const settings = [`--port=${port}`, '--listen_addresses=127.0.0.1', '--unix_socket_directories=', '--fsync=off']
  const server = spawn(join(programs, 'postgres'), ['-D', data, ...settings], {
    ...options,
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  const exited = once(server, 'exit')
  const kill = () => void server.kill('SIGQUIT')
  process.once('exit', kill)
  await new Promise<void>((resolve, reject) => {
    let log = ''
    server.stderr.on('data', (chunk) => {
      log = (log + chunk).slice(-2000)
      if (log.includes('ready to accept connections')) resolve()
    })
    exited.then(() => reject(new Error(`PostgreSQL did not start:\n${log}`)), reject)
  })

  const urlOf = (database: string) => `postgres://postgres@127.0.0.1:${port}/${database}`
  let databases = 0
  return {
    url: urlOf('postgres'),
    /** The address of a new, empty database on this server. */
    async createDatabase() {
      const name = `test_${++databases}`
      const client = new pg.Client(urlOf('postgres'))
      await client.connect()
      await client.query(`CREATE DATABASE ${name}`).finally(() => client.end())
      return urlOf(name)
    },
    async close() {
      process.off('exit', kill)
      kill()
      await exited
      rmSync(data, { recursive: true, force: true, maxRetries: 3 })
    },
  }
}

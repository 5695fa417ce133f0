// Runs a command inside a new network namespace, with the stand-ins' ports relayed from Unix sockets in a folder.
import { execFileSync, spawn } from 'node:child_process'
import { join } from 'node:path'
import { relay } from './relay.ts'

const [folder, ports, command, ...args] = process.argv.slice(2)
execFileSync('ip', ['link', 'set', 'lo', 'up'])
for (const port of ports!.split(',')) relay({ port: Number(port), host: '127.0.0.1' }, { path: join(folder!, port) })
spawn(command!, args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1))

// Loaded with --import. At the STEP-th write below the working folder, it sends SIGNAL, or else the disk is full.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'

const { STEP, SIGNAL } = process.env
let step = 0
for (const name of ['writeFileSync', 'renameSync', 'rmSync', 'chmodSync', 'mkdirSync']) {
  const real = fs[name]
  fs[name] = (path, ...rest) => {
    if (!String(path).startsWith(process.cwd()) || ++step !== Number(STEP)) return real(path, ...rest)
    if (name === 'writeFileSync' && SIGNAL !== 'SIGINT') real(path, SIGNAL ? rest[0].slice(0, rest[0].length / 2) : '')
    if (!SIGNAL) throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' })
    process.kill(process.pid, SIGNAL)
    return real(path, ...rest)
  }
}
syncBuiltinESMExports()

import { execFileSync } from 'node:child_process'

export default function setup() {
  if (Number.parseInt(process.versions.node, 10) < 24) throw new Error('The tests need Node 24: run `npm ci` first.')
  // Tests drive the built command, as users do.
  execFileSync(process.execPath, ['scripts/build.ts', 'command'], { stdio: 'inherit' })
}

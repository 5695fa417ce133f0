#!/usr/bin/env node
// The command's entry. It loads nothing up front, so that an old Node gets as far as the message.
import module from 'node:module'

if (Number.parseInt(process.versions.node, 10) < 24) {
  console.error(`dsh-lockstep needs Node 24 or newer, and this is Node ${process.versions.node}.`)
  process.exit(2)
}
module.enableCompileCache()
import('./main.ts')

import { info } from '@actions/core'
import { printable, withoutWorkflowCommands } from '../src/system/text.ts'

export function log(untrusted: string): void {
  info(withoutWorkflowCommands(printable(untrusted)))
}

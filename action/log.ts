import { info } from '@actions/core'
import { printable } from '../src/system/text.ts'

/** The runner obeys `::` at the start of a line and `##[` anywhere in it, so untrusted text may hold neither. */
export function log(untrusted: string): void {
  info(
    printable(untrusted)
      .replace(/^([^\S\n]*)::/gm, '$1: :')
      .replaceAll('##[', '## ['),
  )
}

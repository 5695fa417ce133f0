import { createHash } from 'node:crypto'
import type { DigestEntry } from '../../src/report/digest.ts'

/** A failure that several plugins share. */
export interface Cause {
  id: string
  code: string
  message: string
  entries: DigestEntry[]
}

/** Paths and addresses differ from run to run. A scoped package's name is not one, and says what broke. */
const PLACE = /(?<![\w@/.-])(file:\/\/|https?:\/\/|[a-z]:\\|\.{0,2}\/)[^\s'"`)]+/gi

/** The error without what is particular to one plugin. */
function sharedMessage({ code, reason = '', plugin }: DigestEntry): string {
  if (code === 'not-covered') return 'The declarations do not cover this release.'
  const words = reason.replace(PLACE, '<path>').split(/([\s'"`(),:]+)/)
  return words.map((word) => (word === plugin || word.startsWith(`${plugin}/`) ? '<plugin>' : word)).join('')
}

/** The most common first. */
export function sharedCauses(entries: DigestEntry[]): Cause[] {
  const failing = entries.filter(({ code, standing }) => code && standing !== 'compatible')
  const groups = Map.groupBy(failing, (entry) => `${entry.code}\n${sharedMessage(entry)}`)
  return [...groups]
    .filter(([, members]) => members.length > 1)
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([key, members]) => {
      const [code = '', message = ''] = key.split('\n')
      return { id: createHash('sha256').update(key).digest('hex').slice(0, 12), code, message, entries: members }
    })
}

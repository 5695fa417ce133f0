// How we recognise our own pull requests, issues and commits, with no stored state.
import { hash } from 'node:crypto'
import * as v from 'valibot'

const OPENING = '<!-- dsh-lockstep '
const CLOSING = '<!-- /dsh-lockstep -->'
const TRAILER = 'Lockstep: '

/** A short name for a value, to tell later whether it has changed. */
export function hashOf(value: unknown): string {
  return hash('sha256', JSON.stringify(value)).slice(0, 24)
}

/** Undefined when the text is not JSON of that shape. */
export function parseJson<Schema extends v.GenericSchema>(
  schema: Schema,
  text: string | undefined,
): v.InferOutput<Schema> | undefined {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text)
  return parsed.success ? parsed.output : undefined
}

/** Puts our text and its marker in a body. What a person wrote above or below our part stays. */
export function withSection(body: string, marker: object, text: string): string {
  const json = JSON.stringify(marker).replace(/[<>]/g, (bracket) => `\\u003${bracket === '<' ? 'c' : 'e'}`)
  const section = `${OPENING}${json} -->\n${text}\n\n${CLOSING}`
  const [start, end] = [body.indexOf(OPENING), body.lastIndexOf(CLOSING)]
  if (start < 0 || end < start) return [section, body].filter(Boolean).join('\n\n')
  return body.slice(0, start) + section + body.slice(end + CLOSING.length)
}

/** Only the first marker counts, since quoted output further down could imitate one. */
export function markerIn<Schema extends v.GenericSchema>(
  schema: Schema,
  body: string,
): v.InferOutput<Schema> | undefined {
  const start = body.indexOf(OPENING)
  return start < 0 ? undefined : parseJson(schema, body.slice(start + OPENING.length, body.indexOf(' -->', start)))
}

const repairSchema = v.object({
  symbols: v.array(v.object({ path: v.string(), symbol: v.string(), successor: v.string() })),
  /** What the check of a tree without the repair found, as short hashes. Anything else is new. */
  before: v.object({ tree: v.string(), findings: v.array(v.string()) }),
})

export type Repair = v.InferOutput<typeof repairSchema>

/** The `Lockstep:` trailer of our commit. A repair's repeats that of the bump under it, so the head tells all. */
const stampSchema = v.object({
  format: v.literal(1),
  tree: v.string(),
  parent: v.string(),
  /** The default branch's tree that the bump was made on. */
  base: v.string(),
  /** The fingerprint of the edited files, lockfiles aside. */
  edits: v.string(),
  /** What the author must do before merging, such as refreshing a lockfile. */
  chores: v.array(v.string()),
  /** The files that were changed for the sake of a lockfile. */
  lockfiles: v.array(v.string()),
  repair: v.optional(v.object({ ...repairSchema.entries, bump: v.object({ tree: v.string(), parent: v.string() }) })),
})

export type Stamp = v.InferOutput<typeof stampSchema>

/** The stamp of the bump's commit, which is the head or lies under a repair. */
export function bumpStamp({ repair, ...stamp }: Stamp): Stamp {
  return { ...stamp, ...repair?.bump }
}

export function stampedMessage(subject: string, stamp: Stamp): string {
  return `${subject}\n\n${TRAILER}${JSON.stringify(stamp)}`
}

/** The stamp of a commit that is wholly ours. Amending or rebasing keeps the message, but not the tree or parent. */
export function stampOf(message: string, tree: string, parents: string[]): Stamp | undefined {
  const line = message.split('\n').find((candidate) => candidate.startsWith(TRAILER))
  const stamp = parseJson(stampSchema, line?.slice(TRAILER.length))
  return stamp?.tree === tree && stamp.parent === parents.join() ? stamp : undefined
}

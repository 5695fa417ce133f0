// A git object store in memory. Objects have git's own encoding, so their ids are the real ones.
import { createHash } from 'node:crypto'
import { applyPatch, structuredPatch } from 'diff'

export interface Entry {
  mode: string
  oid: string
}
export interface Signer {
  name: string
  email: string
}
export interface Commit {
  type: 'commit'
  tree: string
  parents: string[]
  message: string
  author: Signer
  committer: Signer
  date: Date
  /** GitHub vouches for it. No signature is put in the object. */
  verified: boolean
}
export type GitObject = { type: 'blob'; bytes: Buffer } | { type: 'tree'; entries: Map<string, Entry> } | Commit
/** Path to new content, or to null for a removal. */
export type Changes = Record<string, string | Buffer | null>

export const FOLDER = '40000'
export const NO_OID = '0'.repeat(40)
const FILE = '100644'

export function encode(object: GitObject) {
  const body = bodyOf(object)
  return Buffer.concat([Buffer.from(`${object.type} ${body.length}\0`), body])
}

function bodyOf(object: GitObject) {
  if (object.type === 'blob') return object.bytes
  if (object.type === 'tree') {
    const sortKey = ([name, { mode }]: [string, Entry]) => Buffer.from(mode === FOLDER ? `${name}/` : name)
    const sorted = [...object.entries].sort((a, b) => Buffer.compare(sortKey(a), sortKey(b)))
    return Buffer.concat(
      sorted.flatMap(([name, { mode, oid }]) => [Buffer.from(`${mode} ${name}\0`), Buffer.from(oid, 'hex')]),
    )
  }
  const stamp = ({ name, email }: Signer) => `${name} <${email}> ${Math.floor(+object.date / 1000)} +0000`
  const parents = object.parents.map((oid) => `parent ${oid}\n`).join('')
  const people = `author ${stamp(object.author)}\ncommitter ${stamp(object.committer)}\n`
  return Buffer.from(`tree ${object.tree}\n${parents}${people}\n${object.message}`)
}

export class Git {
  readonly objects = new Map<string, GitObject>()

  put(object: GitObject) {
    const oid = createHash('sha1').update(encode(object)).digest('hex')
    if (!this.objects.has(oid)) this.objects.set(oid, object)
    return oid
  }

  get<Type extends GitObject['type']>(type: Type, oid = '') {
    const object = this.objects.get(oid)
    return object?.type === type ? (object as Extract<GitObject, { type: Type }>) : undefined
  }

  blob(content: string | Buffer) {
    return this.put({ type: 'blob', bytes: Buffer.from(content) })
  }

  /** The tree of a commit, or the tree itself. */
  treeOf(oid: string) {
    return this.get('commit', oid)?.tree ?? oid
  }

  entry(oid: string, path: string): Entry | undefined {
    let entry: Entry | undefined = { mode: FOLDER, oid: this.treeOf(oid) }
    for (const name of path.split('/').filter(Boolean)) entry = this.get('tree', entry?.oid)?.entries.get(name)
    return entry
  }

  read(oid: string, path: string) {
    return this.get('blob', this.entry(oid, path)?.oid)?.bytes
  }

  /** Every entry below a commit or tree, folders included. */
  walk(oid: string, prefix = ''): [path: string, Entry][] {
    return [...this.get('tree', this.treeOf(oid))!.entries].flatMap(([name, entry]): [string, Entry][] => [
      [prefix + name, entry],
      ...(entry.mode === FOLDER ? this.walk(entry.oid, `${prefix}${name}/`) : []),
    ])
  }

  files(oid: string | undefined) {
    return new Map(oid ? this.walk(oid).filter(([, { mode }]) => mode !== FOLDER) : [])
  }

  /** A tree like `base`, with entries set or removed. Empty folders go. */
  withEntries(base: string | undefined, edits: [path: string, Entry | null][]): string {
    const entries = new Map(this.get('tree', base && this.treeOf(base))?.entries)
    for (const [name, group] of Map.groupBy(edits, ([path]) => path.split('/')[0]!)) {
      const own = group.findLast(([path]) => path === name)
      const below = group.map(([path, entry]): [string, Entry | null] => [path.slice(name.length + 1), entry])
      const entry = own ? own[1] : { mode: FOLDER, oid: this.withEntries(entries.get(name)?.oid, below) }
      if (entry && this.get('tree', entry.oid)?.entries.size !== 0) entries.set(name, entry)
      else entries.delete(name)
    }
    return this.put({ type: 'tree', entries })
  }

  withChanges(base: string | undefined, changes: Changes) {
    const modeOf = (path: string) => (base && this.entry(base, path)?.mode) ?? FILE
    return this.withEntries(
      base,
      Object.entries(changes).map(([path, content]) => [
        path,
        content === null ? null : { mode: modeOf(path), oid: this.blob(content) },
      ]),
    )
  }

  changedPaths(from: string | undefined, to: string) {
    const [before, after] = [this.files(from), this.files(to)]
    const differs = (path: string) => JSON.stringify(before.get(path)) !== JSON.stringify(after.get(path))
    return [...new Set([...before.keys(), ...after.keys()])].filter(differs)
  }

  /** The commit and its ancestors, nearest first. */
  history(oid: string) {
    const found = new Set([oid])
    for (const each of found) for (const parent of this.get('commit', each)!.parents) found.add(parent)
    return [...found]
  }

  mergeBase(ours: string, theirs: string) {
    const known = new Set(this.history(ours))
    return this.history(theirs).find((oid) => known.has(oid))
  }

  /** The tree of a three-way merge, or undefined on a conflict. */
  merge(ours: string, theirs: string) {
    const base = this.mergeBase(ours, theirs)
    if (!base) return undefined
    const changes: Changes = {}
    for (const path of this.changedPaths(base, theirs)) {
      const [was, mine, wanted] = [base, ours, theirs].map((oid) => this.read(oid, path)?.toString('latin1'))
      const merged = mine === was || mine === wanted ? wanted : mergeLines(was, mine, wanted)
      if (merged === false) return undefined
      changes[path] = merged === undefined ? null : Buffer.from(merged, 'latin1')
    }
    return this.withChanges(ours, changes)
  }
}

/** As in git, edits to neighbouring lines conflict. */
function mergeLines(was?: string, mine?: string, wanted?: string) {
  if (was === undefined || mine === undefined || wanted === undefined) return false
  return applyPatch(mine, structuredPatch('', '', was, wanted, '', '', { context: 1 }))
}

// Git objects on GitHub. A tree is read as the core reads a checkout, and written in one request.

import { hash } from 'node:crypto'
import { type Files, isWithin } from '../plugin/files.ts'
import { InputError, ignoreBadInput } from '../system/errors.ts'
import { remembered } from '../system/values.ts'
import type { RepositoryApi } from './client.ts'

const PLAIN_FILE = '100644'
const MAX_FILE_BYTES = 64 * 2 ** 20
/** GitHub cuts the text of a larger blob in GraphQL. */
const MAX_QUERIED_BYTES = 500_000
const MAX_BLOBS_IN_A_QUERY = 100

interface Entry {
  path: string
  mode: string
  sha: string
  size?: number
}

export interface CommitIds {
  commit: string
  tree: string
}

export interface TreeFiles extends Files {
  /** Whether the file holds this text. It needs no read of the file. */
  holds(path: string, text: string): Promise<boolean>
  /** Changes whenever a file in the folder does. */
  fingerprint(folder: string): Promise<string>
  /** Throws if GitHub failed a read. An editor may have taken that for a file that it cannot use. */
  confirmReads(): Promise<void>
  /** Stores a tree with these files changed, and returns its id. */
  write(changes: Map<string, string>): Promise<string>
}

function blobId(text: string): string {
  return hash('sha1', `blob ${Buffer.byteLength(text)}\0${text}`)
}

async function listTree(api: RepositoryApi, tree_sha: string): Promise<Map<string, Entry>> {
  type Listing = { tree: Entry[]; truncated: boolean }
  const { tree, truncated } = await api.rest<Listing>('GET /git/trees/{tree_sha}', { tree_sha, recursive: '1' })
  if (truncated) throw new InputError('The repository has more files than GitHub lists (100,000).')
  // Symbolic links and submodules have other modes.
  return new Map(tree.filter(({ mode }) => mode.startsWith('100')).map((entry) => [entry.path, entry]))
}

export function treeFiles(api: RepositoryApi, tree: string | undefined): TreeFiles {
  let listed: Promise<Map<string, Entry>> | undefined
  function entries(): Promise<Map<string, Entry>> {
    listed ??= tree ? listTree(api, tree) : Promise.resolve(new Map())
    return listed
  }
  const queried = batchedBlobs(api)
  const texts = new Map<string, Promise<string>>()

  async function textOf({ path, sha, size = 0 }: Entry): Promise<string> {
    if (size > MAX_FILE_BYTES) throw new InputError(`${path}: larger than ${MAX_FILE_BYTES / 2 ** 20} MB.`)
    const text = size <= MAX_QUERIED_BYTES ? await queried(sha) : undefined
    // GraphQL does not promise the bytes as saved, so its text counts only when it hashes to the blob.
    if (text !== undefined && blobId(text) === sha) return text
    const { content } = await api.rest<{ content: string }>('GET /git/blobs/{file_sha}', { file_sha: sha })
    return Buffer.from(content, 'base64').toString()
  }

  return {
    holds: async (path, text) => (await entries()).get(path)?.sha === blobId(text),
    list: async (folder) => [...(await entries()).keys()].filter((path) => isWithin(folder, path)),
    async fingerprint(folder) {
      const inside = [...(await entries()).values()].filter(({ path }) => isWithin(folder, path))
      return inside.map(({ path, sha }) => `${sha} ${path}`).join('\n')
    },
    async confirmReads() {
      for (const text of texts.values()) await text.catch(ignoreBadInput)
    },
    async read(path) {
      const entry = (await entries()).get(path)
      return entry && remembered(texts, path, () => textOf(entry))
    },
    async write(changes) {
      const blobs = []
      for (const [path, content] of changes) {
        const [entry, before] = [(await entries()).get(path), await texts.get(path)]
        if (before && blobId(before) !== entry?.sha) throw new InputError(`${path}: not UTF-8, so not editable.`)
        blobs.push({ path, content, type: 'blob', mode: entry?.mode ?? PLAIN_FILE })
      }
      return (await api.rest<{ sha: string }>('POST /git/trees', { base_tree: tree, tree: blobs })).sha
    },
  }
}

/** Returns the commit's id. GitHub signs it only because we name no author. */
export async function createCommit(
  api: RepositoryApi,
  message: string,
  tree: string,
  parent?: string,
): Promise<string> {
  return (await api.rest<{ sha: string }>('POST /git/commits', { message, tree, parents: parent ? [parent] : [] })).sha
}

/** Undefined when there is no such branch. */
export async function branchHead(api: RepositoryApi, branch: string): Promise<CommitIds | undefined> {
  type Found = { repository: { ref: { target: { oid: string; tree: { oid: string } } } | null } }
  const query = `query Branch($owner: String!, $name: String!, $ref: String!) {
    repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) { target { ... on Commit { oid tree { oid } } } } }
  }`
  const head = (await api.query<Found>(query, { ref: `refs/heads/${branch}` })).repository.ref?.target
  return head && { commit: head.oid, tree: head.tree.oid }
}

/** Blobs that are asked for at the same time share a query. */
function batchedBlobs(api: RepositoryApi): (oid: string) => Promise<string | undefined> {
  type Blobs = Record<string, { text: string | null } | null>
  let open: { oids: string[]; blobs: Promise<Blobs> } | undefined

  async function send(oids: string[]): Promise<Blobs> {
    await new Promise(setImmediate)
    if (open?.oids === oids) open = undefined
    const declared = oids.map((_, index) => `$b${index}: GitObjectID!`)
    const fields = oids.map((_, index) => `b${index}: object(oid: $b${index}) { ... on Blob { text } }`)
    const query = `query Blobs($owner: String!, $name: String!, ${declared.join(', ')}) {
      repository(owner: $owner, name: $name) { ${fields.join(' ')} }
    }`
    const variables = Object.fromEntries(oids.map((oid, index) => [`b${index}`, oid]))
    return (await api.query<{ repository: Blobs }>(query, variables)).repository
  }

  return async (oid) => {
    if (!open || open.oids.length === MAX_BLOBS_IN_A_QUERY) {
      const oids: string[] = []
      open = { oids, blobs: send(oids) }
    }
    const index = open.oids.push(oid) - 1
    return (await open.blobs)[`b${index}`]?.text ?? undefined
  }
}

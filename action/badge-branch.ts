// The serverless workflow's only storage: a branch of its own, with the badges and state.json.
import { isDeepStrictEqual } from 'node:util'
import * as v from 'valibot'
import type { RepositoryApi } from '../src/github/api/client.ts'
import { parseJson } from '../src/github/api/markers.ts'
import { treeFiles } from '../src/github/api/tree-files.ts'
import type { RepositoryState } from '../src/github/repository/state.ts'
import { BADGE_BRANCH } from '../src/github/workflows.ts'
import type { Channels } from '../src/registry/channels.ts'
import { InputError } from '../src/system/errors.ts'

const STATE_FILE = 'state.json'
const QUERY = `query BadgeBranch($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) { ref(qualifiedName: $ref) { target { ... on Commit { oid tree { oid } } } } }
}`

export interface Stored {
  format: 1
  /** The whole heads, as last seen. */
  channels: Channels
  repository: RepositoryState
}

export interface BadgeBranch {
  /** Undefined on a first run, or when the file is damaged: all of it can be learnt again. */
  stored?: Stored
  /** Commits these files, and no others, unless the branch holds them already. */
  save(stored: Stored, badges: Record<string, string>): Promise<void>
}

const storedSchema = v.looseObject({
  channels: v.record(v.string(), v.string()),
  repository: v.looseObject({
    trials: v.array(v.unknown()),
    proposals: v.array(v.unknown()),
    seen: v.array(v.string()),
  }),
})

function parseStored(text: string | undefined): Stored | undefined {
  const { format = 1 } = parseJson(v.object({ format: v.number() }), text) ?? {}
  if (format !== 1) throw new InputError(`${STATE_FILE} on ${BADGE_BRANCH} is from a newer dsh-lockstep. Upgrade.`)
  return parseJson(storedSchema, text) as Stored | undefined
}

export async function openBadgeBranch(api: RepositoryApi): Promise<BadgeBranch> {
  type Answer = { repository: { ref: { target: { oid: string; tree: { oid: string } } } | null } }
  const ref = `refs/heads/${BADGE_BRANCH}`
  const head = (await api.query<Answer>(QUERY, { ref })).repository.ref?.target
  const files = await treeFiles(api, head?.tree.oid)
  const before = parseStored(await files.read(STATE_FILE))
  return {
    stored: structuredClone(before),
    async save(stored, badges) {
      const text = `${JSON.stringify(stored, null, 2)}\n`
      const wanted = new Map([...Object.entries(badges), [STATE_FILE, text]])
      const isSame =
        isDeepStrictEqual(before, JSON.parse(text)) &&
        (await files.list('.')).length === wanted.size &&
        Object.entries(badges).every(([path, badge]) => files.holds(path, badge))
      if (isSame) return
      const tree = await (await treeFiles(api, undefined)).write(wanted)
      const commit = { message: 'Update the dsh badges', tree, parents: head ? [head.oid] : [] }
      const { sha } = await api.rest<{ sha: string }>('POST /git/commits', commit)
      if (head) await api.rest('PATCH /git/refs/{ref}', { ref: `heads/${BADGE_BRANCH}`, sha })
      else await api.rest('POST /git/refs', { ref, sha })
    },
  }
}

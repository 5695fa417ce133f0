// The serverless workflow's only storage: a branch of its own, with the badges and state.json.

import { isDeepStrictEqual } from 'node:util'
import * as v from 'valibot'
import { isRefusal, type RepositoryApi } from '../src/github/client.ts'
import { branchHead, createCommit } from '../src/github/git.ts'
import { parseJson } from '../src/github/markers.ts'
import { BADGE_BRANCH } from '../src/github/workflows.ts'
import { openState, type RepositoryState, STATE_FORMAT } from '../src/reconcile/state.ts'
import type { Channels } from '../src/registry/channels.ts'
import { InputError, messageOf } from '../src/system/errors.ts'
import { oneLine } from '../src/system/text.ts'

const STATE_FILE = 'state.json'

export interface StateFile {
  channels: Channels
  repository: RepositoryState
}

const list = v.array(v.unknown())
const fileSchema = v.object({
  channels: v.record(v.string(), v.string()),
  repository: v.variant('format', [
    v.looseObject({ format: v.literal(1), trials: list, releases: list, seen: v.array(v.string()) }),
    v.looseObject({ format: v.literal(STATE_FORMAT), checks: list, releases: list, bumps: list }),
  ]),
})

/** A file that is absent or damaged gives an empty state: all of it can be learnt again. */
export function parseStateFile(text: string | undefined): StateFile {
  const { format = STATE_FORMAT } = parseJson(v.object({ format: v.number() }), text) ?? {}
  if (format > STATE_FORMAT)
    throw new InputError(`${STATE_FILE} on ${BADGE_BRANCH} is from a newer dsh-lockstep. Upgrade.`)
  const { channels = {}, repository } = parseJson(fileSchema, text) ?? {}
  return { channels, repository: openState(repository) }
}

type Save = (stored: StateFile, badges: Record<string, string>) => Promise<void>

/** `save` commits these files, and no others, unless the branch holds them already. */
export async function openBadgeBranch(api: RepositoryApi): Promise<{ stored: StateFile; save: Save }> {
  let head = await branchHead(api, BADGE_BRANCH)
  let saved = await api.files(head?.tree).read(STATE_FILE)
  const save: Save = async (stored, badges) => {
    const files = api.files(head?.tree)
    const text = `${JSON.stringify({ format: STATE_FORMAT, ...stored }, null, 2)}\n`
    const wanted = new Map([...Object.entries(badges), [STATE_FILE, text]])
    const isSame =
      isDeepStrictEqual(parseJson(v.unknown(), saved), JSON.parse(text)) &&
      (await files.list('.')).length === wanted.size &&
      (await Promise.all(Object.entries(badges).map(([path, badge]) => files.holds(path, badge)))).every(Boolean)
    if (isSame) return
    const tree = await api.files().write(wanted)
    const commit = await createCommit(api, 'Update the dsh badges', tree, head?.commit)
    await pushBadges(api, commit, head !== undefined)
    head = { commit, tree }
    saved = text
  }
  return { stored: parseStateFile(saved), save }
}

async function pushBadges(api: RepositoryApi, sha: string, exists: boolean): Promise<void> {
  try {
    if (exists) await api.rest('PATCH /git/refs/{ref}', { ref: `heads/${BADGE_BRANCH}`, sha })
    else await api.rest('POST /git/refs', { ref: `refs/heads/${BADGE_BRANCH}`, sha })
  } catch (error) {
    // Only the answer may have been lost, and the state may say that a digest is on its way.
    if ((await branchHead(api, BADGE_BRANCH))?.commit === sha) return
    if (!isRefusal(error, 409, 422)) throw error
    const advice = 'If a ruleset or a branch protection rule covers that branch, exclude it.'
    throw new InputError(`GitHub refused the push to ${BADGE_BRANCH}: ${oneLine(messageOf(error))}. ${advice}`)
  }
}

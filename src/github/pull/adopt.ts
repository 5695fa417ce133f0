import type { Manifest } from '../../registry/manifest.ts'
import { exactVersion } from '../../registry/versions.ts'
import { markerIn } from '../api/markers.ts'
import type { Branch } from '../api/survey.ts'
import { treeFiles } from '../api/tree-files.ts'
import { readContents } from '../repository/contents.ts'
import type { KnownPull, Pair } from '../repository/state.ts'
import { hostsFor, requestSchema } from '../runs/request.ts'
import type { Session } from '../session.ts'

/** Our pull request as GitHub has it now, whether or not we remember it. */
export async function adoptPull(session: Session, { name, head, pull: open }: Branch): Promise<KnownPull | undefined> {
  const known = session.pull?.branch === name ? session.pull : undefined
  if (!head) return undefined
  // Where Actions may not open pull requests, the branch stands in for one.
  if (!open) return known?.number === undefined && known?.commit === head.commit ? known : undefined
  const earlier = known?.number === open.number ? known : undefined
  const remembered = earlier?.tree === head.tree ? earlier.edited : undefined
  return {
    branch: name,
    commit: head.commit,
    tree: head.tree,
    number: open.number,
    url: open.url,
    draft: open.isDraft,
    // The marker is written before each push of ours, so it knows a commit that a crash made us forget.
    pairs: earlier && (earlier.commit === head.commit || !head.stamp) ? earlier.pairs : markedPairs(session, open.body),
    summary: earlier?.summary ?? '',
    settled: earlier?.settled,
    chores: head.stamp?.chores ?? [],
    lockfiles: head.stamp?.lockfiles ?? [],
    edited: head.stamp ? undefined : (remembered ?? (await declarationsAt(session, head.tree, earlier))),
  }
}

function markedPairs({ contents }: Session, body: string): Pair[] {
  const marker = markerIn(requestSchema, body)
  const pairs = contents.plugins.flatMap(({ path }) =>
    (marker ? hostsFor(marker, path) : []).map((host) => ({ path, host })),
  )
  return pairs.filter(({ host }) => exactVersion(host) === host)
}

async function declarationsAt({ api }: Session, tree: string, earlier?: KnownPull): Promise<Record<string, Manifest>> {
  const { plugins, error } = await readContents(treeFiles(api, tree), tree)
  if (error) return earlier?.edited ?? {}
  return Object.fromEntries(plugins.map(({ path, declarations }) => [path, declarations]))
}

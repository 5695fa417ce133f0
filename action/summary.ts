import { summary } from '@actions/core'
import { renderResults } from '../src/render/work-list.ts'
import type { Result } from '../src/report/schema.ts'
import { git } from '../src/system/git.ts'

/** GitHub keeps 1 MiB of a summary, and a character can take three bytes. */
const MAX_CHARACTERS = 340_000

/** `root` is the checkout's. */
export async function writeSummary(results: Result[], root: string | undefined): Promise<void> {
  const { GITHUB_STEP_SUMMARY, GITHUB_SERVER_URL = 'https://github.com', GITHUB_REPOSITORY, GITHUB_SHA } = process.env
  if (!GITHUB_STEP_SUMMARY) return
  // For a pull request, GITHUB_SHA is a merge commit, while our workflows check out the head.
  const hasFindings = results.some(({ findings }) => findings.length > 0)
  const commit = root && hasFindings && GITHUB_REPOSITORY && (git(root, 'rev-parse', 'HEAD') || GITHUB_SHA)
  const source = commit ? { url: `${GITHUB_SERVER_URL}/${GITHUB_REPOSITORY}`, commit } : undefined
  const linked = results.map((result) => (result.path === undefined ? result : { ...result, source }))
  await summary.addRaw(`## dsh-lockstep\n\n${renderResults(linked, MAX_CHARACTERS)}`, true).write()
}

import { readFileSync } from 'node:fs'
import { WORKFLOW_FILE } from '../../src/github/workflows.ts'
import type { GitHubStandIn } from '../stand-ins/github/index.ts'

export const [OLD, NEW] = ['0.2.1-rc.2', '0.2.2-rc.1']

export const stored = (name: string) => readFileSync(new URL(`0.1.0/${name}`, import.meta.url), 'utf8')

/** Puts a recorded repository back on the stand-in, with the same ids and commits. */
export function restore(github: GitHubStandIn, recorded: any, workflow: string) {
  const { name, id, installation, commits, branches, issues } = recorded
  const repo = github.createRepository(name, {}, { id, private: recorded.private, install: false })
  if (installation) repo.install(installation)
  for (const { sha: _, files, date, ...commit } of commits) {
    const tree = github.git.withChanges(undefined, { ...files, [WORKFLOW_FILE]: stored(workflow) })
    github.git.put({ ...commit, type: 'commit', tree, date: new Date(date) })
  }
  repo.state.branches = new Map(Object.entries(branches))
  for (const { title, body, by, head, draft } of issues) {
    if (head) repo.openPull(head, { title, body, by }).draft = draft
    else repo.openIssue(title, { body, by })
  }
  repo.runs.length = 0
  return repo
}

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it, onTestFinished, vi } from 'vitest'
import { annotate } from '../../action/annotations.ts'
import { writeSummary } from '../../action/summary.ts'
import type { Finding, Result } from '../../src/report/schema.ts'
import { NEW, NEWER, result } from '../reconcile/facts.ts'
import { startGitHub } from '../stand-ins/github/index.ts'
import { annotationsIn } from '../stand-ins/github/workflows.ts'
import { folder } from '../support/folder.ts'

const gone = (symbol: string, fields: Partial<Finding> = {}): Finding => {
  return { stage: 'code', severity: 'error', code: 'gone', message: 'Gone.', symbol, file: 'x.ts', line: 1, ...fields }
}

function posted(results: Result[]) {
  const root = folder({ 'a/package.json': '{\n"dsh": {\n"bundle": {} } }', 'a/x.ts': '' })
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true)
  onTestFinished(() => write.mockRestore())
  annotate(results, results, root)
  return annotationsIn(write.mock.calls.map(([text]) => text).join(''))
}

it('marks each source line once for all hosts, and package.json where the file is not in the checkout', () => {
  const findings = [
    gone('moved', { successor: 'there', otherPlaces: [{ file: 'x.ts', line: 8 }] }),
    gone('built', { severity: 'warning', file: 'dist/x.js' }),
  ]
  expect(posted([NEW, NEWER].map((host) => result('broken', 'a', host, { findings })))).toMatchObject([
    { level: 'failure', path: 'a/x.ts', line: 1, title: `a on dsh ${NEW}, ${NEWER}: moved` },
    { level: 'failure', path: 'a/x.ts', line: 8, message: 'Gone.\nSuccessor: there' },
    { level: 'warning', path: 'a/package.json', line: 3 },
  ])
})

it("keeps within GitHub's limits, with every symbol before any second line", () => {
  const otherPlaces = Array.from({ length: 30 }, (_, index) => ({ file: 'x.ts', line: index + 2 }))
  const findings = [...'abcdefgh'].map((symbol) => gone(symbol, { otherPlaces, message: 'x'.repeat(8000) }))
  const annotations = posted([result('broken', 'a', NEW, { findings })])
  expect(annotations.map(({ title }) => title!.at(-1)).join('')).toBe('abcdefgha')
  expect(annotations[0]!.message.length).toBeLessThanOrEqual(4096)
})

it('links the lines of the summary at the commit that is checked out', async () => {
  const github = await startGitHub()
  onTestFinished(github.close)
  const repository = github.createRepository('ada/a', { 'a/x.ts': '' })
  const file = join(folder({ summary: '' }), 'summary')
  const env = { GITHUB_STEP_SUMMARY: file, GITHUB_REPOSITORY: 'ada/a', GITHUB_SHA: 'a-merge-commit' }
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value)
  onTestFinished(() => void vi.unstubAllEnvs())
  await writeSummary([result('broken', 'a', NEW, { findings: [gone('moved')] })], repository.checkout(folder()))
  expect(readFileSync(file, 'utf8')).toContain(`/ada/a/blob/${repository.head()}/a/x.ts#L1)`)
})

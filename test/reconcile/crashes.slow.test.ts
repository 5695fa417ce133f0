// A story is played once for each of its writes, with that write failing. Every telling must end the same way.
import { expect, it } from 'vitest'
import { BRANCH, github, monorepo, NEW, NEWER, type Scene, scene } from './scene.ts'

const judge = ({ plugin, dsh }: { plugin: string; dsh: string }) =>
  plugin === 'b' && dsh === NEWER ? 'broken' : 'compatible'

/** As the bot does after a crash: the old state, and the same work again. */
async function insist(s: Scene, step: () => Promise<unknown>) {
  await step().catch(() => s.sync({ changed: true, runs: s.repo.runs.map(({ id }) => id) }))
}

async function story(failing: number, fault: { status: number } | { loseAnswer: 'reset' }) {
  const s = await scene(monorepo())
  let writes = 0
  github.intercept(async ({ kind }) => (kind === 'write' && ++writes === failing ? fault : undefined))
  for (const [version, tag] of [[NEW], [NEWER, 'alpha']]) {
    await insist(s, () => s.release(version!, tag))
    while (s.queued.length > 0) await insist(s, () => s.answer(judge))
  }
  const ending = {
    pulls: s.repo.pulls.map(({ state, draft, title }) => ({ state, draft, title })),
    issues: s.repo.issues.map(({ state, title }) => ({ state, title })),
    commits: s.repo.log(BRANCH).length,
    files: s.repo.files(BRANCH),
  }
  return { writes, ending }
}

it.each([{ status: 502 }, { loseAnswer: 'reset' as const }])('ends the same after %j on any write', async (fault) => {
  const { writes, ending } = await story(0, fault)
  expect(ending).toMatchObject({ pulls: [{ draft: false }], issues: [{ state: 'open' }], commits: 2 })
  for (let failing = 1; failing <= writes; failing++) {
    expect((await story(failing, fault)).ending, `write ${failing}`).toEqual(ending)
  }
})

it('leaves a rate limit to the caller', async () => {
  const s = await scene()
  github.intercept(async ({ kind }) => (kind === 'write' ? { rateLimit: 'secondary', seconds: 60 } : undefined))
  await expect(s.release(NEW)).rejects.toMatchObject({ response: { headers: { 'retry-after': '60' } } })
})

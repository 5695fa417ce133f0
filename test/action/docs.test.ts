import { globSync, readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { parse } from 'yaml'
import { table } from '../../src/render/markdown.ts'

type Entries = Record<string, { description: string; default?: string }>

it('lists the inputs and outputs of action.yml in docs/action.md (`npm test -- -u` rewrites them)', async () => {
  const action: { inputs: Entries; outputs: Entries } = parse(readFileSync('action.yml', 'utf8'))
  const inputs = Object.entries(action.inputs).map(([name, input]) => [
    `\`${name}\``,
    input.default ? `\`${input.default}\`` : '',
    input.description,
  ])
  const outputs = Object.entries(action.outputs).map(([name, { description }]) => [`\`${name}\``, description])
  const tables = `${table(['Input', 'Default', 'Meaning'], inputs)}\n\n${table(['Output', 'Meaning'], outputs)}`
  const [before, , after] = readFileSync('docs/action.md', 'utf8').split('<!-- action.yml -->')
  await expect([before, `\n\n${tables}\n\n`, after].join('<!-- action.yml -->')).toMatchFileSnapshot(
    '../../docs/action.md',
  )
})

it("turns setup-node's cache off in every example, since it fails in a pnpm repository", () => {
  const pages = ['README.md', 'README.zh.md', ...globSync('docs/*.md')].map((file) => readFileSync(file, 'utf8'))
  const steps = pages.join('\n').match(/- uses: actions\/setup-node.*(\n(?!\s*- ) .*)*/g) ?? []
  expect(steps).not.toEqual([])
  for (const step of steps) expect(step).toContain('package-manager-cache: false')
})

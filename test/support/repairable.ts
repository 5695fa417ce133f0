// A plugin whose icon the host has renamed, and made-up results that follow its code.
import { readFileSync } from 'node:fs'
import { posix } from 'node:path'
import type { Finding } from '../../src/report/schema.ts'
import type { Judge } from '../stand-ins/runner.ts'

const SAMPLE = new URL('../field/ui-own-boundary-ok/', import.meta.url)
const sample = (file: string) => readFileSync(new URL(file, SAMPLE), 'utf8')

export const SUCCESSOR = 'IconCheckOutlineRegular'
export const GONE: Finding = {
  stage: 'browser',
  severity: 'error',
  code: 'gone',
  message: 'The icon is gone.',
  symbol: 'dsh-client-ui-primitives#IconCheckOutline16',
  successor: `dsh-client-ui-primitives#${SUCCESSOR}`,
  file: 'client.js',
  line: 13,
}

export function repairablePlugin(name: string, host: string, folder = '.') {
  const manifest = { ...JSON.parse(sample('package.json')), name, peerDependencies: { '@deepseek-ai/dsh-tools': host } }
  const files = { 'package.json': manifest, 'client.js': sample('client.js'), 'index.js': sample('index.js') }
  return Object.fromEntries(Object.entries(files).map(([file, content]) => [posix.join(folder, file), content]))
}

export const resultWith = (...findings: Finding[]): ReturnType<Judge> => ({
  verdict: findings.some(({ severity }) => severity === 'error') ? 'broken' : 'compatible',
  findings,
})

export const isRepaired = ({ read }: Parameters<Judge>[0]) => read('client.js')?.includes(SUCCESSOR) ?? false

/** On every host but `old`, the icon is missed until the code names its successor. */
export function missesIcon(old: string, finding = GONE): Judge {
  return (asked) =>
    asked.dsh !== old && asked.read('client.js') && !isRepaired(asked) ? resultWith(finding) : 'compatible'
}

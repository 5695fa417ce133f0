import { valueAt } from '../system/values.ts'

const SHORTHAND = /(?<service>[a-z]+):(?!\/)/
const SERVER = /(?:[\w+]+:\/\/)?(?:[^@/]+@)?(?:www\.)?(?<server>[\w-]+\.[\w.-]+)(?::\d+(?=\/[^/]+\/))?[:/]/
const NAME = /(?<name>[\w-]+\/[\w.-]+?)(?:\.git)?(?:[/#]|$)/
const ADDRESS = new RegExp(`^(?:${SHORTHAND.source}|${SERVER.source})?${NAME.source}`, 'i')
const MAX_CHARACTERS = 500

/** The `owner/name` that a git address or a manifest's `repository` field names. A bare name is on GitHub. */
export function repositoryOf(field: unknown): { name: string; isOnGitHub: boolean } | undefined {
  const address = valueAt(field, 'url') ?? field
  if (typeof address !== 'string') return undefined
  const {
    service = 'github',
    server = `${service}.com`,
    name,
  } = ADDRESS.exec(address.slice(0, MAX_CHARACTERS))?.groups ?? {}
  return name ? { name, isOnGitHub: server.toLowerCase() === 'github.com' } : undefined
}

export function githubRepositoryOf(field: unknown): string | undefined {
  const repository = repositoryOf(field)
  return repository?.isOnGitHub ? repository.name : undefined
}

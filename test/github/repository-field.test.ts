import { expect, it } from 'vitest'
import { githubRepositoryOf, repositoryOf } from '../../src/registry/repository-field.ts'

it.each([
  ['ada/greeter', true],
  ['github:ada/greeter#main', true],
  ['git@github.com:ada/greeter.git', true],
  ['https://www.GitHub.com/ada/greeter/tree/main/packages/a', true],
  ['ssh://git@github.com:22/ada/greeter.git', true],
  [{ type: 'git', url: 'git+https://github.com/ada/greeter.git' }, true],
  ['gitlab:ada/greeter', false],
  ['https://git.example.com:8443/ada/greeter.git', false],
  ['https://github.com.example/ada/greeter', false],
  ['https://github.com@git.example/ada/greeter', false],
])('%j names ada/greeter', (field, isOnGitHub) => {
  expect(repositoryOf(field)).toEqual({ name: 'ada/greeter', isOnGitHub })
  expect(githubRepositoryOf(field)).toBe(isOnGitHub ? 'ada/greeter' : undefined)
})

it.each([undefined, '', 'greeter', 'https://github.com/ada', { url: 7 }])('%j names no repository', (field) => {
  expect(repositoryOf(field)).toBeUndefined()
})

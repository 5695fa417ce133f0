import { botWorkflow, WORKFLOW_FILE } from '../../src/github/workflows.ts'
import type { GitHubStandIn } from '../stand-ins/github/index.ts'
import type { RegistryStandIn } from '../stand-ins/registry.ts'

/** A path in the repository, so that no test names an address that somebody could register. */
export const USES = './.github/dsh-lockstep'
export const PEER = '@deepseek-ai/dsh-tools'

/** The package is named `<owner>-<name>`, and declares `range` for the host. */
export function pluginManifest(fullName: string, range: string, version = '1.0.0') {
  return {
    name: fullName.replace('/', '-'),
    version,
    repository: `github:${fullName}`,
    dsh: { bundle: { patch: 'cordis.patch.yml' } },
    peerDependencies: { [PEER]: range },
  }
}

/** A published plugin whose repository has the App and the bot's workflow, and was last pushed to a week ago. */
export function createPlugin(
  { github, registry }: { github: GitHubStandIn; registry: RegistryStandIn },
  fullName: string,
  range: string,
  files = {},
) {
  const manifest = pluginManifest(fullName, range)
  registry.publish(manifest)
  const all = {
    'package.json': manifest,
    'cordis.patch.yml': '[]\n',
    [WORKFLOW_FILE]: botWorkflow({ uses: USES }),
    ...files,
  }
  const repository = github.createRepository(fullName, all)
  repository.state.pushedAt = new Date(Date.now() - 7 * 86_400_000)
  return repository
}

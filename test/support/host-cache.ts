// Our cache keeps hosts by their registry's address, so a test with a registry of its own would install both again.
import { execFileSync } from 'node:child_process'
import { globSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs'
import { basename, join } from 'node:path'
import { inject } from 'vitest'
import { hostsFolder } from '../../src/host/host.ts'
import { openRegistry } from '../../src/registry/registry.ts'
import type { RegistryStandIn } from '../stand-ins/registry.ts'
import { lockstep } from './command.ts'
import { NEW_HOST, OLD_HOST } from './hosts.ts'

/** The environment of a command that uses this registry, and has the real hosts and their snapshots already. */
export async function withRealHosts(registry: RegistryStandIn, hosts = [OLD_HOST, NEW_HOST]) {
  const { DSH_LOCKSTEP_CACHE: shared = '', npm_config_registry: url = '' } = inject('realHosts')
  const { code, stdout, stderr } = await lockstep(['changes', '--all', '--from', OLD_HOST, '--dsh', NEW_HOST])
  if (code !== 0) throw new Error(stderr + stdout.slice(-2000))
  // It goes with the shared cache, when all tests are done.
  const cache = mkdtempSync(join(shared, 'own-'))
  const folderIn = (root: string, address: string) =>
    join(root, 'hosts-2', basename(hostsFolder(openRegistry({ registry: address }))))
  const own = folderIn(cache, registry.url)
  for (const dsh of hosts) {
    const [from, to] = [join(folderIn(shared, url), dsh), join(own, dsh)]
    const below = (folder: string, except: string) =>
      readdirSync(folder).flatMap((name) => (name === except ? [] : join(folder, name)))
    mkdirSync(join(to, 'node_modules'), { recursive: true })
    execFileSync('cp', ['-a', ...below(from, 'node_modules'), to])
    execFileSync('cp', ['-al', ...below(join(from, 'node_modules'), '@deepseek-ai'), join(to, 'node_modules')])
    // A link to the host's own files would make it reload them, in another test's page.
    execFileSync('cp', ['-a', join(from, 'node_modules/@deepseek-ai'), join(to, 'node_modules')])
  }
  execFileSync('cp', ['-al', join(shared, 'tools'), cache])
  symlinkSync(join(shared, 'pnpm-store'), join(cache, 'pnpm-store'))
  // Node's compile cache holds only for the paths that it was made with.
  for (const compiled of globSync('*/derived/compiled', { cwd: own })) rmSync(join(own, compiled), { recursive: true })
  return { ...registry.env, DSH_LOCKSTEP_CACHE: cache }
}

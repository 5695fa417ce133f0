// The packages of the real dsh 0.2.1-rc.2, for registries that do not have it. Its makers publish it on PyPI as one
// executable with the release's node_modules inside. A plugin row copies those out, and each is packed as it was published.
import { execFile } from 'node:child_process'
import { createHash } from 'node:crypto'
import { chmodSync, globSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, normalize, relative } from 'node:path'
import { promisify } from 'node:util'
import type { PublishedManifest, Registry } from '../../src/registry/registry.ts'
import { unpackProgram } from '../../src/registry/tarball.ts'
import { HOST_SCOPE } from '../../src/registry/versions.ts'
import { cachedFolder, cachePath } from '../../src/system/cache.ts'
import { scratchFolder } from '../../src/system/cleanup.ts'
import { installPrograms } from '../support/system.ts'
import { packFiles } from '../support/tarball.ts'

const WHEEL = 'deepseek-harness-runtime-bin==0.2.1rc2'
const LINUX_X64 = 'sha256:0a0a4eb85a22cd9339972e6a5ced77a27ec791353a5b220e3e10b8cdbbdeca39'
const PROGRAM = 'deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-linux-x64'
/** The wheel leaves this package out, and the host only needs it to be there. npm's nearest copy takes its place. */
const LEFT_OUT = { name: `${HOST_SCOPE}libreoffice-kit`, version: '0.1.5', nearest: '0.1.1' }

const COPY_OUT = `import fs from 'node:fs'
export function apply() {
  function copy(from, to) {
    if (!fs.statSync(from).isDirectory()) return fs.writeFileSync(to, fs.readFileSync(from))
    fs.mkdirSync(to, { recursive: true })
    const names = fs.readdirSync(from).filter((name) => !from.endsWith('/node_modules') || name === '@deepseek-ai')
    for (const name of names) copy(from + '/' + name, to + '/' + name)
  }
  copy(process.argv[1].replace(/\\/node_modules\\/.*|\\/[^/]*$/, '') + '/node_modules', process.env.OUT)
  process.exit(0)
}`

const run = promisify(execFile)
const readJson = (file: string) => JSON.parse(readFileSync(file, 'utf8'))

async function copyOut(folder: string) {
  if (process.platform !== 'linux' || process.arch !== 'x64')
    throw new Error('Your npm registry lacks dsh 0.2.1-rc.2, and its wheel can be unpacked only on Linux x64.')
  await installPrograms(['python3-pip', 'bubblewrap'])
  const at = (name: string) => join(folder, name)
  writeFileSync(at('requirements.txt'), `${WHEEL} --hash=${LINUX_X64}\n`)
  const pip = ['-m', 'pip', 'download', '--quiet', '--no-deps', '--only-binary=:all:', '--require-hashes']
  await run('python3', [...pip, '-r', at('requirements.txt'), '-d', folder])
  await run('python3', ['-m', 'zipfile', '-e', at(globSync('*.whl', { cwd: folder })[0]!), folder])
  for (const program of [PROGRAM, `${PROGRAM}-rg`]) chmodSync(at(program), 0o755)
  writeFileSync(at('package.json'), '{ "name": "copy-out", "version": "1.0.0", "type": "module" }')
  writeFileSync(at('row.js'), COPY_OUT)
  writeFileSync(at('patch.yml'), JSON.stringify([{ insert: [{ id: 'copy-out', name: `file://${at('row.js')}` }] }]))
  const offline = ['--unshare-net', '--ro-bind', '/', '/', '--dev', '/dev', '--bind', folder, folder]
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    TMPDIR: folder,
    DSH_TELEMETRY_DISABLED: '1',
    OUT: at('node_modules'),
  }
  await run('bwrap', [...offline, at(PROGRAM), '--profile', 'web', '--patch', at('patch.yml'), '--no-open'], {
    cwd: folder,
    env,
  })
}

/** What `pnpm publish` makes of a workspace's manifest. A package that is not in the wheel is for another platform. */
function asPublished({ devDependencies: _, ...manifest }: any, versions: Map<string, string>) {
  for (const field of ['dependencies', 'optionalDependencies', 'peerDependencies']) {
    for (const [name, spec] of Object.entries<string>(manifest[field] ?? {})) {
      if (!spec.startsWith('workspace:')) continue
      if (versions.has(name)) manifest[field][name] = spec.replace(/^workspace:\*?/, '') + versions.get(name)
      else delete manifest[field][name]
    }
  }
  return manifest
}

function packAll(folders: string[], into: string) {
  const manifests = new Map(folders.map((folder) => [folder, readJson(join(folder, 'package.json'))]))
  const byName = new Map([...manifests].map(([folder, manifest]) => [manifest.name, { folder, manifest }]))
  const versions = new Map([...byName].map(([name, { manifest }]) => [name, manifest.version]))
  return [...byName.values()].map(({ folder, manifest }, index) => {
    const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
      .filter((path) => !path.startsWith('node_modules/'))
    const published = asPublished(manifest, versions)
    const files = Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path))]))
    // The executable keeps no `#!` lines, and no file modes.
    for (const bin of Object.values<string>(typeof manifest.bin === 'object' ? manifest.bin : {}).map(normalize))
      if (files[bin]) files[bin] = Buffer.from(String(files[bin]).replace(/^(#!.*)?(?=\n)/, '#!/usr/bin/env node'))
    const bytes = packFiles({ ...files, 'package.json': JSON.stringify(published, null, 2) }, paths)
    writeFileSync(join(into, `${index}.tgz`), bytes)
    const integrity = `sha512-${createHash('sha512').update(bytes).digest('base64')}`
    return { ...published, dist: { tarball: `${index}.tgz`, integrity } }
  })
}

/** Each manifest's `dist.tarball` is a file. They are made once, and kept in the cache. */
export async function wheelPackages(registry: Registry): Promise<PublishedManifest[]> {
  const folder = cachePath('wheel-packages', LINUX_X64.slice(-12))
  await cachedFolder(folder, async (staging) => {
    using scratch = scratchFolder()
    await copyOut(scratch.path)
    const filler = join(scratch.path, 'node_modules', LEFT_OUT.name)
    mkdirSync(filler)
    const nearest = (await registry.listing(LEFT_OUT.name))!.versions[LEFT_OUT.nearest]!
    await unpackProgram(await registry.tarball(nearest), filler)
    const { peerDependencies: _, optionalDependencies: __, ...kept } = readJson(join(filler, 'package.json'))
    writeFileSync(join(filler, 'package.json'), JSON.stringify({ ...kept, version: LEFT_OUT.version }))
    const manifests = globSync(`**/node_modules/${HOST_SCOPE}*/package.json`, { cwd: scratch.path }).sort()
    const folders = manifests.map((file) => join(scratch.path, dirname(file)))
    writeFileSync(join(staging, 'index.json'), JSON.stringify(packAll(folders, staging)))
  })
  const manifests: PublishedManifest[] = readJson(join(folder, 'index.json'))
  return manifests.map((manifest) => ({
    ...manifest,
    dist: { ...manifest.dist, tarball: join(folder, manifest.dist.tarball) },
  }))
}

// The files of a plugin that run on each side: the build that it ships, and the source that it is made from.

import { posix } from 'node:path'
import { originalPositionFor, TraceMap } from '@jridgewell/trace-mapping'
import type { Files } from '../plugin/files.ts'
import { patchFilesOf } from '../plugin/patches.ts'
import { browserScriptOf, exportTarget, type Manifest } from '../registry/manifest.ts'
import type { Place } from '../report/schema.ts'
import { messageOf } from '../system/errors.ts'
import { firstAbove, isRecord, remembered } from '../system/values.ts'
import { type Aliases, readAliases } from './aliases.ts'
import { type Located, nodeAt } from './definitions.ts'
import { type Node, parseScript, type Script } from './parse.ts'
import type { Side } from './snapshot.ts'

const MAX_FILE_CHARACTERS = 32 * 2 ** 20
const MAX_CHARACTERS = 96 * 2 ** 20
const CODE = /\.([cm]?[jt]s|[jt]sx)$/
const ENDINGS = ['', '.ts', '.tsx', '.mts', '.js', '.jsx', '.mjs', '.cjs']
const NOT_SOURCE = /(^|\/)(_*tests?_*|e2e|scripts|fixtures)\/|\.(test|spec|d)\.\w+$/
const IMPORT = /(?:from|import|require)\s*\(?\s*["']([^"'?\n]{1,300})/g
const EXPORTS_APPLY = /export\s+(async\s+)?(function|const)\s+apply\b|__ModuleLoader__/

export interface PluginFile {
  /** From the plugin's folder. */
  path: string
  text: string
  side: Side
  /** Users get this very file. Otherwise it is the source of one that they get. */
  isShipped: boolean
  isEntry: boolean
  /** Absent for a style sheet or a patch file. */
  script?: Script
}

export class PluginCode {
  readonly files: PluginFile[] = []
  /** Each file that could not be read, and why. */
  readonly notRead: string[] = []
  readonly manifest: Manifest
  readonly #read: Files['read']
  readonly #paths: Set<string>
  readonly #aliases: Aliases
  readonly #loaded = new Map<string, PluginFile | undefined>()
  readonly #maps = new Map<string, Promise<TraceMap | undefined>>()
  readonly #lineStarts = new Map<string, number[]>()
  #importers?: Map<PluginFile | undefined, Located[]>
  #size = 0

  private constructor(manifest: Manifest, paths: string[], read: Files['read'], aliases: Aliases) {
    this.#aliases = aliases
    this.manifest = manifest
    this.#paths = new Set(paths)
    this.#read = read
  }

  /** Runs nothing. `folder` is the plugin's, among the files. */
  static async read(files: Files, folder: string, manifest: Manifest): Promise<PluginCode> {
    const paths = (await files.list(folder)).map((path) => posix.relative(folder, path)).sort()
    const read: Files['read'] = (path) => files.read(posix.join(folder, path))
    const code = new PluginCode(manifest, paths, read, await readAliases(manifest, paths, read))
    const { exports, main } = manifest
    const subpaths =
      isRecord(exports) && Object.keys(exports)[0]?.startsWith('.')
        ? Object.entries(exports)
        : [['.', exports] as const]
    const page = browserScriptOf(manifest)
    const chunks = page
      ? paths.filter((path) => path.startsWith(posix.normalize(page).replace(/js$/, '')) && CODE.test(path))
      : []
    let patches = ''
    for (const path of patchFilesOf(manifest))
      patches += (await code.#load(posix.normalize(path), 'server', true, false))?.text.replace(/(^|\s)#.*/g, '') ?? ''
    // The host loads a subpath only when a row names it. A package that is no bundle is mounted by someone else's rows.
    const isMounted = (subpath: string): boolean =>
      subpath === '.' || !patches || patches.includes(manifest.name + subpath.slice(1))
    const server = [
      main ?? (exports ? undefined : 'index.js'),
      ...subpaths
        .filter(([name]) => !name.startsWith('./client') && isMounted(name))
        .map(([, value]) => exportTarget(value, ['node', 'import'])),
      ...(patches.match(/(?<=name:\s{0,9}["']?)\.\/[^\s"',}]+/g) ?? []),
    ]
    const entries = [
      ...server
        .filter((path) => typeof path === 'string')
        .map((path) => ({ path: posix.normalize(path), side: 'server' as const })),
      ...[...(page ? [posix.normalize(page)] : []), ...chunks].map((path) => ({ path, side: 'page' as const })),
    ]
    for (const { path, side } of entries) await code.#load(code.#find(path), side, true, true)
    for (const { path, side } of entries)
      await code.#load(code.#find(path.replace(/^(lib|dist|build|out)\//, 'src/')), side, false, true)
    // Where the source is not laid out like the build, each file that can start a plugin is taken for an entry.
    const sidesWithSource = new Set(code.files.filter(({ isShipped }) => !isShipped).map(({ side }) => side))
    for (const path of paths.filter((one) => one.startsWith('src/') && CODE.test(one) && !NOT_SOURCE.test(one))) {
      const side = /client/.test(path) ? 'page' : 'server'
      const isNew =
        !sidesWithSource.has(side) && !code.#loaded.has(`server ${path}`) && !code.#loaded.has(`page ${path}`)
      if (isNew && (page || side === 'server') && EXPORTS_APPLY.test((await code.#read(path).catch(() => '')) ?? ''))
        await code.#load(path, side, false, true)
    }
    // A bundle of rows alone names no entry, and has no code.
    for (const [side, path] of [
      ['server', main ?? exportTarget(subpaths.find(([name]) => name === '.')?.[1], ['node', 'import'])],
      ['page', page],
    ]) {
      const wasFound = [...code.#loaded.keys()].some((key) => key.startsWith(`${side} `) && CODE.test(key))
      if (typeof path === 'string' && !wasFound)
        code.notRead.push(`${posix.normalize(path)}, which is not built and has no source that we could find.`)
    }
    return code
  }

  #resolve(from: string, spec: string): string | undefined {
    const paths = spec.startsWith('.') ? [posix.join(posix.dirname(from), spec)] : this.#aliases(spec)
    return paths.map((path) => this.#find(path)).find(Boolean)
  }

  /** The file that a path names, as Node or a TypeScript compiler would find it. */
  #find(path: string): string | undefined {
    const stem = path.replace(/\.[cm]?jsx?$|\/$/, '')
    const candidates = [
      path,
      ...ENDINGS.map((ending) => stem + ending),
      ...ENDINGS.map((ending) => `${stem}/index${ending}`),
    ]
    return candidates.find((one) => this.#paths.has(one) && (CODE.test(one) || one.endsWith('.css')))
  }

  async #load(
    path: string | undefined,
    side: Side,
    isShipped: boolean,
    isEntry: boolean,
  ): Promise<PluginFile | undefined> {
    if (!path || /\.d\.[cm]?ts$/.test(path)) return undefined
    const key = `${side} ${path}`
    if (this.#loaded.has(key)) return this.#loaded.get(key)
    this.#loaded.set(key, undefined)
    let text: string | undefined
    try {
      text = await this.#read(path)
      if (text === undefined) return undefined
      this.#size += text.length
      if (text.length > MAX_FILE_CHARACTERS) throw new Error('it is larger than 32 MB')
      if (this.#size > MAX_CHARACTERS) throw new Error("the plugin's code is larger than 96 MB")
      const file = {
        path,
        text,
        side,
        isShipped,
        isEntry,
        script: CODE.test(path) ? parseScript(path, text) : undefined,
      }
      this.#loaded.set(key, file)
      this.files.push(file)
    } catch (error) {
      this.notRead.push(`${path}, which could not be read: ${messageOf(error)}.`)
    }
    const file = this.#loaded.get(key)
    for (const { 0: whole, 1: spec = '', index } of CODE.test(path) ? (text?.matchAll(IMPORT) ?? []) : []) {
      const other = this.#resolve(path, spec)
      // An import may be commented out.
      if (other && (!file || nodeAt(file, index + whole.length)?.type === 'Literal'))
        await this.#load(other, side, isShipped, false)
    }
    return file
  }

  /** The `import` and `export … from` statements that name a file. */
  importersOf(imported: PluginFile): Located[] {
    this.#importers ??= Map.groupBy(
      this.files.flatMap((file): Located[] =>
        (file.script?.program.body ?? []).flatMap((node: Node) => (node.source ? { file, node } : [])),
      ),
      ({ file, node }) => this.imported(file, node.source.value),
    )
    return this.#importers.get(imported) ?? []
  }

  imported(from: PluginFile, spec: string): PluginFile | undefined {
    return this.#loaded.get(`${from.side} ${this.#resolve(from.path, spec)}`)
  }

  #startsOf({ path, text }: PluginFile): number[] {
    return remembered(this.#lineStarts, path, () => [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)])
  }

  /** Lines and columns count from 1. */
  offsetAt(file: PluginFile, line: number, column: number): number {
    return (this.#startsOf(file)[line - 1] ?? 0) + column - 1
  }

  placeAt(file: PluginFile, offset: number): Promise<Place> {
    const starts = this.#startsOf(file)
    const line = firstAbove(starts, (start) => start > offset)
    return this.inSource(file.path, line, offset - (starts[line - 1] ?? 0) + 1)
  }

  /** A position in a build, taken to its source where a source map leads to a file that the plugin has. */
  async inSource(path: string, line: number, column: number): Promise<Place> {
    const map = await remembered(this.#maps, path, () => this.#mapOf(path).catch(() => undefined))
    const original = map && originalPositionFor(map, { line, column: Math.max(0, column - 1) })
    const parts = original?.source ? posix.join(posix.dirname(path), original.source).split('/') : []
    // Bundlers write sources from many bases, so the longest ending that exists is taken.
    const file = parts
      .map((_, index) => parts.slice(index).join('/'))
      .find((one) => this.#paths.has(one) && !original?.source?.includes('node_modules'))
    return file && original?.line ? { file, line: original.line } : { file: path, line }
  }

  async #mapOf(path: string): Promise<TraceMap | undefined> {
    const text = this.files.find((file) => file.path === path)?.text ?? ''
    const [, inline] =
      /^sourceMappingURL=data:[^,]*base64,(\S+)/.exec(text.slice(text.lastIndexOf('sourceMappingURL='))) ?? []
    const json = inline
      ? Buffer.from(inline, 'base64').toString()
      : this.#paths.has(`${path}.map`) && (await this.#read(`${path}.map`))
    return json ? new TraceMap(json) : undefined
  }
}

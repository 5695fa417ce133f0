// What an installed host's files say of its API: exports, events, services, slots, CSS names and its own catalogues.
import { existsSync, globSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { init, parse } from 'es-module-lexer'
import { exportTarget, installedManifest } from '../registry/manifest.ts'
import { HOST_PACKAGE, HOST_SCOPE } from '../registry/versions.ts'
import { isRecord } from '../system/values.ts'
import type { Side, Snapshot } from './snapshot.ts'

const CATALOGUE =
  /^([ \t]*)(?:export )?const (SERVICE_API|EVENT_API|TYPE_API|CLIENT_SLOT_API|INHERITED_CTX_API) = (\[$.*?^\1\])/gms
/** `emit("a/b"`, also with a carrier before the name, and the host's own helpers such as `emitAgentEvent`. */
export const DISPATCH =
  /(?:emit|serial|parallel|waterfall|bail|dispatch|notify)\w{0,40}\((?:[^"'`;\n]{0,120},)?\s*["'`]([\w./-]+)["'`]/gi
const NAMED = /(?<!\.on(?:ce)?\()["']([a-z][\w.-]*(?:\/[\w.-]+)+)["']/g
export const PROVIDED = /(?:super\(\w+,\s*|provide\()["'`]([\w.]+)["'`]/g
export const SLOT = /kind:\s*["'`](?<=([\w.-]+)["']?:\s*\{\s*kind:\s*["'`])(\w+)["'`],\s*scope:\s*["'`]([\w-]+)["'`]/g
export const CLASS = /(?<=["'.\s])(?:[\w-]{5,8}_[a-z]\w*|_[a-z]\w*_[\da-z]{5}_\d+)/g
const ATTRIBUTE = /\bdata-[a-z][\w-]*|\.dataset\.\w+/g

export interface Export {
  signature?: string
  /** The start of its code. */
  source?: string
}

export interface HostFiles {
  /** Undefined for a module whose exports cannot be listed. */
  modules: Record<string, Record<string, Export> | undefined>
  /** The code of each list, by its name. */
  catalogues: Record<string, string>
  /** Names that the code sends as events, and every other quoted name of that form. */
  dispatched: Set<string>
  named: Set<string>
  services: Set<string>
  slots: Record<string, string>
  classes: Set<string>
  attributes: Set<string>
  /** How often the host's code reads each name of a module. */
  reads: Map<string, number>
}

function isOfSide(file: string, side: Side): boolean {
  const isPage = /(^|\/)client[.\w-]*\.js$|^dist\/assets\/index/.test(file) && !file.endsWith('.node.js')
  return side === 'page' ? isPage : !isPage
}

/** The folder is the one that holds the host's node_modules. */
export async function readHostFiles(folder: string, side: Side): Promise<HostFiles> {
  await init
  const found: HostFiles = {
    modules: {},
    catalogues: {},
    dispatched: new Set(),
    named: new Set(),
    services: new Set(),
    slots: {},
    classes: new Set(),
    attributes: new Set(),
    reads: new Map(),
  }
  const scope = join(folder, 'node_modules', HOST_SCOPE)
  for (const name of readdirSync(scope)) {
    const root = join(scope, name)
    const listed = (path: string): string[] =>
      existsSync(join(root, path)) ? readdirSync(join(root, path)).map((file) => `${path}/${file}`) : []
    // lib/types repeats each package's code, so only a catalogue is taken from there.
    const files = [
      ...listed('lib'),
      ...listed('dist/assets'),
      ...listed('lib/types').filter((file) => file.includes('catalog')),
    ]
    for (const file of files.filter((path) => /\.(js|css)$/.test(path) && isOfSide(path, side))) {
      scan(readFileSync(join(root, file), 'utf8'), name, side, found)
    }
    if (side === 'server') readExports(root, HOST_SCOPE + name, found)
  }
  return found
}

function scan(whole: string, packageName: string, side: Side, found: HostFiles): void {
  // A catalogue can name what the code no longer has.
  const text = !whole.includes('_API = [')
    ? whole
    : whole.replace(CATALOGUE, (_, __, name, list) => {
        found.catalogues[name] = list
        return ''
      })
  const collect = (pattern: RegExp, into: Set<string>): void => {
    for (const match of text.matchAll(pattern)) into.add(match[1] ?? match[0])
  }
  collect(DISPATCH, found.dispatched)
  collect(NAMED, found.named)
  collect(PROVIDED, found.services)
  if (side === 'server') return
  collect(CLASS, found.classes)
  for (const [name] of text.matchAll(ATTRIBUTE)) found.attributes.add(attributeOf(name))
  for (const [, slot = '', kind, scope] of text.matchAll(SLOT))
    found.slots[slot] = `a ${kind} slot of ${scope} scope, in ${packageName}`
  for (const [, name = ''] of text.matchAll(/\b_deepseek_ai_\w+\.(\w+)/g))
    found.reads.set(name, (found.reads.get(name) ?? 0) + 1)
}

/** `.dataset.aB` is `data-a-b`. */
export function attributeOf(written: string): string {
  return written.replace('.dataset.', 'data-').replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)
}

function readExports(root: string, name: string, { modules }: HostFiles): void {
  const { exports, main = 'index.js' } = installedManifest(root) ?? {}
  const entries =
    isRecord(exports) && Object.keys(exports)[0]?.startsWith('.')
      ? Object.entries(exports)
      : [['.', exports ?? main] as const]
  for (const [subpath, value] of entries) {
    const target = exportTarget(value, ['node', 'import'])
    const file = target && /\.m?js$/.test(target) && !isOfSide(target, 'page') ? join(root, target) : ''
    modules[name + subpath.slice(1)] = existsSync(file)
      ? exportsOf(file, exportTarget(value, ['types'])?.replace(/^\./, root))
      : undefined
  }
}

/** `types` is the module's declaration file. A host that ships none gives signatures from its code. */
function exportsOf(file: string, types: string | undefined): Record<string, Export> | undefined {
  const text = readFileSync(file, 'utf8')
  const [, exported] = parse(text)
  if (exported.length === 0 || exported.some(({ type }) => type === 'reexport-all')) return undefined
  const declared = types?.endsWith('.d.ts') && existsSync(types) ? readFileSync(types, 'utf8') : ''
  const signatures = new Map(
    [...declared.matchAll(/^export declare function (\w+)[^;]*/gm)].map(([all, name]) => [name, all.slice(15)]),
  )
  const starts = new Map(
    [...text.matchAll(/^(?:export )?((?:async )?function\*? ([\w$]+))/gm)].map((match) => [match[2], match.index]),
  )
  return Object.fromEntries(
    exported.map((one) => {
      const name = 'name' in one ? one.name : ''
      const start = one.type === 'direct' ? starts.get(one.localName ?? name) : undefined
      const source = start === undefined ? undefined : text.slice(start, start + 400).replace(/(?<=\n\}).*/s, '')
      return [name, { source, signature: signatures.get(name) }]
    }),
  )
}

export function readGuides(folder: string): Snapshot['guides'] {
  const cli = join(folder, 'node_modules', HOST_PACKAGE)
  const namesIn = (file: string): string[] => [
    ...new Set(readFileSync(join(cli, file), 'utf8').match(/(?<=`)[^`\s]{3,200}(?=`)/g)),
  ]
  return Object.fromEntries(
    globSync('docs/upgrade-guide/*/*/guide.md', { cwd: cli })
      .sort()
      .map((file) => [file.replaceAll('\\', '/'), namesIn(file)]),
  )
}
